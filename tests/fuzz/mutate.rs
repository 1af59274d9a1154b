//! Small changes to bytes, text and JSON, which favour the values that lie at the edge of a type.

use fastrand::Rng;
use serde_json::{Value, json};
use std::ops::Range;

/// Each is something that a parser could take for structure, or cut in half.
const ODD_TEXTS: [&str; 20] = [
    "",
    " ",
    "\n",
    "\0",
    "-",
    "+",
    ".",
    "..",
    ",",
    "=",
    ":",
    "/",
    "\"",
    "{",
    "}",
    "é",
    "\u{1f980}",
    "e99",
    "NaN",
    "inf",
];

pub fn pick<'a, T>(dice: &mut Rng, options: &'a [T]) -> &'a T {
    &options[dice.usize(..options.len())]
}

pub fn one_in(dice: &mut Rng, cases: u32) -> bool {
    dice.u32(..cases) == 0
}

/// How many changes to make. With few, the rest of the input stays sound enough to be read.
pub fn a_few(dice: &mut Rng) -> Range<u8> {
    0..*pick(dice, &[1, 1, 1, 2, 2, 3, 5])
}

/// A small number, or one next to a power of two.
pub fn number(dice: &mut Rng) -> u64 {
    let power = match dice.u8(..3) {
        0 => return dice.u64(..20),
        1 => *pick(dice, &[8, 16, 31, 32, 63, 64]),
        _ => dice.u32(..64),
    };
    1_u64.unbounded_shl(power).wrapping_add_signed(dice.i64(-2..=1))
}

fn part(dice: &mut Rng, length: usize) -> Range<usize> {
    let start = dice.usize(..=length);
    let longest = *pick(dice, &[1, 4, 16, 1000]);
    start..length.min(start + dice.usize(..=longest))
}

pub fn bytes(dice: &mut Rng, bytes: &mut Vec<u8>) {
    let part = part(dice, bytes.len());
    match dice.u8(..8) {
        0 => bytes.truncate(part.start),
        1 => drop(bytes.drain(part)),
        2 => drop(bytes.splice(part.clone(), bytes[part].repeat(dice.usize(2..40)))),
        3 => dice.fill(&mut bytes[part]),
        4 => overwrite(bytes, part.start, &number(dice).to_le_bytes()[..*pick(dice, &[1, 2, 4, 8])]),
        5 => drop(bytes.splice(part.start..bytes.len().min(part.start + 1), varint(number(dice)))),
        _ => {
            if let Some(byte) = bytes.get_mut(part.start) {
                *byte ^= 1 << dice.u8(..8);
            }
        }
    }
}

/// As far as there is room.
pub fn overwrite(bytes: &mut [u8], at: usize, new: &[u8]) {
    bytes.iter_mut().skip(at).zip(new).for_each(|(byte, new)| *byte = *new);
}

/// As protobuf and WebAssembly write a length.
pub fn varint(number: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    prost::encoding::encode_varint(number, &mut bytes);
    bytes
}

pub fn text(dice: &mut Rng, text: &mut String) {
    let Range { start, end } = part(dice, text.len());
    let part = text.floor_char_boundary(start)..text.floor_char_boundary(end);
    match dice.u8(..8) {
        0 => text.replace_range(part, pick::<&str>(dice, &ODD_TEXTS)),
        1 => text.insert_str(part.start, pick::<&str>(dice, &ODD_TEXTS)),
        2 => text.insert_str(part.start, &text[part].repeat(dice.usize(1..40))),
        3 => text.insert(part.start, dice.char(' '..='~')),
        _ => replace_number(dice, text),
    }
}

pub fn replace_number(dice: &mut Rng, text: &mut String) {
    let is_digit = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    let starts: Vec<_> = (0..text.len()).filter(|at| is_digit(*at) && (*at == 0 || !is_digit(at - 1))).collect();
    let Some(start) = dice.choice(starts) else { return };
    let end = (start..).find(|at| !is_digit(*at)).unwrap();
    let new = match dice.u8(..20) {
        0 => format!("-{}", number(dice)),
        1 => "9".repeat(dice.usize(18..45)),
        _ => number(dice).to_string(),
    };
    text.replace_range(start..end, &new);
}

/// Changes one value, mostly within its type. `donor` is another valid document, from which a field may come.
pub fn json(dice: &mut Rng, document: &mut Value, donor: &Value) {
    let pointer = dice.choice(pointers(document, String::new())).unwrap();
    let value = document.pointer_mut(&pointer).unwrap();
    if one_in(dice, 20) {
        *value = pick(dice, &[json!(null), json!([]), json!({}), json!(""), json!(-1), json!(1e300)]).clone();
        return;
    }
    let donated = donor.pointer(&pointer);
    match value {
        Value::Null => *value = donated.cloned().unwrap_or(number(dice).into()),
        Value::Bool(flag) => *flag = !*flag,
        Value::Number(_) => *value = number(dice).into(),
        Value::String(string) => match donated.and_then(Value::as_str) {
            Some(other) if other != string && dice.bool() => *string = other.into(),
            Some(_) | None => text(dice, string),
        },
        Value::Array(items) => {
            let part = part(dice, items.len());
            let copies = *pick(dice, &[0, 0, 2, 2, 20]);
            let new: Vec<_> = std::iter::repeat_n(&items[part.clone()], copies).flatten().take(600).cloned().collect();
            items.splice(part, new);
        }
        Value::Object(fields) => match donated.and_then(Value::as_object) {
            Some(others) if dice.bool() => fields.extend(others.clone().into_iter().filter(|_| one_in(dice, 4))),
            Some(_) | None => {
                if let Some(key) = dice.choice(Vec::from_iter(fields.keys().cloned())) {
                    fields.remove(&key);
                }
            }
        },
    }
}

/// One of the documents with a few changes, as text.
pub fn json_text(dice: &mut Rng, documents: &[Value], mend: impl Fn(&mut Value)) -> String {
    let document = pick(dice, documents).clone();
    json_text_of(dice, document, documents, mend)
}

/// `mend` may put right what would otherwise stop a parser early. Now and then, the text is no longer JSON.
pub fn json_text_of(dice: &mut Rng, mut document: Value, donors: &[Value], mend: impl Fn(&mut Value)) -> String {
    for _ in a_few(dice) {
        let donor = pick(dice, donors);
        json(dice, &mut document, donor);
    }
    mend(&mut document);
    let mut written = document.to_string();
    match dice.u8(..100) {
        0 => written = written.replacen(':', &format!(":{}", "[".repeat(5000)), 1),
        1..10 => text(dice, &mut written),
        _ => {}
    }
    written
}

fn pointers(value: &Value, own: String) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Array(items) => items.iter().enumerate().map(|(place, item)| (place.to_string(), item)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, field)| (key.replace('~', "~0").replace('/', "~1"), field)).collect()
        }
        _ => Vec::new(),
    };
    let mut all: Vec<_> = children.iter().flat_map(|(key, child)| pointers(child, format!("{own}/{key}"))).collect();
    all.push(own);
    all
}
