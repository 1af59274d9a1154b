//! What a module says about itself, as JSON in a custom section.
//!
//! It is for people and registries. Compiling never reads it, so damage here cannot keep a module from loading.

use crate::module::shown;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use wasm_encoder::{ComponentSectionId, CustomSection, Section as _, SectionId};
use wasmparser::{BinaryReader, Parser};

const SECTION_NAME: &str = "quorate:metadata";
/// The magic number and the version.
const HEADER_BYTES: usize = 8;
/// The limit on each of the name, the version, the source and the description.
pub const MOST_TEXT_BYTES: usize = 4 << 10;
/// The limit on all of it, as compact JSON.
pub const MOST_BYTES: usize = 64 << 10;

/// Its text is as untrusted as anything else in a module: escape it before showing it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Metadata {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// Where its source code is, such as the URL of a repository.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// A JSON Schema.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settings_schema: Option<Value>,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum MetadataError {
    #[error("this is not WebAssembly, or it is cut short: build it again with `quorate policy build`")]
    NotWasm,
    #[error("the module's {field} has {size} bytes and the limit is {MOST_TEXT_BYTES}: shorten it")]
    TextTooLong { field: &'static str, size: usize },
    #[error("the module's metadata has {0} bytes and the limit is {MOST_BYTES}: shorten its settings schema")]
    TooLarge(usize),
    #[error("the module's settings schema is not a JSON object: write one such as {{\"type\": \"object\"}}")]
    SchemaNotAnObject,
    #[error("the module's metadata cannot be read: {0}. Build it again with `quorate policy build`")]
    Damaged(String),
}

/// A component that has none of its own has that of the core module which it wraps.
pub fn read(module: &[u8]) -> Result<Option<Metadata>, MetadataError> {
    let mut own = None;
    let mut wrapped = None;
    for section in sections(module)? {
        let section = section?;
        own = section.metadata().or(own);
        if Parser::is_component(module) && section.id == u8::from(ComponentSectionId::CoreModule) {
            for inner in sections(section.content)? {
                wrapped = inner?.metadata().or(wrapped);
            }
        }
    }
    own.or(wrapped).map(parse).transpose()
}

/// Gives the core module or component with this metadata in place of any that it had. The same input gives the same
/// bytes.
pub fn stamp(module: &[u8], metadata: &Metadata) -> Result<Vec<u8>, MetadataError> {
    let json = serde_json::to_vec(metadata).map_err(damaged)?;
    // Nothing is written that could not be read back.
    parse(&json)?;
    let sections = sections(module)?;
    let mut stamped = module[..HEADER_BYTES].to_vec();
    for section in sections {
        let section = section?;
        if section.metadata().is_none() {
            stamped.extend_from_slice(section.whole);
        }
    }
    CustomSection { name: SECTION_NAME.into(), data: json.into() }.append_to(&mut stamped);
    Ok(stamped)
}

fn parse(json: &[u8]) -> Result<Metadata, MetadataError> {
    if json.len() > MOST_BYTES {
        return Err(MetadataError::TooLarge(json.len()));
    }
    let metadata: Metadata = serde_json::from_slice(json).map_err(damaged)?;
    for (field, text) in metadata.texts() {
        if text.len() > MOST_TEXT_BYTES {
            return Err(MetadataError::TextTooLong { field, size: text.len() });
        }
    }
    if metadata.settings_schema.as_ref().is_some_and(|schema| !schema.is_object()) {
        return Err(MetadataError::SchemaNotAnObject);
    }
    Ok(metadata)
}

fn damaged(error: serde_json::Error) -> MetadataError {
    MetadataError::Damaged(shown(&error.to_string()))
}

impl Metadata {
    /// Those of the name, version, source and description that it has, each after its field's name.
    pub fn texts(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let fields = [
            ("name", &self.name),
            ("version", &self.version),
            ("source", &self.source),
            ("description", &self.description),
        ];
        fields.into_iter().filter_map(|(field, text)| Some((field, text.as_deref()?)))
    }
}

struct Section<'a> {
    id: u8,
    content: &'a [u8],
    /// With its id and its length.
    whole: &'a [u8],
}

/// The outermost sections, which are framed alike in a core module and in a component. Stop at the first error.
fn sections(module: &[u8]) -> Result<impl Iterator<Item = Result<Section<'_>, MetadataError>>, MetadataError> {
    if !Parser::is_core_wasm(module) && !Parser::is_component(module) {
        return Err(MetadataError::NotWasm);
    }
    let mut rest = &module[HEADER_BYTES..];
    Ok(std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let section = Section::first_of(rest).map_err(|_| MetadataError::NotWasm);
        Some(section.inspect(|section| rest = &rest[section.whole.len()..]))
    }))
}

impl<'a> Section<'a> {
    fn first_of(bytes: &'a [u8]) -> wasmparser::Result<Self> {
        let mut reader = BinaryReader::new(bytes, 0);
        let id = reader.read_u8()?;
        let size = reader.read_var_u32()?;
        let content = reader.read_bytes(size as usize)?;
        Ok(Self { id, content, whole: &bytes[..reader.current_position()] })
    }

    /// The JSON, if this is the section that holds it.
    fn metadata(&self) -> Option<&'a [u8]> {
        if self.id != u8::from(SectionId::Custom) {
            return None;
        }
        let custom = wasmparser::CustomSectionReader::new(BinaryReader::new(self.content, 0)).ok()?;
        if custom.name() == SECTION_NAME { Some(custom.data()) } else { None }
    }
}
