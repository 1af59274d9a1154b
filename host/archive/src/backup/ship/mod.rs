//! Shipping the change log. Three loops run side by side, and each retries for ever:
//!
//! - [`follow`] watches etcd and fills the [`outbox`], while [`readings`] asks the same member where it stands.
//! - [`upload`] empties the outbox into the store, in order.
//! - [`survey`] lists the archive, and works out whether a snapshot is needed.
//!
//! They share a [`state`], which is also what the operator is told. All that outlives a run is in the archive.

mod cutter;
mod follow;
mod leases;
mod outbox;
mod readings;
mod receiver;
mod state;
mod survey;
mod timeline;
mod upload;

use crate::store::Store;
use crate::{Mounts, format};
use anyhow::{Context, Result};
use outbox::Outbox;
use parking_lot::Mutex;
use quorate_api::agent::{Etcd, Origin, SHIPPER_PORT};
use quorate_api::location::Location;
use state::State;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::{sync::Arc, time::Duration};
use tokio::net::TcpListener;
use tokio::time::{Instant, sleep, timeout_at};

const RETRY_DELAY: Duration = Duration::from_secs(1);
/// How often a wait for another loop looks at the state.
const POLL_PERIOD: Duration = Duration::from_millis(50);
/// Both count from the moment that it is told to stop.
const LONGEST_CATCH_UP: Duration = Duration::from_secs(3);
const LONGEST_STOP: Duration = Duration::from_secs(5);

/// What the loops share.
struct Shipper<'a> {
    etcd: Etcd,
    origin: Origin,
    destination: &'a Location,
    mounts: &'a Mounts,
    state: Arc<Mutex<State>>,
    outbox: Outbox,
}

/// Says how it is doing at the address in the variable POD_IP, or else on loopback.
pub async fn ship(
    etcd: Etcd,
    origin: Origin,
    destination: &Location,
    interval_seconds: u64,
    mounts: &Mounts,
    stop: impl Future<Output = ()>,
) -> Result<()> {
    let ip = match std::env::var("POD_IP") {
        Ok(text) => text.parse().with_context(|| format!("POD_IP is `{text}`, which is not an IP address"))?,
        Err(_) => IpAddr::from(Ipv4Addr::LOCALHOST),
    };
    ship_at(SocketAddr::new(ip, SHIPPER_PORT), etcd, origin, destination, interval_seconds, mounts, stop).await
}

/// It fails only if it cannot listen at the address.
pub async fn ship_at(
    address: SocketAddr,
    etcd: Etcd,
    origin: Origin,
    destination: &Location,
    interval_seconds: u64,
    mounts: &Mounts,
    stop: impl Future<Output = ()>,
) -> Result<()> {
    let listener = TcpListener::bind(address).await.with_context(|| format!("listen at {address}"))?;
    let state = Arc::new(Mutex::new(State::new(origin.incarnation.clone().into(), format::now())));
    let shipper = Shipper { etcd, origin, destination, mounts, state: state.clone(), outbox: Outbox::default() };
    let report = move || std::future::ready(axum::Json(state.lock().report(format::now())));
    let server = axum::serve(listener, axum::Router::new().fallback(report)).into_future();
    let stopped = async {
        stop.await;
        shipper.finish().await;
    };
    tokio::select! {
        () = stopped => Ok(()),
        served = server => served.with_context(|| format!("serve at {address}")),
        never = follow::run(&shipper) => match never {},
        never = upload::run(&shipper, Duration::from_secs(interval_seconds.max(1))) => match never {},
        never = survey::run(&shipper) => match never {},
    }
}

impl Shipper<'_> {
    /// Stores what was written before now, as far as time allows. The next run takes up the rest.
    async fn finish(&self) {
        let told = Instant::now();
        let told_at = format::now();
        self.outbox.flush();
        let catch_up = async {
            let present = until(|| self.state.lock().timeline.revision_after(told_at)).await;
            let has_no_snapshot = || self.state.lock().position.is_none();
            until_true(|| has_no_snapshot() || self.outbox.received() >= Some(present)).await;
        };
        _ = timeout_at(told + LONGEST_CATCH_UP, catch_up).await;
        self.outbox.flush();
        let received = self.outbox.received();
        _ = timeout_at(told + LONGEST_STOP, until_true(|| self.state.lock().position >= received)).await;
    }

    /// The store that was kept, or else a new one. None is kept after a failure, as its Secret may have changed.
    fn store(&self, kept: Option<Store>) -> Result<Store> {
        kept.map_or_else(|| Store::open(self.destination, self.mounts), Ok)
    }
}

async fn until_true(holds: impl Fn() -> bool) {
    while !holds() {
        sleep(POLL_PERIOD).await;
    }
}

async fn until<T>(look: impl Fn() -> Option<T>) -> T {
    loop {
        if let Some(value) = look() {
            return value;
        }
        sleep(POLL_PERIOD).await;
    }
}
