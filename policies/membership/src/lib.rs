//! The built-in membership policy as a module. Its logic and tests are in the SDK, where other policies can call it.

quorate_policy::export!(membership: quorate_policy::builtin::Membership);
