//! Looking at an archive from outside the cluster.

use super::*;
use std::path::Path;

/// The files under a folder, in order, by their paths within it.
pub fn files(folder: impl AsRef<Path>) -> Vec<String> {
    let mut paths = Vec::new();
    for entry in folder.as_ref().read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if entry.path().is_dir() {
            paths.extend(files(entry.path()).iter().map(|path| format!("{name}/{path}")));
        } else {
            paths.push(name);
        }
    }
    paths.sort();
    paths
}

/// The output of `quorate backup list -o json`, which exits 1 for an archive that is empty.
#[track_caller]
pub fn listing(ran: Ran) -> Value {
    serde_json::from_str(&ran.out).unwrap_or_else(|_| panic!("there is no listing: {}{}", ran.out, ran.err))
}

#[track_caller]
pub fn listing_of_folder(folder: &str) -> Value {
    listing(try_run(&format!("quorate backup list --from {folder} -o json")))
}

/// An incarnation's entry in a listing, or null.
pub fn entry(listing: &Value, incarnation: &str) -> Value {
    let mut entries = items(&listing["incarnations"]).iter();
    entries.find(|entry| entry["incarnation"] == incarnation).cloned().unwrap_or_default()
}

/// Waits until the archive holds all that the cluster has now, and gives that revision.
#[track_caller]
pub fn caught_up(cluster: &Cluster, listing: impl Fn() -> Value) -> i64 {
    let incarnation = cluster.incarnation();
    let mut client = cluster.client();
    let answer = found("a read succeeds", || client.call(async |client| client.get("key", None).await).ok());
    let revision = answer.header().unwrap().revision();
    until(&format!("revision {revision} is in the archive"), || {
        let entry = entry(&listing(), &incarnation);
        items(&entry["windows"]).iter().any(|window| window["to"]["revision"].as_i64() >= Some(revision))
    });
    revision
}
