//! The flags that name a moment in an archive.

use crate::output::usage;
use anyhow::Result;
use jiff::{Span, SpanRelativeTo, Timestamp};
use quorate_api::agent::Source;
use quorate_api::backup::Target;

const LONGEST_INCARNATION: usize = 63;

#[derive(clap::Args)]
pub struct Moment {
    /// The etcd revision to restore. Default: the latest.
    #[arg(long, value_name = "NUMBER", value_parser = clap::value_parser!(i64).range(1..))]
    revision: Option<i64>,
    /// The moment to restore, such as 2026-03-01T09:30:00Z, or 10m for ten minutes ago. No later write is restored.
    #[arg(long, conflicts_with = "revision", value_parser = |text: &str| time(text, Timestamp::now()))]
    time: Option<Timestamp>,
    /// The incarnation to restore, where the archive holds several. `quorate backup list` shows them.
    #[arg(long, value_name = "ID", value_parser = incarnation)]
    incarnation: Option<String>,
}

impl Moment {
    pub fn target(&self) -> Target {
        Target {
            revision: self.revision,
            time: self.time.map(|time| time.to_string()),
            incarnation: self.incarnation.clone(),
        }
    }

    /// A file holds one moment, so it must not seem to be the one that was asked for.
    pub fn check_against(&self, source: &Source) -> Result<()> {
        if matches!(source, Source::File { .. }) && self.target() != Target::default() {
            return Err(usage(
                "a snapshot holds one moment: for --revision, --time or --incarnation, name its archive",
            ));
        }
        Ok(())
    }
}

pub fn time(text: &str, now: Timestamp) -> Result<Timestamp, String> {
    if let Ok(time) = text.parse() {
        return Ok(time);
    }
    if let Ok(local) = text.parse::<jiff::civil::DateTime>() {
        return Err(format!("it has no time zone: write {local}Z for UTC, or an offset such as {local}+01:00"));
    }
    let forms = "write a time such as 2026-03-01T09:30:00Z, or how long ago, such as 10m or 2h30m";
    // 09:30:00 would be read as nine and a half hours.
    if text.contains(':') {
        return Err(forms.into());
    }
    let ago = text.parse::<Span>().and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    let time = ago.and_then(|ago| now.checked_sub(ago.abs()));
    time.map_err(|_| forms.into())
}

fn incarnation(text: &str) -> Result<String, String> {
    let is_word = text.chars().all(|letter| letter.is_ascii_lowercase() || letter.is_ascii_digit());
    if is_word && (1..=LONGEST_INCARNATION).contains(&text.len()) {
        Ok(text.into())
    } else {
        Err("an incarnation looks like ed49da173881, and `quorate backup list` shows them".into())
    }
}
