//! What this release makes of files that a later one may write.

use crate::model::Model;
use crate::shelf::{Shelf, edit_record, latest, revision};
use serde_json::Value;
use sha2::{Digest, Sha256};
use std::fs;
use std::path::Path;

/// Field 15 of a protocol buffer, with the number 1.
const UNKNOWN_FIELD: [u8; 2] = [15 << 3, 1];

/// Sets a field of its record, adds bytes to each of its messages, and gives it the name that it then should have.
fn rewrite_segment(file: &Path, field: &str, value: u32, added: &[u8]) {
    let old = fs::read(file).unwrap();
    let end_of_record = old.iter().position(|byte| *byte == b'\n').unwrap();
    let mut record: Value = serde_json::from_slice(&old[..end_of_record]).unwrap();
    record[field] = value.into();

    let old_messages = zstd::decode_all(&old[end_of_record + 1..]).unwrap();
    let mut rest = &old_messages[..];
    let mut messages = Vec::new();
    while !rest.is_empty() {
        let length = prost::decode_length_delimiter(&mut rest).unwrap();
        prost::encode_length_delimiter(length + added.len(), &mut messages).unwrap();
        messages.extend(rest.split_off(..length).unwrap());
        messages.extend(added);
    }

    let mut new = format!("{record}\n").into_bytes();
    new.extend(zstd::encode_all(&messages[..], 1).unwrap());
    let (before_checksum, _) = file.to_str().unwrap().rsplit_once('-').unwrap();
    fs::remove_file(file).unwrap();
    fs::write(format!("{before_checksum}-{}.log", hex::encode(&Sha256::digest(&new)[..16])), new).unwrap();
}

#[tokio::test]
async fn fields_and_files_that_are_added_later_are_ignored() {
    let shelf = Shelf::new();
    let model = Model::steady(10);
    edit_record(&shelf.snapshot(&model, 5), "addedLater", 1);
    rewrite_segment(&shelf.segment(&model, 6..=10), "addedLater", 1, &UNKNOWN_FIELD);
    for path in ["index", "one/index", "one/snapshots/base.signature", "one/log/index"] {
        shelf.put(path, b"added later");
    }
    shelf.restores(&shelf.asking(latest()), &model, 10).await;
}

#[tokio::test]
async fn a_segment_of_a_later_format_is_refused_only_where_it_is_needed() {
    let shelf = Shelf::new();
    let model = Model::steady(15);
    shelf.snapshot(&model, 5);
    shelf.segment(&model, 6..=10);
    rewrite_segment(&shelf.segment(&model, 11..=15), "format", 2, &[]);
    shelf.refuses(&shelf.asking(latest()), &["it has format 2", "upgrade Quorate"]).await;
    shelf.restores(&shelf.asking(revision(10)), &model, 10).await;
}
