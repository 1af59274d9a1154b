//! What the API server refuses, and in what words.

use crate::support::*;

#[test]
fn a_bad_spec_is_refused_with_its_cause() {
    let space = Space::new("admission");
    let refusal = |name: &str, spec| {
        space.of("EtcdCluster").try_create(name, json!({"spec": Space::spec(spec)}), "&dryRun=All").unwrap_err().message
    };
    for (spec, cause) in [
        (json!({"version": null}), "spec.version: Required"),
        (json!({"version": "3.6"}), "such as 3.6.17"),
        (json!({"version": "3.4.30"}), "from 3.5.11 to 3.7"),
        (json!({"replicas": -1}), "greater than or equal to 0"),
        (json!({"replica": 3}), r#"unknown field "spec.replica""#),
        (json!({"storage": {"size": "1Mi"}}), "at least 64Mi"),
        (json!({"storage": {"medium": "Memory"}, "replicas": 0}), "would lose the data"),
        (
            json!({"options": {"autoCompactionMode": "revision", "autoCompactionRetention": "1h"}}),
            "a number of revisions",
        ),
        (json!({"extraArgs": ["--force-new-cluster"]}), "are the operator's"),
        (json!({"extraArgs": ["--log-level debug"]}), "--name=value"),
        (json!({"additionalMetadata": {"labels": {"etcd.quorate.dev/role": "x"}}}), "use another prefix"),
    ] {
        contains(&refusal("demo", spec), cause);
    }
    contains(&refusal(&"x".repeat(55), json!({})), "at most 54 characters");

    space.create("demo", json!({"paused": true}));
    let refusal = |spec| space.of("EtcdCluster").send("PATCH", "/demo", &json!({"spec": spec})).unwrap_err().message;
    contains(&refusal(json!({"storage": {"size": "512Mi"}})), "cannot shrink");
    contains(&refusal(json!({"storage": {"medium": "Memory"}})), "cannot be changed");
}

/// Tries to create an object whose spec is this YAML.
fn try_manifest(space: &Space, kind: &str, spec: &str) -> Ran {
    let manifest = tempfile::NamedTempFile::new().unwrap();
    let head = format!("apiVersion: etcd.quorate.dev/v1alpha1\nkind: {kind}\nmetadata: {{name: demo}}");
    std::fs::write(&manifest, format!("{head}\nspec: {{{spec}}}")).unwrap();
    try_run(&format!("kubectl -n {} create --dry-run=server -f {}", space.name, manifest.path().display()))
}

fn try_cluster(space: &Space, fields: &str) -> Ran {
    try_manifest(space, "EtcdCluster", &format!("version: 3.6.17, {fields}"))
}

fn backup(fields: &str) -> String {
    format!("backup: {{destination: {{pvc: {{claimName: shelf}}}}, {fields}}}")
}

fn restore(target: &str) -> String {
    format!("bootstrap: {{restore: {{source: {{archive: {{pvc: {{claimName: shelf}}}}}}, target: {{{target}}}}}}}")
}

#[test]
fn a_slip_is_refused_with_an_example_and_no_regular_expression() {
    let space = Space::new("slips");
    let cluster = |fields: &str| try_cluster(&space, fields);
    let policy = |fields: &str| try_manifest(&space, "EtcdPolicy", &format!("hook: gate, {fields}"));
    let snapshot =
        |to: &str| try_manifest(&space, "EtcdSnapshot", &format!("clusterRef: {{name: a}}, destination: {{{to}}}"));
    for (ran, words) in [
        (try_manifest(&space, "EtcdCluster", "version: 3.6"), "a full version, such as 3.6.17"),
        (cluster("storage: {size: 10GB}"), "with no B"),
        (cluster("storage: {size: 1.5}"), "such as 1.5Gi"),
        (cluster("storage: {size: 10}"), "Write the unit too"),
        (cluster("options: {quotaBackendBytes: -1Gi}"), "must be an amount"),
        (cluster("resources: {limits: {memory: 1GB}}"), "memory must be an amount"),
        (cluster("resources: {requests: {cpu: 0.5}}"), "500m"),
        (cluster("options: {autoCompactionRetention: 1}"), "a number in quotes"),
        (cluster("options: {autoCompactionRetention: 1d}"), "such as 1h30m"),
        (cluster("progressDeadlineSeconds: 10m"), "a number of seconds"),
        (cluster("disruptions: {budget: {minAvailable: 51%}}"), "not a percentage"),
        (cluster("image: quay.io/coreos/etcd v3.6.17"), "with no spaces"),
        (cluster("tls: {peer: {managed: {lifetime: 90d}}}"), "in h, m or s"),
        (cluster("tls: {peer: {managed: {caLifetime: 3650}}}"), "with its unit"),
        (cluster("tls: {peer: {secretRef: {name: team/peer}}}"), "with no namespace"),
        (cluster("auth: {jwt: {secretName: a, key: b, options: RS256}}"), "such as sign-method=RS256"),
        (cluster(&backup("schedule: '@daily', retention: 30d")), "use retainFor"),
        (cluster(&backup("schedule: '@daily', retainFor: 30d")), "720h for 30 days"),
        (cluster(&restore("time: '2026-03-01 09:30'")), "such as 2026-03-01T09:30:00Z"),
        (policy("module: {builtin: {}, digest: 5c1e07b9}"), "64 hexadecimal digits"),
        (policy("module: {file: {path: policy.wasm}}"), "an absolute path"),
        (policy("module: {builtin: {}}, limits: {memory: 64MB}"), "with no B"),
        (snapshot("s3: {endpoint: s3.example, bucket: a, ambientCredentials: true}"), "must be a URL"),
        (snapshot("pvc: {claimName: a}, encryption: {recipients: [AGE-SECRET-KEY-1]}"), "a public key"),
    ] {
        assert_eq!(ran.code, 1, "it was admitted, and should have been told: {words}");
        contains(&ran.err, words);
        for jargon in ["should match", "regular expression", "evaluating rule"] {
            assert!(!ran.err.contains(jargon), "{}", ran.err);
        }
    }

    space.create("demo", json!({"paused": true}));
    let edit = space.of("EtcdCluster").send("PATCH", "/demo", &json!({"spec": {"storage": {"size": "10GB"}}}));
    let refusal = edit.unwrap_err().message;
    assert!(refusal.ends_with("with no B and no space") && !refusal.contains("shrink"), "{refusal}");
}

#[test]
fn what_the_release_admitted_still_is() {
    let space = Space::new("released");
    let admit = |kind: &str, spec: &Value| {
        let objects = if kind == "EtcdPolicy" { api::all(kind) } else { space.of(kind) };
        objects.try_create(&space.name, json!({"spec": spec}), "&dryRun=All").unwrap();
    };
    let resources_of = |release| in_checkout(&format!("tests/compatibility/{release}/resources.jsonl"));
    let stored = ["0.1", "0.2"].map(|release| std::fs::read_to_string(resources_of(release)).unwrap()).concat();
    for object in stored.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        admit(&text(&object["kind"]), &object["spec"]);
    }
    for amount in items(&json!([0, i64::MAX, "5.", ".5", "+1", "1E", "1.5Ei", "1e+3", "1E-99", "100m", "007k"])) {
        let spec = json!({"options": {"quotaBackendBytes": amount}, "resources": {"limits": {"cpu": amount}}});
        admit("EtcdCluster", &Space::spec(spec));
    }
    for duration in ["0", "+1h", "1.5h", ".5h", "1.h", "1h30m10s", "90000ms", "5µs", "5us", "1ns"] {
        admit("EtcdCluster", &Space::spec(json!({"tls": {"peer": {"managed": {"caOverlap": duration}}}})));
    }
    try_cluster(&space, &restore("time: '2026-03-01T09:30:00.5+01:00'")).exited(0);
}

#[test]
fn an_unwise_spec_is_admitted_with_a_warning() {
    let space = Space::new("unwise");
    for (fields, words) in [
        ("replicas: 4", "an even number"),
        ("auth: {rootCredentialsSecretRef: {name: root}}", "Set auth.enabled"),
        ("tls: {}", "nothing is encrypted"),
        ("replicas: 1, storage: {medium: Memory}", "all data is lost"),
        ("resources: {limits: {memory: 512m}}", "less than 1Mi"),
        (&backup("schedule: daily"), "cron's syntax"),
    ] {
        let ran = try_cluster(&space, fields);
        assert_eq!((ran.code, ran.err.lines().count()), (0, 1), "{fields}: {}", ran.err);
        contains(&ran.err, words);
    }
    let wise = format!(
        "resources: {{limits: {{memory: 1Gi}}}}, tls: {{peer: {{managed: {{}}}}}}, {}",
        backup("schedule: 0 3 * * *")
    );
    assert_eq!(try_cluster(&space, &wise).err, "");

    let auth = json!({"rootCredentialsSecretRef": {"name": "root"}});
    let demo = space.create("demo", json!({"paused": true, "replicas": 2, "tls": {}, "auth": auth}));
    demo.reaches("Stalled", "Paused");
    let status = demo.quorate("status").out;
    for reason in ["EvenSize", "UnusedPassword", "EmptyTLS"] {
        contains(&status, &demo.warning(reason).unwrap());
    }
}

/// A kind that has the schema of an EtcdCluster, and whose status no operator writes.
fn unattended_clusters(space: &Space) -> api::Objects {
    let definitions = api::all("CustomResourceDefinition");
    let mut spec = definitions.get("etcdclusters.etcd.quorate.dev")["spec"].take();
    spec["group"] = json!("admission.quorate.test");
    spec["names"] = json!({"kind": "Replica", "plural": "replicas"});
    let name = "replicas.admission.quorate.test";
    if definitions.get(name).is_null() {
        definitions.create(name, json!({"spec": spec}));
    } else {
        definitions.patch(name, json!({"spec": {"versions": spec["versions"]}}));
    }
    let clusters = api::custom("admission.quorate.test/v1alpha1", "Replica", Some(&space.name));
    until("the kind is served", || clusters.send("GET", "", &Value::Null).is_ok());
    clusters
}

#[test]
fn a_skipped_minor_version_is_refused_and_a_wrong_one_can_always_be_put_right() {
    let space = Space::new("skip");
    let clusters = unattended_clusters(&space);
    let edit = |stored: &str, status: Value, patch: Value| {
        clusters.create("demo", json!({"spec": {"version": stored}}));
        clusters.patch("demo/status", json!({"status": status}));
        let result = clusters.send("PATCH", "/demo", &patch);
        clusters.delete("demo");
        result.map(drop).map_err(|error| error.message)
    };
    let runs = |version: &str| json!({"version": version, "readyMembers": 3});
    let to = |version: &str| json!({"spec": {"version": version}});

    contains(&edit("3.5.36", runs("3.5.36"), to("v3.7.4")).unwrap_err(), "roll out 3.6.11 or a later 3.6 first");
    contains(&edit("v3.7.4", runs("3.7.4"), to("3.5.36")).unwrap_err(), "roll out 3.6 first");

    let recovery = json!({"approval": "a-1", "fromSnapshot": {"snapshotRef": {"name": "old"}}});
    for (case, stored, status, patch) in [
        ("one minor", "3.5.36", runs("3.5.36"), to("3.6.17")),
        ("the next minor, before the last is rolled out", "3.6.17", runs("3.5.36"), to("3.7.4")),
        ("a wrong version is put right", "3.7.4", runs("3.5.36"), to("3.5.36")),
        ("another field beside a wrong version", "3.7.4", runs("3.5.36"), json!({"spec": {"replicas": 5}})),
        (
            "the ledger beside a wrong version",
            "3.7.4",
            runs("3.5.36"),
            json!({"metadata": {"annotations": {"a": "b"}}}),
        ),
        ("the spec catches up with its image", "3.5.36", runs("3.7.4"), to("3.7.4")),
        ("status is lost", "3.5.36", Value::Null, to("3.7.4")),
        ("it never formed", "3.5.36", json!({"readyMembers": 0}), to("3.7.4")),
        ("no member starts on its data", "3.5.36", json!({"version": "3.5.36", "readyMembers": 0}), to("3.7.4")),
        ("a rollback", "3.7.4", runs("3.7.4"), json!({"spec": {"version": "3.5.36", "recovery": recovery}})),
    ] {
        assert_eq!(edit(stored, status, patch), Ok(()), "{case}");
    }
}

#[test]
fn short_names_reach_our_kinds_beside_another_operators() {
    let space = Space::new("short-names");
    api::define(sources::LEGACY, "EtcdCluster", &space);
    api::define(sources::COZYSTACK, "EtcdMember", &space);
    for name in ["cluster", "member", "policy", "snapshot"] {
        let missing = try_run(&format!("kubectl -n {} get q{name} no-such-object", space.name)).err;
        let plural = format!("etcd{name}s").replace("policys", "policies");
        contains(&missing, &format!("{plural}.etcd.quorate.dev \"no-such-object\" not found"));
    }
}

#[test]
fn a_bad_name_address_or_issuer_for_a_certificate_is_refused_with_its_cause() {
    let space = Space::new("names");
    let admit = |client: Value| {
        let spec = Space::spec(json!({"tls": {"client": client}}));
        space.of("EtcdCluster").try_create("demo", json!({"spec": spec}), "&dryRun=All").map_err(|error| error.message)
    };
    let addresses = ["192.0.2.7", "::", "::1", "2001:DB8::", "1:2:3:4:5:6:7:8", "1::3:4:5:6:7:8", "::ffff:192.0.2.7"];
    admit(json!({"managed": {"dnsNames": ["etcd", "*.Corp.example", "0.example"], "ipAddresses": addresses}})).unwrap();
    for name in ["", "https://etcd.example", "etcd.example:2379", "etcd.example.", "a.*.example", "192.0.2.7"] {
        contains(&admit(json!({"managed": {"dnsNames": [name]}})).unwrap_err(), "must be a DNS name");
    }
    for address in ["etcd.example", "192.0.2.07", "192.0.2.0/24", "[::1]", "1::2::3", "1:2:3:4:5:6:7", "fe80::1%eth0"] {
        contains(&admit(json!({"managed": {"ipAddresses": [address]}})).unwrap_err(), "must be one IP address");
    }
    for (changes, cause) in [
        (json!({"serverIssuerRef": {"kind": "AWSPCAIssuer"}}), "unless group names an external issuer"),
        (json!({"duration": "10m"}), "at least 1h"),
        (json!({"privateKey": {"algorithm": "ECDSA", "size": 2048}}), "256 or 384 for ECDSA"),
    ] {
        let issuers = merged(json!({"serverIssuerRef": {"name": "ca"}}), changes);
        contains(&admit(json!({"certManager": issuers})).unwrap_err(), cause);
    }
}

#[test]
fn the_examples_and_the_plain_manifests_are_admitted() {
    run(&format!("kubectl apply --dry-run=server -f {}", in_checkout("deploy/examples")));
    run(&format!(
        "kubectl apply --dry-run=server --server-side --force-conflicts -f {}",
        in_checkout("deploy/quorate.yaml")
    ));
}

#[test]
fn the_operators_own_pod_is_restricted() {
    let space = Space::new("restricted");
    let manifests = tempfile::NamedTempFile::new().unwrap();
    let render =
        format!("helm template probe {} -n {} --set crds.install=false", in_checkout("deploy/chart"), space.name);
    std::fs::write(&manifests, run(&render)).unwrap();
    run(&format!("kubectl apply --dry-run=server --warnings-as-errors -f {}", manifests.path().display()));
}

#[test]
fn a_pod_template_may_be_partial_and_is_refused_by_the_field_at_fault() {
    let space = Space::new("templates");
    let send = |spec| space.of("EtcdCluster").try_create("demo", json!({"spec": Space::spec(spec)}), "&dryRun=All");
    let in_pod = |spec: Value| json!({"podTemplate": {"spec": spec}});
    let in_etcd = |fields: Value| in_pod(json!({"containers": [merged(json!({"name": "etcd"}), fields)]}));
    let sidecar = json!({"name": "other", "image": "a", "args": ["b"], "env": [{"name": "ETCD_URL"}], "envFrom": [{}]});
    for spec in [
        in_etcd(json!({"livenessProbe": {"periodSeconds": 30}, "envFrom": [{"prefix": "OTEL_"}]})),
        in_pod(json!({"containers": [sidecar], "volumes": [{"name": "scratch", "emptyDir": {}}]})),
    ] {
        assert_eq!(send(spec.clone()).unwrap()["spec"]["podTemplate"], spec["podTemplate"]);
    }
    for (spec, path, advice) in [
        (in_pod(json!({"nodeName": "a"})), "spec.podTemplate.spec.nodeName", "use spec.nodeSelector"),
        (in_pod(json!({"affinity": {}})), "spec.podTemplate.spec.affinity", "use spec.affinity"),
        (in_pod(json!({"volumes": [{"name": "data"}]})), "volumes[0].name", "use spec.storage"),
        (in_etcd(json!({"image": "a"})), "containers[0].image", "use spec.image"),
        (in_etcd(json!({"args": ["a"]})), "containers[0].args", "use spec.extraArgs"),
        (in_etcd(json!({"env": [{"name": "ETCD_NAME"}]})), "containers[0].env", "use spec.extraArgs"),
        (in_etcd(json!({"env": [{"name": "A", "value": 1}]})), "containers[0].env[0].value", "string"),
        (in_etcd(json!({"envFrom": [{"secretRef": {"name": "a"}}]})), "containers[0].envFrom", "another prefix"),
        (json!({"podTemplate": {"metadata": {"labels": {"etcd.quorate.dev/role": "a"}}}}), "labels", "another prefix"),
        (json!({"storage": {"accessModes": ["ReadOnlyMany"]}}), "spec.storage.accessModes", "etcd must write"),
    ] {
        let refusal = send(spec).unwrap_err().message;
        contains(&refusal, path);
        contains(&refusal, advice);
    }
}
