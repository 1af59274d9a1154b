//! The files that users write against: the WIT, and the chart's values.

use crate::folder;
use serde_json::Value;
use std::path::{Path, PathBuf};

fn in_checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// Without comments, which a later release may improve.
fn declarations(wit: &Path) -> Vec<String> {
    let text = std::fs::read_to_string(wit).unwrap();
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("//"));
    lines.map(String::from).collect()
}

#[test]
fn no_released_version_of_the_wit_has_changed() {
    for (release, file) in [("0.1", "wit/types.wit"), ("0.1", "wit/hooks.wit"), ("0.2", "wit/1.1/gate.wit")] {
        let released = declarations(&folder(release).join("scaffold/sdk").join(file));
        assert_eq!(declarations(&in_checkout(file)), released, "{file}");
    }
}

fn values(file: &Path) -> Value {
    serde_saphyr::from_str(&std::fs::read_to_string(file).unwrap()).unwrap()
}

/// A default may change, and its type may not.
fn assert_same_keys(path: &str, released: &Value, present: &Value) {
    let same_type = std::mem::discriminant(released) == std::mem::discriminant(present);
    assert!(same_type, "{path} was {released}, and is {present}");
    for (key, value) in released.as_object().into_iter().flatten() {
        assert_same_keys(&format!("{path}.{key}"), value, &present[key]);
    }
}

#[test]
fn every_released_chart_value_is_still_there() {
    let released = values(&folder("0.2").join("values.yaml"));
    assert!(released["image"]["repository"].is_string());
    assert_same_keys("", &released, &values(&in_checkout("deploy/chart/values.yaml")));
}
