//! Decoding that drops nothing in silence. Kubernetes' own types skip the fields that they do not know.

use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

/// The error starts with the path of the field.
pub fn strictly<T: DeserializeOwned + Serialize>(given: &Value) -> Result<T, String> {
    let given = without_nulls(given);
    let decoded: T = serde_path_to_error::deserialize(&given).map_err(|why| why.to_string())?;
    match first_dropped(&given, &serde_json::json!(decoded)) {
        Some(path) => Err(format!(
            "{}: there is no such field here, as of Kubernetes 1.33: check its spelling and its indentation",
            path.trim_start_matches('.')
        )),
        None => Ok(decoded),
    }
}

/// A null is what a key with no value comes to. It takes nothing off the Pod.
pub fn without_nulls(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(without_nulls).collect(),
        Value::Object(fields) => {
            let with_values = fields.iter().filter(|(_, field)| !field.is_null());
            with_values.map(|(key, field)| (key, without_nulls(field))).collect()
        }
        _ => value.clone(),
    }
}

/// The path of a field that was given and not kept.
fn first_dropped(given: &Value, kept: &Value) -> Option<String> {
    match given {
        Value::Object(fields) => fields.iter().find_map(|(key, field)| match kept.get(key) {
            Some(kept) => first_dropped(field, kept).map(|path| format!(".{key}{path}")),
            None => Some(format!(".{key}")),
        }),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .find_map(|(index, item)| first_dropped(item, &kept[index]).map(|path| format!("[{index}]{path}"))),
        _ => None,
    }
}
