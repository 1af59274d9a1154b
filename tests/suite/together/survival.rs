//! The data outlives every object but its volume.

use crate::support::*;

#[test]
fn deleted_members_services_and_config_come_back_with_no_restart() {
    let space = Space::new("survive");
    let demo = space.demo(json!({"replicas": 1}));
    demo.client().put("key", "kept");
    let pods = demo.processes();
    let volumes = demo.uids("PersistentVolumeClaim");
    for kind in ["EtcdMember", "Service", "ConfigMap", "PodDisruptionBudget"] {
        let before = demo.uids(kind);
        before.keys().for_each(|name| space.of(kind).delete(name));
        until("they are back", || {
            let now = demo.uids(kind);
            now.keys().eq(before.keys()) && now.iter().all(|(name, uid)| before[name] != *uid)
        });
    }
    until("each Pod has its new owner", || {
        demo.children("Pod")
            .iter()
            .all(|pod| pod["metadata"]["ownerReferences"] == api::owner(&space.of("EtcdMember").get(&api::name(pod))))
    });
    demo.ready();
    assert_eq!(demo.client().get("key").as_deref(), Some("kept"));
    assert_eq!((demo.processes(), demo.uids("PersistentVolumeClaim")), (pods, volumes));
}

/// An object as a backup tool stores it.
pub fn backed_up(object: &Value) -> Value {
    let gone = json!({"uid": null, "resourceVersion": null, "ownerReferences": null, "managedFields": null, "creationTimestamp": null});
    let unbound = json!({"annotations": {"pv.kubernetes.io/bind-completed": null}});
    merged(merged(object.clone(), json!({"metadata": unbound})), json!({"metadata": gone, "status": null}))
}

#[test]
fn objects_restored_with_new_uids_give_the_same_cluster() {
    let space = Space::new("restore");
    let demo = space.demo(json!({"replicas": 1}));
    demo.client().put("key", "kept");
    let identity = || {
        (
            demo.status()["clusterID"].take(),
            demo.members().iter().map(|member| demo.member(member)["memberID"].take()).collect::<Vec<_>>(),
        )
    };
    let before = identity();
    for cluster_first in [true, false] {
        let kinds = ["PersistentVolumeClaim", "Pod", "Service", "ConfigMap", "EtcdMember", "PodDisruptionBudget"];
        let mut backup: Vec<_> = kinds
            .iter()
            .flat_map(|kind| demo.children(kind).into_iter().map(|child| (*kind, backed_up(&child))))
            .collect();
        backup.insert(if cluster_first { 0 } else { backup.len() }, ("EtcdCluster", backed_up(&demo.object())));
        space.of("EtcdCluster").delete("demo");
        demo.children("PersistentVolumeClaim")
            .iter()
            .for_each(|claim| space.of("PersistentVolumeClaim").delete(&api::name(claim)));
        until("everything is gone", || {
            demo.object().is_null() && kinds.iter().all(|kind| demo.children(kind).is_empty())
        });

        for (kind, object) in backup {
            if let Some(volume) = object["spec"]["volumeName"].as_str() {
                api::all("PersistentVolume")
                    .patch(volume, json!({"spec": {"claimRef": {"uid": null, "resourceVersion": null}}}));
            }
            // A backup tool leaves alone what is there already.
            let created = space.of(kind).try_create(&api::name(&object), object, "");
            assert!(matches!(&created, Ok(_) | Err(ApiError { code: 409, .. })), "{created:?}");
        }
        demo.ready_with(&[0]);
        assert_eq!((identity(), demo.client().get("key").as_deref()), (before.clone(), Some("kept")));
    }
}

#[test]
fn zero_replicas_keeps_the_membership_and_the_volumes() {
    let space = Space::new("zero");
    let demo = space.demo(json!({"replicas": 2}));
    demo.client().put("key", "kept");
    let volumes = demo.uids("PersistentVolumeClaim");
    demo.change(json!({"replicas": 0}));
    assert!(demo.children("Pod").is_empty() && !demo.holds("Available"));
    demo.edit(json!({"replicas": 2}));
    demo.ready_with(&[0, 1]);
    assert_eq!((demo.client().get("key").as_deref(), demo.uids("PersistentVolumeClaim")), (Some("kept"), volumes));
}

#[test]
fn a_paused_cluster_is_left_alone_and_its_status_stays_true() {
    let space = Space::new("paused");
    let demo = space.demo(json!({"replicas": 1}));
    demo.edit(json!({"paused": true, "replicas": 2}));
    demo.reaches("Stalled", "Paused");
    space.of("Pod").delete("demo-0");
    until("status shows the missing Pod", || demo.member("demo-0")["problem"] == "no-pod");
    assert!(!demo.holds("Available") && demo.children("Pod").is_empty() && demo.members().len() == 1);
    demo.edit(json!({"paused": false}));
    demo.ready_with(&[0, 1]);
}
