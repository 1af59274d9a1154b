//! The labels of a series.

pub type Labels = Vec<(&'static str, String)>;

/// What the text format would need escaped. The encoder escapes nothing, and one bad line fails a whole scrape.
const UNSAFE_IN_A_VALUE: [char; 3] = ['"', '\\', '\n'];

/// A value may be any text, such as the name of a policy's file.
pub fn labels(pairs: &[(&'static str, &str)]) -> Labels {
    pairs.iter().map(|(name, value)| (*name, value.replace(UNSAFE_IN_A_VALUE, "_"))).collect()
}
