//! What a module says about itself, which is read before anyone has vouched for it.

use crate::harness::{Binary, MIB, Target};
use crate::mutate::{self, a_few, varint};
use fastrand::Rng;
use quorate_sandbox::metadata::{self, Metadata};
use serde_json::json;

const CORE_HEADER: &[u8] = b"\0asm\x01\0\0\0";
const COMPONENT_HEADER: &[u8] = b"\0asm\x0d\0\x01\0";
const CUSTOM_SECTION: u8 = 0;
/// In a core module, the section of types has the same ID.
const CORE_MODULE_SECTION: u8 = 1;

#[test]
fn metadata() {
    let parse = |Binary(module): &Binary| {
        let own = Metadata { name: Some("stamped".into()), ..Metadata::default() };
        let stamped = metadata::stamp(module, &own);
        let Ok(found) = metadata::read(module) else { return false };
        assert_eq!(metadata::read(&stamped.unwrap()), Ok(Some(own)));
        found.is_some()
    };
    Target { test: "modules::metadata", cases: 4000, memory: 16 * MIB, work: 32 * MIB }.fuzz(damaged, parse);
}

/// A core module, or components around one. The lengths outside the damage fit.
fn damaged(dice: &mut Rng) -> Binary {
    let mut module = [CORE_HEADER, &section(CORE_MODULE_SECTION, &[0]), &metadata_section(dice)].concat();
    for _ in 0..dice.u8(..3) {
        let own = if dice.bool() { metadata_section(dice) } else { Vec::new() };
        let wrapped = section(CORE_MODULE_SECTION, &sometimes_damaged(dice, module));
        module = [COMPONENT_HEADER, &wrapped, &own].concat();
    }
    Binary(sometimes_damaged(dice, module))
}

fn metadata_section(dice: &mut Rng) -> Vec<u8> {
    let documents = [json!({
        "name": "careful", "version": "1.2.0", "source": "https://example.com/careful", "description": "It waits.",
        "settingsSchema": {"type": "object", "properties": {"hours": {"type": "integer", "enum": [1, 2]}}},
    })];
    let json = if dice.bool() { mutate::json_text(dice, &documents, |_| ()) } else { documents[0].to_string() };
    section(CUSTOM_SECTION, &sometimes_damaged(dice, [b"\x10quorate:metadata", json.as_bytes()].concat()))
}

fn section(id: u8, content: &[u8]) -> Vec<u8> {
    [&[id], &varint(content.len() as u64)[..], content].concat()
}

fn sometimes_damaged(dice: &mut Rng, mut bytes: Vec<u8>) -> Vec<u8> {
    if mutate::one_in(dice, 4) {
        a_few(dice).for_each(|_| mutate::bytes(dice, &mut bytes));
    }
    bytes
}
