//! What a cluster's clients saw, and whether one correct etcd could have shown it to them.

use crate::support::*;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

/// A get reads, a put writes, and a compare-and-swap reads, and writes if it succeeds. No value is written twice.
#[derive(Clone, Default, Serialize)]
pub struct Operation {
    pub key: String,
    /// In nanoseconds since the recording began.
    pub called: i64,
    /// None if the call failed or timed out. It may still take effect, at any later time.
    pub returned: Option<i64>,
    /// A key that does not exist reads as the empty string.
    pub read: Option<String>,
    pub wrote: Option<String>,
    /// The revision of an acknowledged write.
    pub revision: Option<i64>,
}

/// What a watcher of all keys is sent. Every write changes one key, so each revision is one event.
pub enum Notice {
    Event {
        revision: i64,
        value: String,
    },
    /// The revisions before this one are gone.
    Compacted(i64),
}

impl Notice {
    /// The revision that a watch resumes from after this.
    pub fn next_revision(&self) -> i64 {
        match self {
            Self::Event { revision, .. } => revision + 1,
            Self::Compacted(revision) => *revision,
        }
    }
}

/// The verdict of Porcupine: `Ok`, `Illegal`, or `Unknown` if it ran out of time.
pub fn linearizability(operations: &[Operation]) -> String {
    let answered = operations.iter().filter(|operation| operation.returned.is_some());
    let values_read: BTreeSet<_> = answered.filter_map(|operation| operation.read.as_ref()).collect();
    // An unanswered write that nobody read may never have happened. Each one that is kept can double the search.
    let had_an_effect =
        |operation: &Operation| operation.wrote.as_ref().is_some_and(|value| values_read.contains(value));
    let mut history = operations.to_vec();
    history.retain(|operation| operation.returned.is_some() || had_an_effect(operation));
    for operation in &mut history {
        operation.returned.get_or_insert(i64::MAX);
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, json!(history).to_string()).unwrap();
    run(&format!("{} {}", in_cache("porcupine/porcupine"), file.path().display())).trim().into()
}

/// A watcher must get each revision from `first` on, once and in order, unless it is told of a compaction. And it must
/// get each acknowledged write at the revision that the writer was told.
pub fn check_watch(first: i64, notices: &[Notice], operations: &[Operation]) -> Result<(), String> {
    let mut due = first;
    let mut values = BTreeMap::new();
    for notice in notices {
        match notice {
            Notice::Event { revision, value } if *revision == due => _ = values.insert(*revision, value),
            Notice::Event { revision, .. } => return Err(format!("revision {revision} came when {due} was due")),
            Notice::Compacted(revision) if *revision > due => {}
            Notice::Compacted(revision) => return Err(format!("a compaction at {revision} was blamed for {due}")),
        }
        due = notice.next_revision();
    }
    for operation in operations {
        let (Some(revision), Some(wrote)) = (operation.revision, &operation.wrote) else { continue };
        if revision >= due {
            return Err(format!("revision {revision} never came"));
        }
        if let Some(&watched) = values.get(&revision)
            && watched != wrote
        {
            return Err(format!("revision {revision} was written as {wrote} and watched as {watched}"));
        }
    }
    Ok(())
}

mod tests {
    use super::*;

    fn put(value: &str, called: i64, returned: Option<i64>) -> Operation {
        Operation { called, returned, wrote: Some(value.into()), ..Operation::default() }
    }

    fn get(value: &str, called: i64) -> Operation {
        Operation { called, returned: Some(called + 1), read: Some(value.into()), ..Operation::default() }
    }

    fn event(revision: i64) -> Notice {
        Notice::Event { revision, value: "a".into() }
    }

    #[test]
    fn a_read_is_stale_only_once_the_newer_write_has_returned() {
        let read_a_at = |time| linearizability(&[put("a", 0, Some(1)), put("b", 2, Some(5)), get("a", time)]);
        assert_eq!([read_a_at(3), read_a_at(6)], ["Ok", "Illegal"]);
    }

    #[test]
    fn an_unanswered_write_may_happen_late_or_never_and_is_not_undone() {
        let history = [put("never", 0, None), put("late", 0, None), get("", 2), get("late", 4), get("", 6)];
        assert_eq!([linearizability(&history[..4]), linearizability(&history)], ["Ok", "Illegal"]);
    }

    #[test]
    fn two_swaps_of_one_value_cannot_both_succeed() {
        let swap = |value| Operation { read: Some(String::new()), ..put(value, 0, Some(1)) };
        assert_eq!(linearizability(&[swap("a"), swap("b")]), "Illegal");
    }

    #[test]
    fn a_watch_may_skip_revisions_only_if_it_is_told() {
        assert_eq!(check_watch(2, &[event(2), Notice::Compacted(5), event(5)], &[]), Ok(()));
        assert_eq!(check_watch(2, &[event(2), event(4)], &[]).unwrap_err(), "revision 4 came when 3 was due");
        assert_eq!(check_watch(2, &[event(2), event(2)], &[]).unwrap_err(), "revision 2 came when 3 was due");
    }

    #[test]
    fn a_watch_shows_each_acknowledged_write() {
        let written = [Operation { revision: Some(3), ..put("b", 0, Some(1)) }];
        contains(&check_watch(2, &[event(2)], &written).unwrap_err(), "never came");
        contains(&check_watch(2, &[event(2), event(3)], &written).unwrap_err(), "written as b and watched as a");
    }
}
