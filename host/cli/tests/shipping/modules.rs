//! A module's way to a registry and back.

use crate::Workstation;
use crate::tools::{Registry, Signer};
use quorate_core::model::Hook;
use quorate_sandbox::metadata::{Metadata, stamp};
use quorate_sandbox::{Builtins, Sandbox, digest};
use serde_json::json;

#[test]
fn a_core_module_a_component_and_a_built_in_one_each_have_one_digest() {
    let registry = Registry::start();
    let workstation = Workstation::new();
    let core = Builtins::bytes(Hook::Rollout);
    let component = Sandbox::componentize(core).unwrap();
    workstation.write("core.wasm", core);
    workstation.write("component.wasm", &component);
    let tag = format!("{}/policies/zonal:v1", registry.host);

    for (module, bytes) in [("core.wasm", core), ("component.wasm", &component), ("builtin:rollout", core)] {
        let pushed = workstation.json(&format!("policy push {module} {tag}"));
        let manifest_digest = registry.resolve("policies/zonal", "v1").unwrap();
        let pinned = format!("{}/policies/zonal@{manifest_digest}", registry.host);
        let expected = json!({"digest": digest(bytes), "size": bytes.len(), "reference": pinned, "manifestDigest": manifest_digest});
        assert_eq!(pushed, expected);

        assert_eq!(workstation.json(&format!("policy inspect oci://{pinned}"))["digest"], digest(bytes));
        assert_eq!(workstation.succeed(&format!("policy pull {tag} --force")), digest(bytes));
        assert!(workstation.read("zonal.wasm") == bytes);
    }
}

#[test]
fn metadata_reaches_the_manifest_whole_and_the_terminal_escaped() {
    let registry = Registry::start();
    let workstation = Workstation::new();
    let metadata = Metadata {
        name: Some("zonal".into()),
        version: Some("1.2.0".into()),
        source: Some("https://example.com/zonal".into()),
        description: Some("Two\nlines\u{1b}[2J".into()),
        settings_schema: Some(json!({"title": "\u{202e}"})),
    };
    workstation.write("zonal.wasm", stamp(Builtins::bytes(Hook::Rollout), &metadata).unwrap());

    let pinned = workstation.succeed(&format!("policy push zonal.wasm {}/zonal:v1", registry.host));

    let annotations = json!({
        "org.opencontainers.image.title": "zonal",
        "org.opencontainers.image.version": "1.2.0",
        "org.opencontainers.image.source": "https://example.com/zonal",
        "org.opencontainers.image.description": "Two\nlines\u{1b}[2J",
        "dev.quorate.policy.settings-schema": "{\"title\":\"\u{202e}\"}",
    });
    assert_eq!(registry.json(pinned.split_once('@').unwrap().1)["annotations"], annotations);
    assert_eq!(workstation.json("policy inspect zonal.wasm")["metadata"], json!(metadata));
    let shown = workstation.succeed(&format!("policy inspect {pinned}"));
    assert!(shown.contains(r"Two\nlines\u{1b}[2J") && shown.contains(r#""title": "\u{202e}""#), "{shown}");
}

#[test]
fn a_pull_replaces_no_other_file_and_leaves_none_when_it_fails() {
    let registry = Registry::start();
    let workstation = Workstation::new();
    let pinned = workstation.succeed(&format!("policy push builtin:rollout {}/zonal:v1", registry.host));
    workstation.write("mine.wasm", "my work");

    workstation.fail(&format!("policy pull {pinned} mine.wasm"), 2, "mine.wasm holds something else");
    workstation.succeed(&format!("policy pull {pinned} twice.wasm"));
    workstation.succeed(&format!("policy pull {pinned} twice.wasm"));
    workstation.fail(&format!("policy pull {}/zonal:v2 new.wasm", registry.host), 1, "manifest unknown");
    std::fs::write(registry.stored(&digest(Builtins::bytes(Hook::Rollout))), "damaged").unwrap();
    workstation.fail(&format!("policy pull {pinned} mine.wasm --force"), 1, "do not have the digest");

    assert_eq!(workstation.read("mine.wasm"), b"my work");
    let files = std::fs::read_dir(workstation.path("")).unwrap().map(|file| file.unwrap());
    assert_eq!(files.filter(|file| file.path().is_file()).count(), 2);
}

#[test]
fn every_command_takes_a_reference_for_a_module() {
    let registry = Registry::start();
    let workstation = Workstation::new();
    let host = &registry.host;
    let release = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/compatibility/0.1");
    for (name, released) in [("input.yaml", "cli/outdated.yaml"), ("records.jsonl", "decisions.jsonl")] {
        std::fs::copy(format!("{release}/{released}"), workstation.path(name)).unwrap();
    }
    workstation.succeed(&format!("policy push builtin:rollout {host}/zonal:v1"));

    for command in ["eval MODULE input.yaml", "replay MODULE records.jsonl", "check MODULE --histories 1"] {
        workstation.succeed(&format!("policy {}", command.replace("MODULE", &format!("{host}/zonal:v1"))));
    }
    let copied = workstation.json(&format!("policy push {host}/zonal:v1 {host}/mirror:v1"));
    assert_eq!(copied["digest"], digest(Builtins::bytes(Hook::Rollout)));

    // The operator has its modules before it looks for Kubernetes.
    let run = format!("run --kubeconfig missing.yaml --policy rollout={host}/zonal");
    workstation.fail(&format!("{run}:v1"), 1, "missing.yaml");
    workstation.fail(&format!("{run}:v2"), 1, "manifest unknown");
    workstation.fail(&format!("{run}:v1 --allowed-registry {host}/mirror"), 1, "is not allowed");
    let signer = Signer::new(3);
    workstation.fail(&format!("{run}:v1 --trusted-key {}", signer.public_key().display()), 1, "the module is unsigned");
}

#[test]
fn each_kind_of_key_verifies_its_own_signatures_and_no_others() {
    let registry = Registry::start();
    let workstation = Workstation::new();
    let kinds = [
        "-algorithm ec -pkeyopt ec_paramgen_curve:P-384",
        "-algorithm ec -pkeyopt ec_paramgen_curve:P-521",
        "-algorithm rsa",
        "-algorithm ed25519",
    ];
    for cosign in [2, 3] {
        let pinned = workstation.succeed(&format!("policy push builtin:rollout {}/cosign{cosign}:v1", registry.host));
        let mut cause = "the module is unsigned";
        for kind in kinds {
            let signer = Signer::importing(cosign, kind);
            let pull = format!("policy pull {pinned} --key {}", signer.public_key().display());
            workstation.fail(&pull, 1, cause);

            signer.sign(&pinned);
            assert_eq!(workstation.json(&pull)["verified"], true, "cosign {cosign}, {kind}");
            cause = "the module is signed by another key";
        }
    }
}

#[test]
fn a_key_is_never_ignored() {
    let workstation = Workstation::new();
    let signer = Signer::new(3);
    workstation.write("empty.pub", "");

    let inspect = "policy inspect builtin:rollout --key";
    workstation.fail(
        &format!("{inspect} {}", signer.public_key().display()),
        2,
        "only a module in a registry has a signature",
    );
    workstation.fail(&format!("{inspect} empty.pub"), 2, "read empty.pub: it holds no `BEGIN PUBLIC KEY` block");
    workstation.fail("run --kubeconfig missing.yaml --trusted-key empty.pub", 2, "read empty.pub");
}
