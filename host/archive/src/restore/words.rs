//! Parts of refusals. A status holds 1,000 characters, so lists are kept short.

use crate::chain::Moment;
use crate::format::{self, Millis};
use jiff::Timestamp;

const MOST_LIST_BYTES: usize = 450;

pub fn timestamp(time: Millis) -> Timestamp {
    i64::try_from(time).ok().and_then(|time| Timestamp::from_millisecond(time).ok()).unwrap_or(Timestamp::MAX)
}

pub fn to_the_second(time: Millis) -> Timestamp {
    timestamp(format::seconds(time).saturating_mul(1000))
}

pub fn moment(moment: Moment) -> String {
    format!("{} ({})", moment.revision, to_the_second(moment.time))
}

/// As many of the first as there is room for.
pub fn some_of(items: impl IntoIterator<Item = String>) -> String {
    let mut items = items.into_iter();
    let mut text = items.next().unwrap_or_default();
    while let Some(item) = items.next() {
        if text.len() + item.len() > MOST_LIST_BYTES {
            return format!("{text}; and {} more", 1 + items.count());
        }
        text = format!("{text}; {item}");
    }
    text
}
