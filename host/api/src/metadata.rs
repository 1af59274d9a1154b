//! What holds for the labels and annotations that a spec adds to any object.

use kube::core::Rule;

/// It keeps the rule on keys within the API server's budget for CEL.
pub(crate) const MOST_KEYS: usize = 128;

pub const KEY_IS_RESERVED: &str = "keys under etcd.quorate.dev/ are the operator's: use another prefix";

/// The test, in CEL, that a map has none of the operator's keys.
pub(crate) fn has_no_reserved_key(map: &str) -> String {
    format!("{map}.all(key, !key.startsWith('etcd.quorate.dev/'))")
}

/// For an object with the fields `labels` and `annotations`.
pub(crate) fn keys_are_not_reserved() -> Rule {
    let labels = has_no_reserved_key("self.labels");
    let annotations = has_no_reserved_key("self.annotations");
    Rule::new(format!("(!has(self.labels) || {labels}) && (!has(self.annotations) || {annotations})"))
        .message(KEY_IS_RESERVED)
}
