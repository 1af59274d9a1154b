//! Where the agent finds its secrets and its disks.

use quorate_api::agent::{CREDENTIALS, IDENTITY, KEYS, SCRATCH, STORE};
use std::path::{Path, PathBuf};

/// [`quorate_api::agent`] says what each holds.
#[derive(Clone, Debug)]
pub struct Mounts {
    pub store: PathBuf,
    pub credentials: PathBuf,
    /// A file.
    pub identity: PathBuf,
    pub scratch: PathBuf,
}

impl Mounts {
    /// As a Pod has them, if this is its root folder.
    pub fn under(root: &Path) -> Self {
        let within = |path: &str| root.join(path.trim_start_matches('/'));
        Self {
            store: within(STORE),
            credentials: within(CREDENTIALS),
            identity: within(KEYS).join(IDENTITY),
            scratch: within(SCRATCH),
        }
    }
}
