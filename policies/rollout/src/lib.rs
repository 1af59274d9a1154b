//! The built-in rollout policy as a module. Its logic and tests are in the SDK, where other policies can call it.

quorate_policy::export!(rollout: quorate_policy::builtin::Rollout);
