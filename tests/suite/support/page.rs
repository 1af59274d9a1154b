//! The manifests on a page of `docs/clients`, so that tests run what readers copy.

use super::*;

pub struct Page {
    /// Each YAML document that has a kind.
    pub manifests: Vec<Value>,
}

impl Page {
    pub const ROOT_PASSWORD: &str = "root-s3cret";

    pub fn read(name: &str) -> Self {
        let page = std::fs::read_to_string(in_checkout(&format!("docs/clients/{name}.md"))).unwrap();
        let blocks = page.split("```yaml\n").skip(1).map(|rest| rest.split("```").next().unwrap());
        let documents = blocks.flat_map(|block| serde_saphyr::from_multiple::<Value>(block).unwrap());
        Self { manifests: documents.filter(|document| document["kind"].is_string()).collect() }
    }

    #[track_caller]
    pub fn manifest(&self, kind: &str, name: &str) -> &Value {
        let is_wanted = |manifest: &&Value| manifest["kind"] == kind && api::name(manifest) == name;
        self.manifests.iter().find(is_wanted).unwrap_or_else(|| panic!("the page has no {kind} {name}"))
    }

    /// Creates one of its clusters with a single member and these changes, that cluster's users, and the ConfigMaps.
    /// Waits until they are Ready.
    pub fn install<'a>(&self, space: &'a Space, cluster: &str, changes: Value) -> Cluster<'a> {
        space.of("Secret").create("etcd-root", json!({"stringData": {"password": Self::ROOT_PASSWORD}}));
        let spec = merged(self.manifest("EtcdCluster", cluster)["spec"].clone(), json!({"replicas": 1}));
        let created = space.create(cluster, merged(spec, changes));
        for map in self.manifests.iter().filter(|manifest| manifest["kind"] == "ConfigMap") {
            space.of("ConfigMap").create(&api::name(map), map.clone());
        }
        let users = space.of("EtcdUser");
        for user in self.manifests.iter().filter(|manifest| manifest["spec"]["clusterRef"]["name"] == cluster) {
            users.create(&api::name(user), user.clone());
        }
        created.ready();
        created.wait_for_route();
        until("its users are Ready", || {
            users.list("").iter().all(|user| api::condition(user, "Ready")["status"] == "True")
        });
        created
    }
}
