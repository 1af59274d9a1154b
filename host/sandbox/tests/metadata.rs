//! What a module says about itself.

#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

use quorate_core::model::Hook;
use quorate_sandbox::metadata::{MOST_BYTES, MOST_TEXT_BYTES, Metadata, MetadataError, read, stamp};
use quorate_sandbox::{Builtins, Limits, Sandbox};
use serde_json::json;

fn named(name: &str) -> Metadata {
    Metadata { name: Some(name.into()), ..Metadata::default() }
}

fn with_schema(schema: serde_json::Value) -> Metadata {
    Metadata { settings_schema: Some(schema), ..Metadata::default() }
}

fn empty_module() -> Vec<u8> {
    wat::parse_str("(module)").unwrap()
}

#[test]
fn a_stamp_replaces_an_earlier_one_in_a_core_module_and_in_a_component() {
    let metadata = Metadata { version: Some("1.2.0".into()), ..with_schema(json!({"type": "object"})) };
    for text in ["(module (func))", "(component (core module))"] {
        let plain = wat::parse_str(text).unwrap();
        assert_eq!(read(&plain), Ok(None));

        let once = stamp(&plain, &metadata).unwrap();
        let twice = stamp(&stamp(&plain, &named("earlier")).unwrap(), &metadata).unwrap();

        assert_eq!(read(&once), Ok(Some(metadata.clone())));
        assert_eq!(once, twice);
    }
}

#[test]
fn a_component_has_the_metadata_of_its_core_module_until_it_gets_its_own() {
    let core = stamp(&empty_module(), &named("inner")).unwrap();
    let component = Sandbox::componentize(&core).unwrap();

    assert_eq!(read(&component), Ok(Some(named("inner"))));
    assert_eq!(read(&stamp(&component, &named("outer")).unwrap()), Ok(Some(named("outer"))));
}

#[test]
fn a_module_with_damaged_metadata_still_compiles() {
    let mut module = stamp(Builtins::bytes(Hook::Rollout), &named("zonal")).unwrap();
    *module.last_mut().unwrap() = 0xff;

    assert!(matches!(read(&module), Err(MetadataError::Damaged(_))));
    assert!(Sandbox::new().unwrap().compile(&module, Limits::default()).is_ok());
}

#[test]
fn what_is_past_a_limit_or_could_not_be_read_back_is_refused() {
    let refusal = |metadata| stamp(&empty_module(), &metadata).unwrap_err();
    let too_long = MOST_TEXT_BYTES + 1;
    let too_deep = (0..200).fold(json!({}), |inner, _| json!({"not": inner}));

    assert_eq!(refusal(named(&"n".repeat(too_long))), MetadataError::TextTooLong { field: "name", size: too_long });
    assert!(matches!(refusal(with_schema(json!({"title": "t".repeat(MOST_BYTES)}))), MetadataError::TooLarge(_)));
    assert_eq!(refusal(with_schema(json!([]))), MetadataError::SchemaNotAnObject);
    assert!(matches!(refusal(with_schema(too_deep)), MetadataError::Damaged(_)));
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    let module = stamp(&empty_module(), &named("zonal")).unwrap();
    for length in (0..module.len()).filter(|length| *length != empty_module().len()) {
        assert_eq!(read(&module[..length]), Err(MetadataError::NotWasm));
        assert_eq!(stamp(&module[..length], &named("zonal")), Err(MetadataError::NotWasm));
    }
}
