//! Ownership adoption: an object with the expected name is used only if it is this very member's.

use crate::support::*;

const FINALIZER: &str = "example.com/hold";

/// Makes the object belong to nobody, to something else, and to an earlier member of the same name, in turn.
fn refuses_all_but_its_own(kind: &str, name: &str, spec: Value) {
    let space = Space::new("ownership");
    let demo = space.demo(json!({"replicas": 1}));
    let objects = space.of(kind);
    objects.create(name, json!({"metadata": {"finalizers": [FINALIZER]}, "spec": spec}));
    demo.edit(json!({"replicas": 2}));

    let landlord = api::owner(&space.of("ConfigMap").create("landlord", json!({})));
    let earlier = json!({"apiVersion": "etcd.quorate.dev/v1alpha1", "kind": "EtcdMember", "metadata": {"name": "demo-1", "uid": "gone"}});
    let leftover = json!({
        "labels": {"etcd.quorate.dev/cluster": "demo", "etcd.quorate.dev/member": "demo-1", "etcd.quorate.dev/incarnation": "earlier"},
        "annotations": {"etcd.quorate.dev/member-uid": "gone"},
        "ownerReferences": (kind == "Pod").then(|| api::owner(&earlier)),
    });
    for (metadata, reason) in [
        (json!({}), "nothing shows that it was made for this cluster"),
        (json!({"ownerReferences": landlord}), "it belongs to ConfigMap landlord"),
        (leftover, "it was left by an earlier cluster of this name"),
    ] {
        objects.patch(name, json!({"metadata": metadata}));
        demo.waits_for(&format!("refuses {kind} {name}: {reason}"));
        demo.reaches("Stalled", "AdoptionRefused");
        assert_eq!(demo.member("demo-1")["role"], "pending");
    }
    contains(&space.events(), "AdoptionRefused: the adoption policy builtin refuses");
    let touched = |write: &String| write.ends_with(&format!(" {}s/{name}", kind.to_lowercase()));
    assert_eq!(space.writes().into_iter().find(touched), None);

    objects.delete(name);
    objects.patch(name, json!({"metadata": {"finalizers": null}}));
    demo.ready_with(&[0, 1]);
    contains(&demo.answers(), &format!("adoption keep {kind} {name}: it belongs to demo-1"));
}

#[test]
fn a_pod_is_used_only_by_the_member_that_owns_it() {
    let context = json!({"runAsNonRoot": true, "allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}, "seccompProfile": {"type": "RuntimeDefault"}});
    let spec = json!({"nodeSelector": {"no": "node"}, "containers": [{"name": "other", "image": "other", "securityContext": context}]});
    refuses_all_but_its_own("Pod", "demo-1", spec);
}

pub fn claim() -> Value {
    json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}})
}

#[test]
fn a_volume_is_used_only_by_the_member_that_owns_it() {
    refuses_all_but_its_own("PersistentVolumeClaim", "data-demo-1", claim());
}
