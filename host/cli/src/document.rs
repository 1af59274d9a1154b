//! Reading the files that people write, however their editor saved them.

use crate::output::Usage;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use quorate_core::text::printable;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::{io::Read, path::Path};

pub const MOST_BYTES: u64 = 1 << 20;
const DEEPEST: usize = 32;

/// The bytes of a file, or of standard input for `-`.
pub fn bytes(path: &Path, limit: u64) -> Result<Vec<u8>, Usage> {
    let mut bytes = Vec::new();
    let read = match path.to_str() {
        Some("-") => std::io::stdin().take(limit + 1).read_to_end(&mut bytes),
        _ => std::fs::File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes)),
    };
    match read {
        Err(error) => Err(problem(path, error)),
        Ok(size) if size as u64 > limit => {
            Err(problem(path, format!("it is larger than the limit of {} MiB", limit >> 20)))
        }
        Ok(_) => Ok(bytes),
    }
}

/// Takes UTF-8 and UTF-16, with or without a byte-order mark.
pub fn text(path: &Path, limit: u64) -> Result<String, Usage> {
    let bytes = bytes(path, limit)?;
    let (encoding, mark) = Encoding::for_bom(&bytes).unwrap_or(match bytes[..] {
        [0, 1..=255, ..] => (UTF_16BE, 0),
        [1..=255, 0, ..] => (UTF_16LE, 0),
        _ => (UTF_8, 0),
    });
    let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]);
    let text =
        text.filter(|text| !text.contains('\0')).ok_or_else(|| problem(path, "it is not text: save it as UTF-8"))?;
    Ok(text.into_owned())
}

/// One YAML or JSON mapping. An empty file is refused, since a failed export leaves one.
pub fn mapping(path: &Path) -> Result<Value, Usage> {
    parse(&text(path, MOST_BYTES)?).map_err(|why| problem(path, why))
}

/// The one object of this kind in a manifest, which may hold others too.
pub fn resource(path: &Path, kind: &str) -> Result<Value, Usage> {
    let documents = documents(&text(path, MOST_BYTES)?).map_err(|why| problem(path, why))?;
    let mut resources = documents.into_iter().filter(|document| document["kind"] == kind);
    match (resources.next(), resources.next()) {
        (Some(resource), None) => Ok(resource),
        (None, _) => Err(problem(path, format!("it holds no {kind}"))),
        (Some(_), Some(_)) => Err(problem(path, format!("it holds more than one {kind}: keep one"))),
    }
}

fn documents(text: &str) -> Result<Vec<Value>, String> {
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! { max_depth: DEEPEST },
        strict_booleans: true,
        with_snippet: false,
    };
    serde_saphyr::from_multiple_with_options(text, options).map_err(|error| match error.without_snippet() {
        serde_saphyr::Error::Budget { .. } => {
            format!("it nests deeper than the limit of {DEEPEST} levels, or repeats too much")
        }
        error => error.render_with_formatter(&serde_saphyr::UserMessageFormatter),
    })
}

/// The same as [`mapping`], of a file that has been read.
pub fn parse(text: &str) -> Result<Value, String> {
    let mut documents = documents(text)?.into_iter().filter(|document| !document.is_null());
    match (documents.next(), documents.next()) {
        (None, _) => Err("it is empty: write {} to take every default".into()),
        (Some(mapping @ Value::Object(_)), None) => Ok(mapping),
        (Some(_), None) => Err("it must be a mapping of `key: value` lines".into()),
        (Some(_), Some(_)) => Err("it holds several documents: keep one".into()),
    }
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        _ => {}
    }
}

/// Gives a value its type. A key with no value counts as left out, as in Kubernetes. An error names the key.
pub fn typed<T: DeserializeOwned>(path: &Path, mut value: Value) -> Result<T, Usage> {
    drop_nulls(&mut value);
    serde_path_to_error::deserialize(value).map_err(|error| match error.path().iter().count() {
        0 => problem(path, error.inner()),
        _ => problem(path, error),
    })
}

pub fn problem(path: &Path, why: impl ToString) -> Usage {
    Usage(format!("read {}: {}", path.display(), printable(&why.to_string(), 600)))
}
