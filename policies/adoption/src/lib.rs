//! The built-in adoption policy as a module. Its logic and tests are in the SDK, where other policies can call it.

quorate_policy::export!(adoption: quorate_policy::builtin::Adoption);
