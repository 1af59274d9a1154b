//! A shipper in this process, which is asked as the operator asks it. Dropping it is its death.

use super::{INCARNATION, Setup};
use crate::support::{found, loopback, origin};
use quorate_api::agent::SHIPPER_PORT;
use quorate_archive::backup;
use quorate_core::model::{NeedCause, Shipping, SnapshotNeed};
use std::net::SocketAddr;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::{net::TcpStream, sync::oneshot, task::JoinSet};

pub struct Agent {
    address: SocketAddr,
    stop: oneshot::Sender<()>,
    task: JoinSet<anyhow::Result<()>>,
}

/// None if nothing listens there.
pub async fn ask(address: SocketAddr) -> Option<Shipping> {
    let mut stream = TcpStream::connect(address).await.ok()?;
    stream.write_all(b"GET /any/path HTTP/1.0\r\n\r\n").await.unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).await.unwrap();
    Some(serde_json::from_str(answer.split_once("\r\n\r\n").unwrap().1).unwrap())
}

impl Agent {
    pub fn start(setup: &Setup) -> Self {
        Self::with_interval(setup, 1)
    }

    pub fn with_interval(setup: &Setup, seconds: u64) -> Self {
        let address = SocketAddr::new(loopback().parse().unwrap(), SHIPPER_PORT);
        let etcd = setup.etcd.clone();
        let destination = setup.destination.clone();
        let mounts = setup.pod.mounts.clone();
        let (stop, stopped) = oneshot::channel();
        let mut task = JoinSet::new();
        task.spawn(async move {
            let stopped = async { _ = stopped.await };
            backup::ship_at(address, etcd, origin(INCARNATION), &destination, seconds, &mounts, stopped).await
        });
        Self { address, stop, task }
    }

    /// The first report that passes.
    pub async fn reports(&self, what: &str, passes: impl Fn(&Shipping) -> bool) -> Shipping {
        found(what, async || ask(self.address).await.filter(&passes)).await
    }

    /// A new shipper lists the log before the snapshots, and has no window in between.
    pub async fn has_shipped(&self, revision: u64) -> Shipping {
        let has_it = |report: &Shipping| report.shipped >= Some(revision) && report.window.is_some();
        self.reports(&format!("revision {revision} is shipped"), has_it).await
    }

    pub async fn has_problem(&self, words: &str) -> Shipping {
        let has_words = |report: &Shipping| report.problem.as_ref().is_some_and(|problem| problem.contains(words));
        self.reports(&format!("its problem has `{words}`"), has_words).await
    }

    pub async fn needs(&self, cause: NeedCause) -> SnapshotNeed {
        let has_cause = |report: &Shipping| report.needs_snapshot.is_some_and(|need| need.cause == cause);
        self.reports(&format!("it needs a snapshot for {cause:?}"), has_cause).await.needs_snapshot.unwrap()
    }

    pub async fn is_content(&self) -> Shipping {
        let is_content = |report: &Shipping| report.needs_snapshot.is_none() && report.problem.is_none();
        self.reports("it has no need and no problem", |report| report.shipped.is_some() && is_content(report)).await
    }

    pub async fn stop(mut self) {
        self.stop.send(()).unwrap();
        self.task.join_next().await.unwrap().unwrap().unwrap();
    }

    pub async fn kill(mut self) {
        self.task.shutdown().await;
    }
}
