//! The built-in disowning policy as a module. Its logic and tests are in the SDK, where other policies can call it.

quorate_policy::export!(disowning: quorate_policy::builtin::Disowning);
