//! A queue for what all clusters share, such as connections to the API server.
//!
//! - Clusters that have formed go before new ones, so that a repair does not wait for a crowd of arrivals.
//! - New clusters still get one slot in every four that are given out.
//! - Within each class, namespaces take turns. Within a namespace, the first to come is served first.
//! - No namespace holds more than half of the slots, since a slow webhook could make it keep them for long.
//!
//! A future that waits for a slot can be dropped at any time, and no slot is lost.

use parking_lot::Mutex;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use tokio::sync::oneshot;

/// How many slots in a row may go to formed clusters while a new one waits.
const MOST_FORMED_IN_A_ROW: u32 = 3;

type Namespace = Arc<str>;

/// For whom work is done.
#[derive(Clone, Default)]
pub struct Requester {
    pub namespace: Namespace,
    pub class: Class,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Class {
    #[default]
    Formed,
    New,
}

tokio::task_local! {
    static REQUESTER: Requester;
}

/// Whenever `work` queues, it does so as this requester.
pub fn on_behalf_of<F: Future>(requester: Requester, work: F) -> impl Future<Output = F::Output> {
    REQUESTER.scope(requester, work)
}

/// Whether the present work is for a cluster that has yet to form.
pub fn is_for_new_cluster() -> bool {
    REQUESTER.try_with(|requester| requester.class == Class::New).unwrap_or(false)
}

pub struct FairQueue {
    slots: usize,
    state: Mutex<State>,
}

struct State {
    /// How many slots each namespace holds, if it holds any.
    held: BTreeMap<Namespace, usize>,
    formed: Line,
    new: Line,
    formed_in_a_row: u32,
}

/// The namespaces that wait, in the order of their turns, each with its waiters in the order that they came.
struct Line(VecDeque<(Namespace, VecDeque<Waiter>)>);

type Waiter = oneshot::Sender<Slot>;

/// Dropping it lets the next one in.
pub struct Slot {
    queue: &'static FairQueue,
    namespace: Namespace,
}

impl FairQueue {
    pub const fn new(slots: usize) -> Self {
        let state = State { held: BTreeMap::new(), formed: Line::new(), new: Line::new(), formed_in_a_row: 0 };
        Self { slots, state: Mutex::new(state) }
    }

    /// Waits for a slot. Work that is for no cluster, such as loading a policy, counts as a namespace of its own.
    pub async fn acquire(&'static self) -> Slot {
        let Requester { namespace, class } = REQUESTER.try_with(Requester::clone).unwrap_or_default();
        let (waiter, slot) = oneshot::channel();
        match class {
            Class::Formed => self.state.lock().formed.join(namespace, waiter),
            Class::New => self.state.lock().new.join(namespace, waiter),
        }
        self.admit();
        slot.await.expect("a waiter leaves the line only with a slot, or once it is cancelled")
    }

    fn admit(&'static self) {
        let next = self.state.lock().take_next(self.slots);
        if let Some((namespace, waiter)) = next {
            // If the waiter has just been cancelled, this drops the slot. That takes the lock, which must be free.
            let _ = waiter.send(Slot { queue: self, namespace });
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.queue.state.lock().give_back(&self.namespace);
        self.queue.admit();
    }
}

impl State {
    /// Chooses who gets a slot, if one is free, and counts it as held.
    fn take_next(&mut self, slots: usize) -> Option<(Namespace, Waiter)> {
        if self.held.values().sum::<usize>() >= slots {
            return None;
        }
        let has_room = |namespace: &str| self.held.get(namespace).is_none_or(|held| *held < slots.div_ceil(2));
        let new_is_due = self.formed_in_a_row >= MOST_FORMED_IN_A_ROW;
        let order = if new_is_due { [Class::New, Class::Formed] } else { [Class::Formed, Class::New] };
        for class in order {
            let (line, formed_in_a_row) = match class {
                Class::Formed => (&mut self.formed, self.formed_in_a_row.saturating_add(1)),
                Class::New => (&mut self.new, 0),
            };
            if let Some((namespace, waiter)) = line.take_next(has_room) {
                self.formed_in_a_row = formed_in_a_row;
                *self.held.entry(namespace.clone()).or_default() += 1;
                return Some((namespace, waiter));
            }
        }
        None
    }

    fn give_back(&mut self, namespace: &str) {
        let Some(held) = self.held.get_mut(namespace) else { return };
        *held -= 1;
        if *held == 0 {
            self.held.remove(namespace);
        }
    }
}

impl Line {
    const fn new() -> Self {
        Self(VecDeque::new())
    }

    fn join(&mut self, namespace: Namespace, waiter: Waiter) {
        match self.0.iter_mut().find(|(waiting, _)| *waiting == namespace) {
            Some((_, waiters)) => waiters.push_back(waiter),
            None => self.0.push_back((namespace, [waiter].into())),
        }
    }

    /// The first waiter of the first namespace that has room. That namespace goes to the back.
    fn take_next(&mut self, has_room: impl Fn(&str) -> bool) -> Option<(Namespace, Waiter)> {
        loop {
            let position = self.0.iter().position(|(namespace, _)| has_room(namespace))?;
            let (namespace, mut waiters) = self.0.remove(position)?;
            let waiter = waiters.pop_front()?;
            if !waiters.is_empty() {
                self.0.push_back((namespace.clone(), waiters));
            }
            let was_cancelled = waiter.is_closed();
            if !was_cancelled {
                return Some((namespace, waiter));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Class::{Formed, New};
    use super::*;
    use futures::FutureExt;
    use futures::future::{BoxFuture, MaybeDone, maybe_done};
    use std::pin::Pin;

    struct Request(MaybeDone<BoxFuture<'static, Slot>>);

    impl Request {
        fn new(queue: &'static FairQueue, namespace: &str, class: Class) -> Self {
            let requester = Requester { namespace: namespace.into(), class };
            let mut request = Self(maybe_done(on_behalf_of(requester, queue.acquire()).boxed()));
            request.has_slot();
            request
        }

        fn has_slot(&mut self) -> bool {
            Pin::new(&mut self.0).now_or_never().is_some()
        }
    }

    fn queue(slots: usize) -> &'static FairQueue {
        Box::leak(Box::new(FairQueue::new(slots)))
    }

    /// The order in which these get the only slot, as their positions in the list.
    fn served(requesters: &[(&str, Class)]) -> Vec<usize> {
        let queue = queue(1);
        let holder = Request::new(queue, "holder", New);
        let requests = requesters.iter().map(|(namespace, class)| Request::new(queue, namespace, *class));
        let mut waiting: Vec<_> = requests.enumerate().collect();
        drop(holder);
        let mut order = Vec::new();
        while let Some(next) = waiting.iter_mut().position(|(_, request)| request.has_slot()) {
            order.push(waiting.remove(next).0);
        }
        order
    }

    #[test]
    fn a_formed_cluster_goes_before_new_ones() {
        assert_eq!(served(&[("a", New), ("b", New), ("a", Formed)]), [2, 0, 1]);
    }

    #[test]
    fn namespaces_take_turns() {
        assert_eq!(served(&[("a", New), ("a", New), ("a", New), ("b", New), ("b", New)]), [0, 3, 1, 4, 2]);
    }

    #[test]
    fn new_clusters_get_every_fourth_slot() {
        let requesters = [[("a", New); 2].as_slice(), &[("b", Formed); 7]].concat();
        assert_eq!(served(&requesters), [2, 3, 4, 0, 5, 6, 7, 1, 8]);
    }

    #[test]
    fn a_namespace_that_keeps_its_slots_leaves_half_to_the_others() {
        let queue = queue(4);
        let mut requests = ["a", "a", "a", "b", "c", "d"].map(|namespace| Request::new(queue, namespace, Formed));
        assert_eq!(requests.each_mut().map(Request::has_slot), [true, true, false, true, true, false]);
    }

    #[test]
    fn cancelling_loses_no_slot_and_leaves_nothing_behind() {
        let queue = queue(1);
        let [holder, cancelled_early, cancelled_late, mut last] =
            ["a", "b", "c", "d"].map(|namespace| Request::new(queue, namespace, Formed));
        drop(cancelled_early);
        drop(holder);
        assert!(!last.has_slot());
        // It has been sent the slot, and has not looked.
        drop(cancelled_late);
        assert!(last.has_slot());
        drop(last);
        let state = queue.state.lock();
        assert!(state.held.is_empty() && state.formed.0.is_empty());
    }
}
