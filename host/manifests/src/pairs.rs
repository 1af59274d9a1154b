//! Whether Kubernetes would take a user's labels and annotations, for objects that are not tried in a dry run first.

use quorate_api::metadata::KEY_IS_RESERVED;
use quorate_core::Pairs;
use quorate_core::model::keys;

const LONGEST_NAME: usize = 63;
const LONGEST_PREFIX: usize = 253;
const NAME_RULE: &str = "up to 63 letters, digits, -, _ and ., with a letter or digit at each end";

/// The error starts with `labels` or `annotations`.
pub fn check(labels: &Pairs, annotations: &Pairs) -> Result<(), String> {
    for (key, value) in labels {
        check_key(key).map_err(|why| format!("labels: {why}"))?;
        if !value.is_empty() && !is_name(value) {
            return Err(format!("labels: the value of {key} must be {NAME_RULE}"));
        }
    }
    // An annotation's prefix may have capitals.
    annotations.keys().try_for_each(|key| check_key(&key.to_lowercase()).map_err(|why| format!("annotations: {why}")))
}

fn check_key(key: &str) -> Result<(), String> {
    if key.starts_with(keys::PREFIX) {
        return Err(KEY_IS_RESERVED.into());
    }
    let is_valid = match key.split_once('/') {
        Some((prefix, name)) => is_domain(prefix) && is_name(name),
        None => is_name(key),
    };
    if is_valid { Ok(()) } else { Err(format!("the key `{key:.80}` must be {NAME_RULE}, after any `domain/`")) }
}

fn is_name(name: &str) -> bool {
    name.len() <= LONGEST_NAME && is_word(name, |letter| letter.is_ascii_alphanumeric(), "-_.")
}

fn is_domain(domain: &str) -> bool {
    let is_lowercase_or_digit = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit();
    domain.len() <= LONGEST_PREFIX && domain.split('.').all(|label| is_word(label, is_lowercase_or_digit, "-"))
}

/// Whether it is made of such letters, with such punctuation only between them.
fn is_word(word: &str, is_letter: fn(char) -> bool, punctuation: &str) -> bool {
    let is_allowed = |character: char| is_letter(character) || punctuation.contains(character);
    word.starts_with(is_letter) && word.ends_with(is_letter) && word.chars().all(is_allowed)
}
