//! The segments between the watch and the store. It lets each side wait for the other.

use super::cutter::{Cutter, Piece};
use parking_lot::Mutex;
use tokio::sync::Notify;

/// With this much waiting, the watch is not read, and etcd keeps the rest.
const MOST_BYTES: usize = 16 << 20;

#[derive(Default)]
pub struct Outbox {
    /// None until it is known where to start.
    cutter: Mutex<Option<Cutter>>,
    filled: Notify,
    emptied: Notify,
}

impl Outbox {
    /// Does nothing if it has begun already.
    pub fn begin(&self, cutter: Cutter) {
        self.cutter.lock().get_or_insert(cutter);
    }

    /// None if it has not begun.
    pub fn with<T>(&self, change: impl FnOnce(&mut Cutter) -> T) -> Option<T> {
        let mut cutter = self.cutter.lock();
        let cutter = cutter.as_mut()?;
        let before = cutter.pieces.len();
        let result = change(cutter);
        if cutter.pieces.len() > before {
            self.filled.notify_one();
        }
        Some(result)
    }

    pub fn received(&self) -> Option<u64> {
        self.with(|cutter| cutter.received())
    }

    pub fn flush(&self) {
        self.with(Cutter::flush);
    }

    /// It stays in the outbox, and counts towards its size, until it is removed.
    pub async fn first(&self) -> Piece {
        loop {
            if let Some(piece) = self.with(|cutter| cutter.pieces.front().cloned()).flatten() {
                return piece;
            }
            self.filled.notified().await;
        }
    }

    pub fn remove_first(&self) {
        self.with(|cutter| cutter.pieces.pop_front());
        self.emptied.notify_one();
    }

    /// Waits until there is room for more.
    pub async fn room(&self) {
        while self.waiting_bytes() >= MOST_BYTES {
            self.emptied.notified().await;
        }
    }

    fn waiting_bytes(&self) -> usize {
        let size = |piece: &Piece| match piece {
            Piece::Segment(_, bytes) => bytes.len(),
            Piece::SkipTo(_) => 0,
        };
        self.with(|cutter| cutter.pieces.iter().map(size).sum()).unwrap_or(0)
    }
}
