//! Kubernetes quantities, parsed once so that equivalent spellings compare equal.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

pub(crate) const PATTERN: &str = r"^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[mkMGTPE]|[eE][+-]?[0-9]{1,2})?$";

/// The same test in CEL. Older API servers take an integer-or-string to be of any length, and would find the pattern
/// too costly. `isQuantity` also takes a sign, a bare unit, and nanos and micros.
pub(crate) fn rule(value: &str) -> String {
    format!("type({value}) != string || isQuantity({value}) && !{value}.matches('^[^+.0-9]|[nu]$')")
}

/// A quantity as the user wrote it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Quantity {
    Number(i64),
    Text(String),
}

impl Quantity {
    /// In thousandths, rounded up as Kubernetes does.
    pub fn millis(&self) -> Result<u128, String> {
        let text = match self {
            Self::Number(number) => Cow::from(number.to_string()),
            Self::Text(text) => Cow::from(text),
        };
        parse(&text).ok_or_else(|| format!("`{text}` is not a quantity such as 512Mi, 2G or 100m"))
    }

    /// In whole units, rounded up.
    pub fn units(&self) -> Result<u64, String> {
        let units = i64::try_from(self.millis()?.div_ceil(1000));
        units.map(i64::unsigned_abs).map_err(|_| "a quantity must be less than 8Ei".into())
    }

    /// The shortest exact spelling of so many thousandths.
    pub fn from_millis(millis: u128) -> Self {
        let mut suffixes = [("Ti", 1 << 40), ("Gi", 1 << 30), ("Mi", 1 << 20), ("Ki", 1 << 10), ("", 1)].into_iter();
        let exact = suffixes.find(|(_, size)| millis >= size * 1000 && millis.is_multiple_of(size * 1000));
        Self::Text(exact.map_or(format!("{millis}m"), |(suffix, size)| format!("{}{suffix}", millis / (size * 1000))))
    }

    pub fn from_units(units: u64) -> Self {
        Self::from_millis(u128::from(units) * 1000)
    }
}

impl From<&str> for Quantity {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

fn parse(text: &str) -> Option<u128> {
    let text = text.strip_prefix('+').unwrap_or(text);
    let (number, suffix) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
    let step = |letter: &str, letters: &str| {
        if letter.len() == 1 { letters.find(letter).map(|index| index as i32 + 1) } else { None }
    };
    let (twos, tens) = match suffix {
        "" => (0, 0),
        "m" => (0, -3),
        _ if suffix.ends_with('i') => (10 * step(&suffix[..suffix.len() - 1], "KMGTPE")?, 0),
        _ if suffix.len() == 1 => (0, 3 * step(suffix, "kMGTPE")?),
        _ => (0, suffix.strip_prefix(['e', 'E'])?.parse::<i8>().ok()?.into()),
    };
    let tens = tens + 3 - i32::try_from(fraction.len()).ok()?;
    let scaled = digits.checked_mul(1 << twos)?;
    let power = 10u128.checked_pow(tens.unsigned_abs())?;
    if tens < 0 { Some(scaled.div_ceil(power)) } else { scaled.checked_mul(power) }
}

impl JsonSchema for Quantity {
    fn schema_name() -> Cow<'static, str> {
        "Quantity".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "x-kubernetes-int-or-string": true,
            "maxLength": 32,
            "minimum": 0,
            "pattern": PATTERN,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Quantity;

    #[test]
    fn reads_every_spelling_of_a_size() {
        let sizes = [("2G", 2_000_000_000), ("2Gi", 2 << 30), ("1.5Gi", 3 << 29), ("2e9", 2_000_000_000), ("100m", 1)];
        for (text, bytes) in
            sizes.into_iter().chain([("1024Mi", 1 << 30), ("7", 7), (".5k", 500), ("1E", 10u64.pow(18))])
        {
            assert_eq!(Quantity::from(text).units(), Ok(bytes), "{text}");
        }
        assert_eq!(Quantity::Number(42).units(), Ok(42));
    }

    #[test]
    fn refuses_what_is_no_size() {
        for text in ["", "Gi", "-1", "1GB", "1 Gi", "1.2.3", "1i", "9Ei", "1e99", "1éi"] {
            assert!(Quantity::from(text).units().is_err(), "{text}");
        }
    }

    #[test]
    fn equal_amounts_get_one_spelling() {
        let canonical = |text: &str| Quantity::from_millis(Quantity::from(text).millis().unwrap());
        assert_eq!(canonical("1024Mi"), "1Gi".into());
        assert_eq!(canonical("0.1"), "100m".into());
        assert_eq!(canonical("2000m"), "2".into());
    }
}
