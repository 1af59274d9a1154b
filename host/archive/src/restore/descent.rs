//! Whose data is meant, where an archive holds that of several incarnations.

use super::history::History;
use super::survey::Survey;
use super::words;
use crate::format::Millis;
use anyhow::{Result, bail};

/// An incarnation that was written to for longer than this after its successor began was copied, not replaced.
const HANDOVER: Millis = 60_000;

/// The one incarnation that no other has taken the place of.
pub fn tip<'a>(survey: &'a Survey, cluster: Option<&str>) -> Result<&'a History> {
    let all = &survey.histories;
    let mut tips: Vec<&History> = all.iter().filter(|one| !all.iter().any(|other| supersedes(other, one))).collect();
    if tips.is_empty() {
        // Records that name each other as ancestors settle nothing.
        tips = all.iter().collect();
    }
    let is_ours = |tip: &History| Some(tip.origin.cluster.as_str()) == cluster;
    if tips.iter().any(|tip| is_ours(tip)) {
        // One whose files cannot be read may be ours too.
        tips.retain(|tip| is_ours(tip) || tip.origin.cluster.is_empty());
    }
    if let [only] = tips[..] {
        return Ok(only);
    }
    bail!("the archive holds the data of unrelated incarnations: set target.incarnation to one of {}", describe(tips))
}

/// An incarnation, and then those of its ancestors that are in the archive.
pub fn line<'a>(survey: &'a Survey, tip: &'a History) -> Vec<&'a History> {
    let mut line = vec![tip];
    // Each record names only the nearest few ancestors, whose own records name more.
    let mut next = 0;
    while let Some(&history) = line.get(next) {
        for ancestor in history.origin.ancestors.iter().filter_map(|ancestor| survey.history(ancestor)) {
            if !line.iter().any(|known| known.incarnation() == ancestor.incarnation()) {
                line.push(ancestor);
            }
        }
        next += 1;
    }
    line
}

/// The one that was written to last comes first.
pub fn describe(mut histories: Vec<&History>) -> String {
    histories.sort_by_key(|history| std::cmp::Reverse(history.last().map(|last| last.time)));
    words::some_of(histories.iter().map(|history| match history.last() {
        Some(last) => {
            let cluster = &history.origin.cluster;
            let time = words::to_the_second(last.time);
            format!("{} ({cluster}, revision {} at {time})", history.incarnation(), last.revision)
        }
        None => format!("{} (unreadable)", history.incarnation()),
    }))
}

fn supersedes(successor: &History, earlier: &History) -> bool {
    let descends = successor.origin.ancestors.iter().any(|ancestor| ancestor == earlier.incarnation());
    let has_its_name = name(successor) == name(earlier) || earlier.origin.cluster.is_empty();
    let earlier_went_on = match (earlier.last(), successor.begun()) {
        (Some(last), Some(begun)) => last.time > begun.saturating_add(HANDOVER),
        (None, _) | (_, None) => false,
    };
    descends && has_its_name && !earlier_went_on
}

/// Without the namespace, since a cluster may be brought back in another.
fn name(history: &History) -> &str {
    let cluster = &history.origin.cluster;
    cluster.split_once('/').map_or(cluster, |(_, name)| name)
}
