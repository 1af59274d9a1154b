//! Rendering and reading, through the crate's public functions.

#![allow(clippy::unwrap_used)]

mod agents;
mod carried;
mod crashes;
mod fields;
mod logins;
mod objects;
mod refusals;
mod shapes;
mod sources;
mod status;

use serde::de::DeserializeOwned;
use serde_json::Value;

fn parse<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

fn merged(mut value: Value, patch: Value) -> Value {
    json_patch::merge(&mut value, &patch);
    value
}
