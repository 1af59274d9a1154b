//! Comparing a backup's keys with those that the cluster has at one revision.

use super::past::{Past, PastKey};
use super::{Difference, KeyState};
use anyhow::{Context, Result};
use quorate_etcd::Connection;

/// etcd limits a page by its keys and not by its bytes, so pages start small and grow while the values are small.
const FIRST_PAGE_KEYS: usize = 16;
const MOST_PAGE_KEYS: usize = 1000;
const PAGE_BYTES: usize = 4 << 20;

/// A key that is not as the backup has it.
pub struct Differing<'a> {
    pub key: Vec<u8>,
    pub then: Option<&'a PastKey>,
    pub now: Option<Present>,
}

#[derive(Clone, Copy)]
pub struct Present {
    pub mod_revision: i64,
    bytes: u64,
}

/// Gives how many keys are the same, and the others in order.
pub async fn compare<'a>(past: &'a Past, etcd: &Connection, prefix: &[u8]) -> Result<(u64, Vec<Differing<'a>>)> {
    let missing = |(key, then): (&Vec<u8>, &'a PastKey)| Differing { key: key.clone(), then: Some(then), now: None };
    let mut backup = past.keys.iter().peekable();
    let mut same = 0;
    let mut differing = Vec::new();
    let mut from = prefix.to_vec();
    let end = end_of(prefix);
    let mut revision = None;
    let mut limit = FIRST_PAGE_KEYS;
    loop {
        let page = etcd.read_keys(&from, &end, revision, limit).await.context("read the cluster's keys")?;
        revision = Some(page.revision);
        let mut largest = 1;
        for live in page.keys {
            largest = largest.max(live.key.len() + live.value.len());
            from = [&live.key[..], &[0]].concat();
            while let Some(earlier) = backup.next_if(|(key, _)| **key < live.key) {
                differing.push(missing(earlier));
            }
            let then = backup.next_if(|(key, _)| **key == live.key).map(|(_, then)| then);
            if then.is_some_and(|then| then.is_same(&live.value, live.lease)) {
                same += 1;
            } else {
                let now = Present { mod_revision: live.mod_revision, bytes: live.value.len() as u64 };
                differing.push(Differing { key: live.key, then, now: Some(now) });
            }
        }
        if !page.has_more {
            differing.extend(backup.map(missing));
            return Ok((same, differing));
        }
        limit = (PAGE_BYTES / largest).clamp(1, MOST_PAGE_KEYS.min(2 * limit));
    }
}

/// The first key after all those with the prefix. That is text, so its last byte is below 0xff.
fn end_of(prefix: &[u8]) -> Vec<u8> {
    let mut end = prefix.to_vec();
    if let Some(last) = end.last_mut() {
        *last += 1;
    }
    end
}

impl Differing<'_> {
    pub fn state(&self) -> KeyState {
        match (self.then, self.now) {
            (Some(_), Some(_)) => KeyState::Changed,
            (Some(_), None) => KeyState::Missing,
            (None, _) => KeyState::Newer,
        }
    }

    pub fn difference(&self) -> Difference {
        Difference {
            key: printable(&self.key),
            state: self.state(),
            bytes_then: self.then.map(|then| then.bytes),
            bytes_now: self.now.map(|now| now.bytes),
        }
    }
}

pub fn printable(key: &[u8]) -> String {
    let mut text = String::new();
    for chunk in key.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '"' | '\'' => text.push(character),
                other => text.extend(other.escape_debug()),
            }
        }
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    text
}
