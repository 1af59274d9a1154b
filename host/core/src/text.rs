//! Making text from outside safe to show, and short names for long text.

use crate::Timestamp;
use chrono::{DateTime, Utc};
use sha2::{Digest, Sha256};

/// The longest text that a policy can get into a status, event or log.
pub const POLICY_TEXT_LIMIT: usize = 300;

/// Escapes what a terminal or log would act on, and cuts the result to `limit` characters.
pub fn printable(text: &str, limit: usize) -> String {
    let is_plain_ascii = text.bytes().all(|byte| byte == b' ' || byte.is_ascii_graphic());
    if is_plain_ascii && text.len() <= limit {
        return text.into();
    }
    let mut shown = Vec::new();
    for character in text.chars() {
        if matches!(character, '"' | '\'' | '\\') {
            shown.push(character);
        } else {
            shown.extend(character.escape_debug());
        }
        if shown.len() > limit {
            shown.truncate(limit.saturating_sub(1));
            shown.push('…');
            break;
        }
    }
    shown.into_iter().collect()
}

/// A SHA-256, as `sha256:…`.
pub fn digest(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}

/// The first twelve hexadecimal digits of the text's SHA-256.
pub fn short_hash(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..6])
}

/// As in `2024-01-01T12:00:00Z`.
pub fn rfc3339(time: Timestamp) -> String {
    utc(time).format("%Y-%m-%dT%H:%M:%SZ").to_string()
}

pub(crate) fn utc(time: Timestamp) -> DateTime<Utc> {
    DateTime::from_timestamp(time.cast_signed(), 0).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::printable;

    #[test]
    fn escapes_control_and_direction_characters_but_not_prose() {
        assert_eq!(printable("a\u{1b}[2J\r\n\u{202e}b", 99), r"a\u{1b}[2J\r\n\u{202e}b");
        assert_eq!(printable(r#"it's "größer""#, 99), r#"it's "größer""#);
    }

    #[test]
    fn cuts_long_text_and_leaves_its_own_output_alone() {
        let once = printable(&"\n".repeat(100), 8);
        assert_eq!(once, r"\n\n\n\…");
        assert_eq!(printable(&once, 8), once);
        assert_eq!([printable("12345678", 8), printable("123456789", 8)], ["12345678", "1234567…"]);
    }
}
