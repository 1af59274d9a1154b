//! Where a backup is, as the API spells it and as the planner does.

use quorate_api::location as api;
use quorate_core::model::{Location, Store};
use serde::Deserialize;

/// None if it names no store, which the schema does not allow.
pub fn read(location: &api::Location) -> Option<Location> {
    let claim = location.pvc.as_ref().map(|pvc| pvc.claim_name.clone());
    let store = Store { uri: location.root()?, claim, settings: serde_json::json!(location.at("")) };
    Some(Location { store, path: location.path().into() })
}

pub fn render(location: &Location) -> serde_json::Result<api::Location> {
    Ok(api::Location::deserialize(&location.store.settings)?.at(&location.path))
}
