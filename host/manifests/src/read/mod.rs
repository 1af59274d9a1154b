//! What a spec asks for and what an object says, in the planner's terms.

mod object;
mod pod;
mod progress;
mod quota;
mod security;
mod spec;

pub(crate) use object::storage_bytes;
pub use object::{config_map, controller, created, member, node, object, user_annotations, volume};
pub use pod::pod;
pub use progress::{Progress, progress, restore_pod};
pub use quota::fits_without;
pub use security::{security_asked_for, security_of_pod};
pub use spec::{spec, wanted};
