//! Reaching a cluster and its operator, and the commands that only read them: `status`, `explain` and `decisions`.

mod access;
pub mod clock;
mod decisions;
mod explain;
pub mod failure;
mod kubeconfig;
mod oidc;
mod operator;
mod proxy;
mod status;
mod summary;

pub use access::{Access, CLUSTERS, Cluster, check_name};
pub use decisions::Decisions;
pub use explain::Explain;
pub use operator::{NoOperator, Operator};
pub use status::Status;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use quorate_api::cluster_status::EtcdClusterStatus;
use quorate_core::model::keys;
use quorate_core::text::printable;

/// In characters.
const LONGEST_SHOWN: usize = 1000;

/// Text that is safe to print. Whoever may write a status could otherwise write to the user's terminal.
pub fn shown(text: &str) -> String {
    printable(text, LONGEST_SHOWN)
}

/// The condition Stalled, while it is true.
pub fn stalled(status: &EtcdClusterStatus) -> Option<&Condition> {
    status.condition("Stalled").filter(|condition| condition.status == "True")
}

/// The label selector for a cluster's objects, with the Pods of its agents.
pub fn selector_of(cluster: &str) -> String {
    format!("{} in ({cluster},{cluster}{})", keys::CLUSTER, keys::AGENT_SUFFIX)
}

/// Whether Kubernetes could have given an object this name. No other text may go into the path of a URL.
pub fn is_name(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-';
    text.split('.').all(|label| !label.is_empty() && label.bytes().all(is_allowed))
}
