//! The built-in maintenance policy as a module. Its logic and tests are in the SDK, where other policies can call it.

quorate_policy::export!(maintenance: quorate_policy::builtin::Maintenance);
