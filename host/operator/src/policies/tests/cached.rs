//! Modules that have loaded once, after their source has gone down or moved on.

use super::operator::{Operator, assert_not_ready, version};
use super::registry::Registry;
use crate::fake_api::FakeApi;
use crate::policies::ModuleCache;
use crate::policies::failure::Reason;
use crate::policies::loader::Loader;
use crate::policies::module_cache::Origin;
use k8s_openapi::ByteString;
use quorate_sandbox::digest;
use serde_json::json;
use std::collections::BTreeSet;

const CONFIG_MAPS: &str = "/api/v1/namespaces/system/configmaps";

fn key(module: &[u8]) -> String {
    digest(module).replace("sha256:", "")
}

async fn keep(cache: &ModuleCache, module: &[u8], in_use: &[u8]) -> anyhow::Result<()> {
    let origin = Origin { source: "file /policy.wasm".into(), digest: digest(module), manifest_digest: None };
    cache.keep(module, None, origin, true, || BTreeSet::from([digest(in_use)])).await
}

#[tokio::test]
async fn with_the_registry_down_a_restart_and_every_kind_of_rollback_work() {
    let registry = Registry::start().await;
    let mut operator = Operator::new();
    let first_manifest = registry.push("v1", &version(1));
    registry.push("v2", &version(2));
    operator.apply("freeze", json!({"module": registry.module(":v1")})).await;
    operator.apply("freeze", json!({"module": registry.module(":v2")})).await;
    let index = operator.api.get(&format!("{CONFIG_MAPS}/quorate-modules")).unwrap();

    registry.go_down();
    let mut operator = operator.restart("freeze");
    operator.start().await;
    assert_eq!(operator.serving().identity().digest, digest(&version(2)));
    assert_eq!(operator.api.get(&format!("{CONFIG_MAPS}/quorate-modules")), Some(index));

    let mut by_digest = registry.module(":mirrored");
    by_digest["digest"] = digest(&version(1)).into();
    for module in [registry.module(":v1"), registry.module(&format!("@{first_manifest}")), by_digest] {
        let status = operator.apply("freeze", json!({"module": module})).await;
        assert_eq!(status.conditions[0].status, "True", "{module}: {}", status.conditions[0].message);
        assert_eq!(operator.serving().identity().digest, digest(&version(1)));

        let status = operator.apply("freeze", json!({"module": registry.module(":v2")})).await;
        assert!(status.conditions[0].message.contains("It came from the operator's cache: pull"));
        assert_eq!(status.digest, Some(digest(&version(2))));
    }

    let status = operator.apply("freeze", json!({"module": registry.module(":v3")})).await;
    assert_not_ready(&status, "FetchFailed", "The last good module is still serving");
}

#[tokio::test]
async fn a_new_policy_gets_what_a_tag_says_now_or_else_what_it_last_said() {
    let registry = Registry::start().await;
    let mut operator = Operator::new();
    let spec = json!({"module": registry.module(":latest")});
    registry.push("latest", &version(1));
    operator.apply("first", spec.clone()).await;
    registry.push("latest", &version(2));

    assert_eq!(operator.apply("second", spec.clone()).await.digest, Some(digest(&version(2))));

    registry.go_down();
    let status = operator.apply("third", spec).await;
    assert_eq!((status.digest, status.resolved), (Some(digest(&version(2))), None));
}

#[tokio::test]
async fn a_digest_rolls_back_a_source_that_was_overwritten_but_not_one_that_never_had_it() {
    let mut operator = Operator::new();
    for number in [1, 2] {
        operator.apply("freeze", json!({"module": operator.config_map("module", &version(number))})).await;
    }
    let pinned_to_first = |operator: &Operator, config_map| {
        let mut module = operator.config_map(config_map, &version(2));
        module["digest"] = digest(&version(1)).into();
        json!({"module": module})
    };

    let status = operator.apply("freeze", pinned_to_first(&operator, "another")).await;
    assert_not_ready(&status, "WrongDigest", "The last good module is still serving");

    let status = operator.apply("freeze", pinned_to_first(&operator, "module")).await;
    assert!(status.conditions[0].message.contains("It came from the operator's cache"));
    assert_eq!(operator.serving().identity().digest, digest(&version(1)));
}

#[tokio::test]
async fn a_pinned_source_that_is_overwritten_while_in_force_is_reported() {
    let mut operator = Operator::new();
    let mut module = operator.config_map("module", &version(1));
    module["digest"] = digest(&version(1)).into();
    operator.apply("freeze", json!({"module": module})).await;
    let mut loader = Loader::new(operator.environment(), &operator.caches.policies.get("", "freeze").unwrap());
    assert!(loader.load().await.is_ok());

    operator.config_map("module", &version(2));
    assert!(loader.load().await.is_err_and(|failure| failure.reason == Reason::WrongDigest));
    assert_eq!(operator.serving().identity().digest, digest(&version(1)));
}

#[tokio::test]
async fn a_module_that_cannot_be_cached_serves_and_says_so() {
    let not_a_folder = tempfile::NamedTempFile::new().unwrap();
    let mut operator = Operator::on(FakeApi::default(), Default::default(), Some(not_a_folder.path().into()), &[]);

    let status = operator.apply("freeze", json!({"module": operator.config_map("module", &version(1))})).await;

    assert_eq!(operator.serving().identity().name, "freeze");
    assert!(status.conditions[0].message.contains("It could not be cached: write to"));
}

#[tokio::test]
async fn what_is_damaged_is_ignored_and_then_replaced() {
    let api = FakeApi::default();
    let folder = tempfile::tempdir().unwrap();
    let cache = ModuleCache::new(api.client(), "system", "quorate", Some(folder.path()));
    let module = b"a module";
    keep(&cache, module, module).await.unwrap();

    std::fs::write(folder.path().join("quorate").join(key(module)), "damaged").unwrap();
    assert_eq!(cache.get(&digest(module)).await.unwrap(), module);

    let name = format!("quorate-module-{}", key(module));
    let damaged = json!({"metadata": {"name": name}, "binaryData": {"policy.wasm": ByteString(b"damaged".into())}});
    api.put(&format!("{CONFIG_MAPS}/{name}"), damaged);
    let index = json!({"metadata": {"name": "quorate-modules"}, "data": {"index.json": "["}});
    api.put(&format!("{CONFIG_MAPS}/quorate-modules"), index);
    assert_eq!(cache.get(&digest(module)).await, None);
    assert!(cache.find(|_| true).await.is_none());

    keep(&cache, module, module).await.unwrap();
    let in_another_pod = ModuleCache::new(api.client(), "system", "quorate", None);
    assert_eq!(in_another_pod.get(&digest(module)).await.unwrap(), module);
    assert!(in_another_pod.find(|_| true).await.is_some());
}

#[tokio::test]
async fn a_large_module_is_kept_in_the_folder_alone_and_old_ones_leave_both_places() {
    let api = FakeApi::default();
    let folder = tempfile::tempdir().unwrap();
    let cache = ModuleCache::new(api.client(), "system", "quorate", Some(folder.path()));
    let large = vec![0; 2 << 20];
    keep(&cache, &large, &large).await.unwrap();
    for number in 0..17 {
        keep(&cache, &[number], &large).await.unwrap();
    }

    assert_eq!(api.get(&format!("{CONFIG_MAPS}/quorate-module-{}", key(&large))), None);
    assert!(cache.get(&digest(&large)).await == Some(large));
    assert_eq!(cache.get(&digest(&[0])).await, None);
    assert_eq!(cache.get(&digest(&[1])).await, Some(vec![1]));
}
