//! Times in an input of `quorate policy eval`. A policy gets seconds since 1970, and people write dates.

use jiff::{Zoned, civil::DateTime, tz::TimeZone};
use quorate_core::Timestamp;
use quorate_core::model::View;
use serde_json::Value;

const TIME_FACTS: [&str; 4] = ["backup.time", "backup.window.from", "backup.window.to", "edit.since"];

/// Turns each date in a snapshot into seconds. An error names the key.
pub fn to_seconds(snapshot: &mut Value) -> Result<(), String> {
    convert("now", snapshot.get_mut("now"))?;
    convert("cluster.availableSince", snapshot.pointer_mut("/cluster/availableSince"))?;
    if let Some(Value::Array(members)) = snapshot.get_mut("members") {
        for (place, member) in members.iter_mut().enumerate() {
            for field in ["created", "healthSince"] {
                convert(&format!("members[{place}].{field}"), member.get_mut(field))?;
            }
        }
    }
    if let Some(Value::Object(facts)) = snapshot.get_mut("facts") {
        for (key, fact) in facts.iter_mut().filter(|(key, _)| is_time_fact(key)) {
            if let Value::String(text) = fact {
                *text = seconds(text).map_err(|why| format!("facts.{key}: {why}"))?.to_string();
            }
        }
    }
    Ok(())
}

/// The key of a time that is later than `now`, which in a real snapshot none is.
pub fn first_in_the_future(view: &View) -> Option<String> {
    let mut times = vec![("cluster.availableSince".to_owned(), view.cluster.available_since)];
    for (place, member) in view.members.iter().enumerate() {
        times.push((format!("members[{place}].created"), Some(member.created)));
        times.push((format!("members[{place}].healthSince"), Some(member.health_since)));
    }
    let facts = view.facts.iter().filter(|(key, _)| is_time_fact(key));
    times.extend(facts.map(|(key, fact)| (format!("facts.{key}"), fact.parse().ok())));
    times.into_iter().find(|(_, time)| *time > Some(view.now)).map(|(key, _)| key)
}

fn is_time_fact(key: &str) -> bool {
    TIME_FACTS.contains(&key) || (key.starts_with("clusters.") && key.ends_with(".since"))
}

fn convert(key: &str, time: Option<&mut Value>) -> Result<(), String> {
    if let Some(time) = time
        && let Some(text) = time.as_str()
    {
        *time = seconds(text).map_err(|why| format!("{key}: {why}"))?.into();
    }
    Ok(())
}

fn seconds(text: &str) -> Result<Timestamp, String> {
    if let Ok(seconds) = text.parse() {
        return Ok(seconds);
    }
    let forms = "write one such as 2026-03-01, 2026-03-01 09:30 or 2026-03-01T09:30:00+01:00";
    let time = instant(text).map_err(|_| format!("`{text}` is not a time: {forms}"))?;
    Timestamp::try_from(time.as_second()).map_err(|_| format!("`{text}` is before 1970: write a later time"))
}

/// As in YAML, a time with no zone is in UTC, and a space may come before the offset.
fn instant(text: &str) -> Result<jiff::Timestamp, jiff::Error> {
    let text = text.trim().replace(" UTC", "Z").replace(" Z", "Z").replace(" +", "+").replace(" -", "-");
    if let Ok(time) = text.parse() {
        return Ok(time);
    }
    // Read as a plain date and time, it would lose the zone that it names.
    if text.contains('[') {
        return Ok(text.parse::<Zoned>()?.timestamp());
    }
    TimeZone::UTC.to_timestamp(text.parse::<DateTime>()?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use quorate_core::model::example::NOW;
    use serde_json::json;

    #[test]
    fn each_usual_spelling_gives_the_same_second() {
        for text in [
            "1704110400",
            "2024-01-01T12:00:00Z",
            "2024-01-01t12:00:00.75z",
            "2024-01-01T13:00:00+01:00",
            "2024-01-01 07:00:00 -05:00",
            "2024-01-01 13:00:00 +0100",
            "2024-01-01 12:00:00 UTC",
            "2024-01-01 12:00",
            "2024-01-01T12:00:00",
        ] {
            assert_eq!(seconds(text), Ok(NOW), "{text}");
        }
        assert_eq!(seconds("2024-01-01"), Ok(NOW - 12 * 3600));
    }

    #[test]
    fn no_time_is_guessed() {
        let texts = ["", "monday", "12:00", "2024-02-30", "01/02/2024", "2024-01-01 12:00 CET", "1969-12-31"];
        for text in texts.into_iter().chain(["2024-01-01T12:00[Nowhere/Town]"]) {
            assert!(seconds(text).is_err(), "{text}");
        }
    }

    #[test]
    fn dates_become_seconds_wherever_a_time_goes_and_nowhere_else() {
        const DATE: &str = "2024-01-01 12:00";
        let snapshot = |field: Value, fact: Value| {
            json!({
                "now": field,
                "cluster": {"availableSince": field, "annotations": {"now": DATE}},
                "members": [{}, {"created": field, "healthSince": field}],
                "facts": {
                    "backup.time": fact, "backup.window.from": fact, "backup.window.to": fact, "edit.since": fact,
                    "clusters.staging/a.since": fact, "platform.frozen.since": DATE,
                },
            })
        };
        let mut written = snapshot(json!(DATE), json!(DATE));
        to_seconds(&mut written).unwrap();
        assert_eq!(written, snapshot(json!(NOW), json!(NOW.to_string())));
    }
}
