//! The built-in choosers, for a policy that differs from one in a single thing.
//!
//! Ask the built-in policy and change its answer, or change the snapshot before you ask it.
//!
//! ```
//! fn decide(&self, snapshot: &Snapshot) -> Decision {
//!     let decision = builtin::Rollout::default().decide(snapshot);
//!     match &decision.action {
//!         Action::Restart(name) if name == "demo-1" => Action::Wait.because("demo-1 is being debugged"),
//!         _ => decision,
//!     }
//! }
//! ```

mod adoption;
mod discovery;
mod disowning;
mod maintenance;
mod membership;
mod rollout;
mod window;

pub use adoption::Adoption;
pub use discovery::Discovery;
pub use disowning::Disowning;
pub use maintenance::Maintenance;
pub use membership::Membership;
pub use rollout::Rollout;
