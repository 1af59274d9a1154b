//! Uses a store from another process, which can have its own environment, user and peak of memory.

use super::stand_in::StandIn;
use crate::support::Pod;
use anyhow::{Result, ensure};
use quorate_api::location::Location;
use quorate_archive::{Mounts, store::Store};
use serde::{Deserialize, Serialize};
use std::{os::unix::fs::MetadataExt, path::PathBuf};

const ORDER: &str = "QUORATE_TEST_ORDER";
const REPORT: &str = "report: ";
const NOBODY: u32 = 65534;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Job {
    /// Writes a file, reads it and deletes it.
    RoundTrip,
    /// Gives the folders. A volume is read without root's rights.
    ListTop,
    /// Gives the growth of its peak of memory, in MiB.
    Upload { mebibytes: usize },
}

/// What it gives, or its error.
pub type Outcome = Result<String, String>;

/// The child has only these variables, and those that name metadata services. Any of the latter that is not given names
/// a stand-in, which must not be asked.
pub async fn run(job: Job, location: &Location, pod: &Pod, variables: &[(&str, &str)]) -> Outcome {
    let metadata = StandIn::answering(|_| axum::http::StatusCode::NOT_FOUND).await;
    // Another user may not be able to reach this program by its own path.
    let mut child = tokio::process::Command::new("/proc/self/exe");
    child.args(["--exact", "stores::child::carries_out_its_order", "--ignored", "--nocapture"]).kill_on_drop(true);
    child.env_clear().env(ORDER, serde_json::to_string(&(job, location, pod.root.path())).unwrap());
    for variable in ["AWS_EC2_METADATA_SERVICE_ENDPOINT", "AWS_ENDPOINT_URL_STS"] {
        child.env(variable, &metadata.url);
    }
    for variable in ["AZURE_POD_IDENTITY_AUTHORITY_HOST", "AZURE_AUTHORITY_HOST"] {
        child.env(variable, &metadata.url);
    }
    let is_root = pod.root.path().metadata().unwrap().uid() == 0;
    if location.pvc.is_some() && is_root {
        child.uid(NOBODY).gid(NOBODY);
    }
    let output = child.envs(variables.iter().copied()).output().await.unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success(), "{said}");
    assert_eq!(metadata.requests(), [""; 0], "a metadata service was asked");
    serde_json::from_str(said.split_once(REPORT).unwrap().1.lines().next().unwrap()).unwrap()
}

pub async fn round_trip(location: &Location, pod: &Pod, variables: &[(&str, &str)]) -> Result<(), String> {
    run(Job::RoundTrip, location, pod, variables).await.map(drop)
}

#[tokio::test]
#[ignore = "other tests run it, as their child process"]
async fn carries_out_its_order() {
    let order = std::env::var(ORDER).expect("only another test can run this");
    let (job, location, root): (Job, Location, PathBuf) = serde_json::from_str(&order).unwrap();
    let outcome: Outcome = work(job, &location, &Mounts::under(&root)).await.map_err(|error| format!("{error:#}"));
    println!("{REPORT}{}", serde_json::to_string(&outcome).unwrap());
}

async fn work(job: Job, location: &Location, mounts: &Mounts) -> Result<String> {
    let store = Store::open(location, mounts)?;
    match job {
        Job::RoundTrip => {
            store.put("file", "content".into()).await?;
            ensure!(store.get("file").await? == "content", "the file came back changed");
            store.delete("file").await?;
            Ok(String::new())
        }
        Job::ListTop => Ok(store.list_top().await?.0.join(" ")),
        Job::Upload { mebibytes } => {
            let piece = super::noise(1 << 20);
            let mut upload = store.upload("file").await?;
            let before = peak_mebibytes();
            for _ in 0..mebibytes {
                upload.write(&piece).await?;
            }
            upload.finish().await?;
            Ok((peak_mebibytes() - before).to_string())
        }
    }
}

fn peak_mebibytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let kibibytes = status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap();
    kibibytes.parse::<u64>().unwrap() >> 10
}
