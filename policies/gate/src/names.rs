//! Kubernetes names in settings. One that nothing can have would leave its rule without effect.

/// Of a label or an annotation: `name` or `example.com/name`.
pub fn is_key(text: &str) -> bool {
    let (prefix, name) = text.split_once('/').map_or((None, text), |(prefix, name)| (Some(prefix), name));
    let is_domain = |domain: &str| domain.len() <= 253 && domain.split('.').all(is_dns_label);
    prefix.is_none_or(is_domain) && is_word(name)
}

pub fn is_label_value(text: &str) -> bool {
    text.is_empty() || is_word(text)
}

pub fn is_config_map_key(text: &str) -> bool {
    (1..=253).contains(&text.len()) && text.chars().all(is_word_character)
}

/// As the name of a namespace is.
pub fn is_dns_label(text: &str) -> bool {
    is_word(text) && !text.contains(|character: char| character.is_ascii_uppercase() || "._".contains(character))
}

fn is_word(text: &str) -> bool {
    let is_alphanumeric = |character: char| character.is_ascii_alphanumeric();
    let has_plain_ends = text.starts_with(is_alphanumeric) && text.ends_with(is_alphanumeric);
    text.len() <= 63 && has_plain_ends && text.chars().all(is_word_character)
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || "-_.".contains(character)
}
