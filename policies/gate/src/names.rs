//! Kubernetes names in settings. One that nothing can have would leave its rule without effect.

const LONGEST_WORD: usize = 63;
const LONGEST_DOMAIN: usize = 253;

/// Of a label or an annotation: `name` or `example.com/name`.
pub fn is_key(text: &str) -> bool {
    let Some((domain, name)) = text.split_once('/') else { return is_word(text) };
    domain.len() <= LONGEST_DOMAIN && domain.split('.').all(is_dns_label) && is_word(name)
}

pub fn is_label_value(text: &str) -> bool {
    text.is_empty() || is_word(text)
}

pub fn is_config_map_key(text: &str) -> bool {
    (1..=LONGEST_DOMAIN).contains(&text.len()) && text.chars().all(is_word_character)
}

/// As the name of a namespace is.
pub fn is_dns_label(text: &str) -> bool {
    is_word(text) && !text.contains(|character: char| character.is_ascii_uppercase() || "._".contains(character))
}

fn is_word(text: &str) -> bool {
    let is_alphanumeric = |character: char| character.is_ascii_alphanumeric();
    let has_plain_ends = text.starts_with(is_alphanumeric) && text.ends_with(is_alphanumeric);
    text.len() <= LONGEST_WORD && has_plain_ends && text.chars().all(is_word_character)
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || "-_.".contains(character)
}
