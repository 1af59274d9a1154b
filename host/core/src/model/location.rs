//! Where backups are. The planner compares and joins these, and leaves the rest of their settings to the manifests.

/// A file or a folder.
#[derive(Clone, Debug, PartialEq)]
pub struct Location {
    pub store: Store,
    /// With no slash at either end.
    pub path: String,
}

/// A bucket or a volume.
#[derive(Clone, Debug, PartialEq)]
pub struct Store {
    /// Such as s3://backups.
    pub uri: String,
    /// That of a volume.
    pub claim: Option<String>,
    /// The location as the API spells it, less its path.
    pub settings: serde_json::Value,
}

impl Location {
    /// The location of a file in this folder.
    pub fn join(&self, name: &str) -> Self {
        let path = if self.path.is_empty() { name.into() } else { format!("{}/{name}", self.path) };
        Self { store: self.store.clone(), path }
    }

    pub fn uri(&self) -> String {
        format!("{}/{}", self.store.uri, self.path)
    }
}

impl Store {
    pub fn volume(claim: &str) -> Self {
        let settings = serde_json::json!({"pvc": {"claimName": claim, "subPath": ""}});
        Self { uri: format!("pvc://{claim}"), claim: Some(claim.into()), settings }
    }
}
