//! Telling a hold on purpose from a policy that is stuck: the first ends at some time, or once it is told something.
//!
//! The search only asks the policy. What it finds is then played as events, so the story shows it.

use super::watch::{Hold, Purpose, says_no};
use super::{Check, Key};
use crate::Simulation;
use crate::told::{EVERY_MEMBER, NOW, Place, Told};
use quorate_core::Timestamp;
use quorate_core::guard::Guard;
use quorate_core::model::{Hook, Input, MemberView, View};
use quorate_core::policy::{Consultation, Policy};
use quorate_core::text::rfc3339;
use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

const MINUTE: u64 = 60;
const HOUR: u64 = 60 * MINUTE;
const DAY: u64 = 24 * HOUR;
/// Seconds for which a hold is left to end by itself.
const GRACE: u64 = 10;
/// The steps in which time is searched, and how far, quickest first.
const QUICK_SCAN: &[(u64, u64)] = &[(HOUR, 8 * DAY)];
const LONG_SCANS: &[(u64, u64)] = &[(10 * MINUTE, 8 * DAY), (HOUR, 32 * DAY)];
const THOROUGH_SCANS: &[(u64, u64)] = &[(HOUR, 370 * DAY), (MINUTE, 8 * DAY)];
/// How many different refusals a search goes on from. A policy may have several conditions, and name one at a time.
const MOST_STATES: usize = 8;
/// How many holds are ended in one history. After a gate's, the gate is lifted.
const MOST_RELEASES: u32 = 100;
const MOST_RELEASES_OF_A_GATE: u32 = 4;

/// What has been done about holds while one cluster converges.
#[derive(Default)]
pub struct Releases {
    made: u32,
    /// The reasons for which no end was found.
    endless: BTreeSet<String>,
}

/// Some events that have been supposed, and the question as it would then be.
#[derive(Clone)]
struct State {
    events: Vec<String>,
    told: Told,
    now: Timestamp,
}

struct Search<'a> {
    policy: &'a dyn Policy,
    input: &'a Input,
    keys: &'a [Key],
}

impl Simulation {
    /// As a patient user would: waits for the window, takes the backup, gives the approval or ends the freeze.
    pub(crate) fn end_hold(&mut self, releases: &mut Releases) {
        let watched = self.watch(|watch| Some((watch.hold.clone()?, watch.check.clone(), watch.purpose)));
        let Some((hold, check, purpose)) = watched else { return };
        let now = self.world().now;
        let is_stale = hold.input.view.now + 1 < now;
        if now < hold.since + GRACE || releases.endless.contains(&hold.decision.reason) {
            return;
        }
        if is_stale {
            // The operator has backed off, and the search needs its present question.
            self.world_mut().change();
            return;
        }
        let is_gate = hold.hook == Hook::Gate;
        let most = if is_gate { MOST_RELEASES_OF_A_GATE } else { MOST_RELEASES };
        let told = self.operator().told.clone();
        let events = if releases.made < most { find_end(&check, &hold, &told, purpose) } else { None };
        match events {
            Some(events) => {
                releases.made += 1;
                self.operator().note(format!("(to end the hold: {})", summary(&events)));
                for event in events {
                    self.play(&event);
                }
            }
            None if is_gate => self.lift_gate(releases.made < most),
            None => {
                releases.endless.insert(hold.decision.reason);
                if let Some(watch) = &mut self.operator().watch {
                    watch.has_found_no_end = true;
                }
            }
        }
    }

    fn lift_gate(&mut self, has_no_end: bool) {
        let mut operator = self.operator();
        operator.setup.planner.gates.clear();
        operator.note("(the gate is lifted)".into());
        if let Some(watch) = &mut operator.watch {
            watch.findings.lifted += u64::from(has_no_end);
        }
        self.world_mut().change();
    }

    /// What to add when a cluster has not converged, if a candidate is why.
    pub(crate) fn explain_endless_hold(&self) -> Option<String> {
        let mut operator = self.operator();
        let told = operator.told.clone();
        let watch = operator.watch.as_mut()?;
        let hold = watch.hold.clone()?;
        let input = told.apply(&hold.input);
        let asked =
            Consultation::new(hold.hook, watch.check.candidates.get(&hold.hook)?.as_ref(), &input, Guard::default());
        let builtin = watch.check.builtin(hold.hook)?.decide(&input).decision.ok()?;
        let advice = if watch.has_found_no_end {
            "Nothing that was tried ends that. If it waits for a label, an annotation or a fact, name the value, as in \
             --annotation KEY=VALUE"
        } else {
            "If it holds on purpose, end the hold first, or write `recover` for `settle`"
        };
        for line in watch.blame(&asked, input.clone()) {
            operator.note(line);
        }
        let instead = input.describe(&builtin.action);
        Some(format!(
            "The {} policy says \"{}\" where the built-in one would {instead}. {advice}",
            hold.hook, hold.decision.reason
        ))
    }
}

/// The events after which the policy no longer says no.
fn find_end(check: &Check, hold: &Hold, told: &Told, purpose: Purpose) -> Option<Vec<String>> {
    let search = Search { policy: check.candidates.get(&hold.hook)?.as_ref(), input: &hold.input, keys: &check.keys };
    let present = State { events: Vec::new(), told: told.clone(), now: hold.input.view.now };
    let announced = hold.decision.until.filter(|until| *until > present.now).map(|until| present.at(until));
    let quick_end = announced.filter(|state| search.refusal(state).is_none());
    let quick_end = quick_end.or_else(|| search.breadth_first(&present, QUICK_SCAN));
    // Only a chooser fails for a hold with no end.
    let looks_harder = purpose == Purpose::Judge && hold.hook != Hook::Gate;
    if quick_end.is_some() || !looks_harder {
        return quick_end.map(|end| end.events);
    }
    let end = search.breadth_first(&present, LONG_SCANS);
    let end = end.or_else(|| search.scan(&present, THOROUGH_SCANS, &mut |_, _| ()));
    let end = end.or_else(|| search.scan(&present.after(&search.all_consent()), LONG_SCANS, &mut |_, _| ()));
    end.map(|end| end.events)
}

fn summary(events: &[String]) -> String {
    const MOST_TOLD: usize = 3;
    match events.len() {
        ..=MOST_TOLD => events.join(", "),
        count => format!("{}, and {} more", events[..MOST_TOLD].join(", "), count - MOST_TOLD),
    }
}

impl State {
    fn at(&self, time: Timestamp) -> Self {
        let mut state = self.clone();
        state.events.push(format!("skip to {}", rfc3339(time)));
        state.now = time;
        state
    }

    fn after(&self, events: &[String]) -> Self {
        let mut state = self.clone();
        for event in events {
            state.told.change(event);
            state.events.push(event.clone());
        }
        state
    }
}

impl Search<'_> {
    /// The reason for which it says no. A failure counts as an end, so that the history runs into it.
    fn refusal(&self, state: &State) -> Option<String> {
        self.refusal_at(&state.told, state.now)
    }

    fn refusal_at(&self, told: &Told, now: Timestamp) -> Option<String> {
        let mut input = self.input.clone();
        let view: &mut View = Arc::make_mut(&mut input.view);
        if now >= view.now + HOUR {
            view.cluster.disruptions_left = view.cluster.disruptions_left.max(1);
        }
        view.now = now;
        let decision = self.policy.decide(&told.apply(&input)).decision.ok()?;
        says_no(&decision.action).then_some(decision.reason)
    }

    fn breadth_first(&self, present: &State, scans: &[(u64, u64)]) -> Option<State> {
        let mut reasons = BTreeSet::from_iter(self.refusal(present));
        let mut queue = VecDeque::from([present.clone()]);
        for _ in 0..MOST_STATES {
            let state = queue.pop_front()?;
            for choices in self.things_to_tell() {
                let mut has_led_on = false;
                for events in choices {
                    let next = state.after(&events);
                    let Some(reason) = self.refusal(&next) else { return Some(next) };
                    // A reason may quote the value, and would then be new for each.
                    if !has_led_on && reasons.insert(reason) {
                        has_led_on = true;
                        queue.push_back(next);
                    }
                }
            }
            let mut has_led_on = false;
            let end = self.scan(&state, scans, &mut |time, reason| {
                if !has_led_on && reasons.insert(reason) {
                    has_led_on = true;
                    queue.push_back(state.at(time));
                }
            });
            if end.is_some() {
                return end;
            }
        }
        None
    }

    /// The first minute at which it no longer says no, of those that these scans meet.
    fn scan(&self, from: &State, scans: &[(u64, u64)], refused: &mut dyn FnMut(Timestamp, String)) -> Option<State> {
        for &(step, span) in scans {
            let mut last_no = from.now;
            for time in ((from.now + 1).next_multiple_of(step)..from.now + span).step_by(step as usize) {
                match self.refusal_at(&from.told, time) {
                    Some(reason) => refused(time, reason),
                    None => return Some(from.at(self.first_yes(&from.told, last_no, time))),
                }
                last_no = time;
            }
        }
        None
    }

    fn first_yes(&self, told: &Told, mut no: Timestamp, mut yes: Timestamp) -> Timestamp {
        while yes - no > 1 {
            let middle = no.midpoint(yes);
            if self.refusal_at(told, middle).is_some() { no = middle } else { yes = middle }
        }
        yes
    }

    /// For each thing that a person could change, the ways to change it.
    fn things_to_tell(&self) -> Vec<Vec<Vec<String>>> {
        let mut things = Vec::new();
        for key in self.keys {
            let tell = |value: Option<&str>| vec![key.place.event(EVERY_MEMBER, &key.name, value)];
            let values = key.consenting_values(self.input);
            things.push([tell(None)].into_iter().chain(values.iter().map(|value| tell(Some(value)))).collect());
        }
        things.push(vec![fresh_backup()]);
        things.push(vec![self.sound_nodes()]);
        things.push(vec![vec![Place::Fact.event("", "zones", Some("a,b,c"))]]);
        things.push(vec![self.all_consent()]);
        things
    }

    /// Ready, in use, and with fast disks.
    fn sound_nodes(&self) -> Vec<String> {
        let fast = Some("1000");
        let facts = [
            ("node.ready", Some("true")),
            ("node.cordoned", None),
            ("node.taints", None),
            ("latency.fsync", fast),
            ("latency.commit", fast),
            ("latency.peer", fast),
        ];
        let of_member = |member: &MemberView| {
            facts.map(|(key, value)| Place::Fact.event("", &format!("member.{}.{key}", member.name), value))
        };
        self.input.view.members.iter().flat_map(of_member).collect()
    }

    /// For a policy that gives one reason for all of its conditions.
    fn all_consent(&self) -> Vec<String> {
        let as_named = |key: &Key| key.place.event(EVERY_MEMBER, &key.name, key.values.first().map(String::as_str));
        self.keys.iter().map(as_named).chain(fresh_backup()).chain(self.sound_nodes()).collect()
    }
}

fn fresh_backup() -> Vec<String> {
    let facts = [
        ("backup.snapshot", "demo-backup"),
        ("backup.revision", "1"),
        ("backup.time", NOW),
        ("backup.window.from", "0"),
        ("backup.window.to", NOW),
    ];
    facts.map(|(key, value)| Place::Fact.event("", key, Some(value))).into()
}
