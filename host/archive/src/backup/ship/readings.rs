//! Asking the watched member for what its watch cannot say: the present revision, and whether users have changed.

use super::Shipper;
use super::state::{Users, Work};
use crate::connect::logged_in;
use crate::format;
use anyhow::{Context, Result};
use quorate_etcd::{AuthStatus, Connection, ErrorKind};
use std::{convert::Infallible, time::Duration};
use tokio::time::sleep;

const REVISION_PERIOD: Duration = Duration::from_secs(1);
/// Longer, since each question is a raft entry that every member writes to disk.
const USERS_PERIOD: Duration = Duration::from_secs(5);
/// One slow answer from a busy member is no reason to start a watch again.
const MOST_FAILURES_IN_A_ROW: u32 = 3;

/// Goes on until the member is of no use. To its watch, a member that is cut off just looks idle.
pub async fn read_revisions(shipper: &Shipper<'_>, connection: &Connection) -> anyhow::Error {
    let mut failures = 0;
    loop {
        sleep(REVISION_PERIOD).await;
        let Err(error) = read_revision(shipper, connection).await else {
            failures = 0;
            continue;
        };
        // The mounted password lags a rotation. The watch needs no new login, and could not be had again without one.
        let is_refusal = error.downcast_ref::<quorate_etcd::Error>().is_some_and(|error| {
            matches!(error.kind(), ErrorKind::NeedsLogin | ErrorKind::WrongPassword | ErrorKind::NoPassword)
        });
        failures = if is_refusal { 0 } else { failures + 1 };
        if failures == MOST_FAILURES_IN_A_ROW {
            return error;
        }
        shipper.state.lock().failed(Work::Reading, &error);
    }
}

pub async fn read_revision(shipper: &Shipper<'_>, connection: &Connection) -> Result<u64> {
    let began = format::now();
    let revision = logged_in(connection, shipper.mounts, || connection.present_revision()).await;
    let revision = revision.context("read etcd's revision")?;
    let mut state = shipper.state.lock();
    state.timeline.add(revision, began, format::now());
    state.works(Work::Reading);
    Ok(revision)
}

pub async fn keep_asking_about_users(shipper: &Shipper<'_>, connection: &Connection) -> Infallible {
    loop {
        sleep(USERS_PERIOD).await;
        if let Err(error) = ask_about_users(shipper, connection).await {
            shipper.state.lock().failed(Work::AskingAboutUsers, &error);
        }
    }
}

pub async fn ask_about_users(shipper: &Shipper<'_>, connection: &Connection) -> Result<AuthStatus> {
    let asked = format::now();
    let status = logged_in(connection, shipper.mounts, || connection.auth_status()).await;
    let status = status.context("ask etcd about authentication")?;
    shipper.outbox.with(|cutter| cutter.description.authentication = status.enabled);
    let mut state = shipper.state.lock();
    state.users = Some(Users { status, asked });
    state.works(Work::AskingAboutUsers);
    Ok(status)
}
