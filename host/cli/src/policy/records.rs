//! A file of decision records: JSON Lines, records one after another as `jq` prints them, or arrays of records.

use quorate_core::record::Record;
use serde_json::value::RawValue;
use std::fmt;

/// A record that has yet to be read.
pub struct Entry<'a> {
    pub place: Place,
    json: &'a str,
}

#[derive(Clone, Copy, serde::Serialize)]
pub struct Place {
    /// Where the record begins. Both count from 1.
    pub line: usize,
    pub record: usize,
    /// Another record begins on the same line.
    #[serde(skip)]
    pub shares_line: bool,
}

/// Finds where each record is. An error names the place where the text stops being JSON.
pub fn split(text: &str) -> Result<Vec<Entry<'_>>, String> {
    let mut lines = LineCounter { text, offset: 0, line: 1 };
    let mut entries = Vec::<Entry>::new();
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    loop {
        let rest = text[values.byte_offset()..].trim_start();
        let Some(value) = values.next() else { return Ok(entries) };
        let is_array = rest.starts_with('[');
        let records =
            value.and_then(|value| if is_array { serde_json::from_str(value.get()) } else { Ok(vec![value]) });
        let what = if is_array { "begins no array of decision records" } else { "is no decision record" };
        for record in records.map_err(|why| format!("line {} {what}: {why}", lines.line_of(rest)))? {
            let mut place = Place { line: lines.line_of(record.get()), record: entries.len() + 1, shares_line: false };
            if let Some(previous) = entries.last_mut().filter(|previous| previous.place.line == place.line) {
                previous.place.shares_line = true;
                place.shares_line = true;
            }
            entries.push(Entry { place, json: record.get() });
        }
    }
}

impl Entry<'_> {
    pub fn read(&self) -> Result<Record, String> {
        // The second reading is only so that the error counts lines from the top of the file.
        let in_its_place = |_| Record::parse(&("\n".repeat(self.place.line - 1) + self.json));
        let record = Record::parse(self.json).or_else(in_its_place);
        record.map_err(|why| format!("{} is no decision record: {why}", self.place))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { line, record, shares_line } = self;
        if *shares_line { write!(f, "record {record} on line {line}") } else { write!(f, "line {line}") }
    }
}

struct LineCounter<'a> {
    text: &'a str,
    offset: usize,
    line: usize,
}

impl LineCounter<'_> {
    /// `part` is a slice of the text, and begins no earlier than the last one did.
    fn line_of(&mut self, part: &str) -> usize {
        let offset = part.as_ptr().addr() - self.text.as_ptr().addr();
        self.line += self.text[self.offset..offset].matches('\n').count();
        self.offset = offset;
        self.line
    }
}
