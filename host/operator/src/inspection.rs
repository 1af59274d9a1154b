//! How the CLI finds the running operator's decision log.
//!
//! The operator serves it on loopback only, and says where on its Lease. Reading it therefore takes permission to get
//! that Lease and, for an operator in a Pod, to forward a port to that Pod.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Address {
    /// None when the operator runs outside the cluster.
    pub pod: Option<String>,
    pub port: u16,
    /// Must be sent as a bearer token. It keeps out others on the same machine, and lasts as long as the process.
    pub key: String,
}
