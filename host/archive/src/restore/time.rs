//! Which revision a cluster was at, at a given time.
//!
//! etcd records no times. The agent notes two between which each revision was written, and they are close together
//! only while it follows the log. So an answer holds nothing that was written later, and may lack the last [`SLACK`].

use super::history::History;
use super::log::{Log, Stored};
use super::words;
use crate::chain::{Moment, Span};
use crate::format::{Identities, Millis, SegmentReader};
use anyhow::{Result, bail};

const SLACK: Millis = 2000;
/// After this many damaged segments, the search goes forward from the snapshot.
const MOST_TRIES: usize = 4;

struct Search<'a> {
    history: &'a History,
    identities: &'a Identities,
    time: Millis,
    /// The last revision that is known to have been written by then.
    known: Moment,
    /// When the revision after that was written.
    next: Option<Between>,
    damage: Option<anyhow::Error>,
}

#[derive(Clone, Copy)]
struct Between {
    earliest: Millis,
    latest: Millis,
}

/// None if the time is outside every window.
pub async fn find(history: &History, time: Millis, identities: &Identities) -> Result<Option<Moment>> {
    let spans = history.spans();
    let is_within = |span: &&Span| (span.from.time..span.to.time).contains(&time);
    let Some(&span) = spans.iter().rev().find(is_within) else {
        let has_just_ended = |span: &&Span| time.checked_sub(span.to.time).is_some_and(|since| since <= SLACK);
        return Ok(spans.iter().rev().find(has_just_ended).map(|span| span.to));
    };
    let snapshots = || history.snapshots.whole.iter().map(Moment::of);
    let before = snapshots().filter(|snapshot| snapshot.time <= time && snapshot.revision <= span.to.revision).max();
    let known = before.unwrap_or(span.from);
    let after = snapshots().find(|snapshot| snapshot.time > time && snapshot.revision >= known.revision);
    let last = after.map_or(span.to.revision, |after| span.to.revision.min(after.revision.saturating_add(1)));
    let log = Log::list(history, known.revision, last).await?;
    let mut search = Search { history, identities, time, known, next: None, damage: None };
    search.run(log).await;
    search.answer().map(Some)
}

impl Search<'_> {
    async fn run(&mut self, mut log: Log) {
        // Names tell which segment ended last before the time. It is read, since a name alone proves nothing.
        for _ in 0..MOST_TRIES {
            let Some(segment) = log.take_last_by(self.time) else { break };
            if self.read(segment).await {
                break;
            }
        }
        // Where two agents shipped the next revision, one may know its time better than the other.
        while self.next.is_none_or(|next| next.earliest <= self.time)
            && let Some(segment) = log.take_covering(self.known.revision + 1)
        {
            self.read(segment).await;
        }
    }

    /// Whether the segment is sound.
    async fn read(&mut self, segment: Stored) -> bool {
        let path = segment.name.path(self.history.incarnation());
        let bytes = self.history.store.get(&path).await;
        let Err(error) = bytes.and_then(|bytes| self.learn(segment, &bytes)) else { return true };
        self.damage = Some(error.context(format!("the segment {} cannot be used", self.history.store.uri(&path))));
        false
    }

    fn learn(&mut self, segment: Stored, bytes: &[u8]) -> Result<()> {
        let mut changes = SegmentReader::open(segment.name, bytes, self.history.incarnation(), self.identities)?;
        let mut known = self.known;
        let mut next = self.next;
        while let Some(change) = changes.read()? {
            if change.revision() > known.revision && change.latest <= self.time {
                known = Moment { revision: change.revision(), time: change.latest };
                next = None;
            } else if change.revision() == known.revision + 1 {
                let next = next.get_or_insert(Between { earliest: 0, latest: Millis::MAX });
                next.earliest = next.earliest.max(change.earliest);
                next.latest = next.latest.min(change.latest);
            }
        }
        // Only now has the segment proved sound.
        self.known = known;
        self.next = next;
        Ok(())
    }

    fn answer(self) -> Result<Moment> {
        let Self { history, time, known, .. } = self;
        // A snapshot shows that the revision after its own had not been written yet.
        let snapshots = history.snapshots.whole.iter().filter(|snapshot| snapshot.revision == known.revision);
        let still_current = snapshots.map(|snapshot| snapshot.time).chain(self.next.map(|next| next.earliest)).max();
        if still_current.is_some_and(|until| until.saturating_add(SLACK) >= time) {
            return Ok(known);
        }
        let following = known.revision + 1;
        let why = match (self.damage, self.next) {
            (Some(damage), _) => format!("{damage:#}"),
            (None, Some(Between { earliest, latest })) => format!(
                "the agent was not following the log then, and revision {following} was written between {} and {}",
                words::timestamp(earliest),
                words::timestamp(latest)
            ),
            (None, None) => format!("the log does not say when revision {following} was written"),
        };
        bail!(
            "the archive cannot tell which revision was the last at {}: {why}. Revision {} had been written by {}: set \
             target.revision to that, or to a later one",
            words::timestamp(time),
            known.revision,
            words::timestamp(known.time)
        )
    }
}
