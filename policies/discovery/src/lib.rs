//! The built-in discovery policy as a module. Its logic and tests are in the SDK, where other policies can call it.

quorate_policy::export!(discovery: quorate_policy::builtin::Discovery);
