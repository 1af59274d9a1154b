//! What is written in one namespace does not stall the clusters of another.

use crate::support::*;

/// Creates a ConfigMap that the operator watches, with these bytes as the fields that some manager owns.
fn create_config_map(space: &Space, name: &str, owned_fields: &[u8]) {
    let manager = json!({"manager": "m", "operation": "Update", "apiVersion": "v1", "fieldsType": "FieldsV1", "fieldsV1": "FIELDS"});
    let metadata = json!({"name": name, "labels": {"etcd.quorate.dev/cluster": "none"}, "managedFields": [manager]});
    let manifest = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}).to_string();
    let (before, after) = manifest.split_once(r#""FIELDS""#).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, [before.as_bytes(), owned_fields, after.as_bytes()].concat()).unwrap();
    let path = format!("/api/v1/namespaces/{}/configmaps", space.name);
    run(&format!("kubectl create --raw {path} -f {}", file.path().display()));

    let read = space.of("ConfigMap").send("GET", &format!("/{name}"), &Value::Null);
    assert!(
        matches!(read, Err(ApiError { code: 0, .. })),
        "an ordinary client should fail to decode {name}, and got {read:?}"
    );
}

#[test]
fn objects_that_cannot_be_decoded_stop_no_repair_in_another_namespace() {
    let space = Space::new("neighbour");
    let demo = space.demo(json!({"replicas": 1}));

    let noisy = Space::new("noisy");
    let deep = format!("{}{{}}{}", r#"{"f:a":"#.repeat(130), "}".repeat(130));
    create_config_map(&noisy, "deep", deep.as_bytes());
    create_config_map(&noisy, "not-utf8", b"{\"f:\xff\":{}}");

    operator::restart();
    demo.delete_pod("demo-0");
    demo.ready();
    run(&format!("kubectl -n {} delete configmap deep not-utf8 --wait=false", noisy.name));
}
