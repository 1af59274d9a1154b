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
        for (suffix, units) in [("Ti", 1 << 40), ("Gi", 1 << 30), ("Mi", 1 << 20), ("Ki", 1 << 10), ("", 1)] {
            let size: u128 = units * 1000;
            if millis >= size && millis.is_multiple_of(size) {
                return Self::Text(format!("{}{suffix}", millis / size));
            }
        }
        Self::Text(format!("{millis}m"))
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

/// What a suffix multiplies a number by.
enum Scale {
    PowerOfTwo(u32),
    PowerOfTen(i32),
}

/// Gives thousandths. It works in whole numbers, so that nothing is rounded before the end.
fn parse(text: &str) -> Option<u128> {
    let text = text.strip_prefix('+').unwrap_or(text);
    let end_of_number = text.find(|letter: char| !letter.is_ascii_digit() && letter != '.').unwrap_or(text.len());
    let (number, suffix) = text.split_at(end_of_number);
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));

    // The thousandths are these digits, times ten to this exponent.
    let mut digits: u128 = format!("{whole}{fraction}").parse().ok()?;
    let mut exponent = 3 - i32::try_from(fraction.len()).ok()?;
    match scale(suffix)? {
        Scale::PowerOfTwo(power) => digits = digits.checked_mul(1 << power)?,
        Scale::PowerOfTen(power) => exponent += power,
    }
    let factor = 10u128.checked_pow(exponent.unsigned_abs())?;
    if exponent < 0 { Some(digits.div_ceil(factor)) } else { digits.checked_mul(factor) }
}

fn scale(suffix: &str) -> Option<Scale> {
    Some(match suffix {
        "Ki" => Scale::PowerOfTwo(10),
        "Mi" => Scale::PowerOfTwo(20),
        "Gi" => Scale::PowerOfTwo(30),
        "Ti" => Scale::PowerOfTwo(40),
        "Pi" => Scale::PowerOfTwo(50),
        "Ei" => Scale::PowerOfTwo(60),
        "m" => Scale::PowerOfTen(-3),
        "" => Scale::PowerOfTen(0),
        "k" => Scale::PowerOfTen(3),
        "M" => Scale::PowerOfTen(6),
        "G" => Scale::PowerOfTen(9),
        "T" => Scale::PowerOfTen(12),
        "P" => Scale::PowerOfTen(15),
        "E" => Scale::PowerOfTen(18),
        exponent => Scale::PowerOfTen(exponent.strip_prefix(['e', 'E'])?.parse::<i8>().ok()?.into()),
    })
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
