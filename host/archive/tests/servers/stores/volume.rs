//! A folder on a volume.

use super::child::{self, Job};
use super::{failure, keeps_files, names, open};
use crate::support::{Pod, contains, volume};
use quorate_archive::store::Store;
use std::fs::{self, Permissions};
use std::{os::unix::fs::PermissionsExt, path::Path};

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

#[tokio::test]
async fn a_volume_keeps_files() {
    let pod = Pod::new();
    keeps_files(&open(&volume(), &pod)).await;
    let left: Vec<_> =
        fs::read_dir(pod.mounts.store.join("demo/b")).unwrap().map(|file| file.unwrap().file_name()).collect();
    assert_eq!(left, ["large"]);
}

#[tokio::test]
async fn a_volume_that_is_not_mounted_is_not_empty() {
    let pod = Pod::new();
    let store = open(&volume(), &pod);
    fs::remove_dir(&pod.mounts.store).unwrap();
    let refusals = [
        failure(Store::open(&volume(), &pod.mounts)),
        failure(store.list_top().await),
        failure(names(&store, "log").await),
        failure(store.size("file").await),
        failure(store.put("file", "x".into()).await),
    ];
    for refusal in refusals {
        contains(&refusal, "pvc://shelf is not mounted");
    }
}

#[tokio::test]
async fn a_read_only_volume_is_listed_past_lost_and_found_but_an_unreadable_folder_is_an_error() {
    let pod = Pod::new();
    let top = &pod.mounts.store;
    for (folder, mode) in [("lost+found", 0), ("demo", 0), ("open", 0o555)] {
        fs::create_dir(top.join(folder)).unwrap();
        set_mode(&top.join(folder), mode);
    }
    set_mode(pod.root.path(), 0o755);
    set_mode(top, 0o555);
    let at_top = child::run(Job::ListTop, &volume().at(""), &pod, &[]).await;
    let within = child::run(Job::ListTop, &volume(), &pod, &[]).await;
    // So that they can be removed.
    for folder in ["", "lost+found", "demo"] {
        set_mode(&top.join(folder), 0o755);
    }
    assert_eq!(at_top.unwrap(), "demo open");
    contains(&within.unwrap_err(), "list pvc://shelf/demo: Permission denied");
}

#[tokio::test]
async fn no_path_leads_out_of_a_volume() {
    let pod = Pod::new();
    contains(&failure(open(&volume().at("../out"), &pod).put("file", "x".into()).await), "is not a path");
}
