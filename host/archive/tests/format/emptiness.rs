//! When an optional archive counts as empty.

use crate::model::Model;
use crate::shelf::{Shelf, latest, record_of};
use quorate_api::agent::Source;
use quorate_archive::restore;
use std::fs;

#[tokio::test]
async fn only_an_optional_archive_may_be_empty() {
    let shelf = Shelf::new();
    let mut restoration = shelf.asking(latest());
    assert_eq!(shelf.check(&restoration).await, Ok(None));
    for unrelated in ["README.md", "settings.json", "lost+found/1234.db", "notes/log/today.log"] {
        shelf.put(unrelated, b"{}");
    }
    assert_eq!(shelf.check(&restoration).await, Ok(None));
    assert_eq!(restore::prepare(&shelf.folder(), Some(&restoration), None, &shelf.mounts).await.unwrap(), None);
    let Source::Archive { optional, .. } = &mut restoration.source else { unreachable!() };
    *optional = false;
    shelf.refuses(&restoration, &["pvc://shelf/demo holds no backup"]).await;
}

#[tokio::test]
async fn any_trace_of_a_backup_is_not_nothing() {
    let traces: [fn(&Shelf, &Model); 6] = [
        |shelf, model| drop(shelf.segment(model, 2..=5)),
        |shelf, model| fs::remove_file(shelf.snapshot(model, 5)).unwrap(),
        |shelf, model| fs::remove_file(record_of(&shelf.snapshot(model, 5))).unwrap(),
        |shelf, _| drop(shelf.put("one/snapshots/torn.json", b"")),
        |shelf, _| drop(shelf.put("torn.db", b"")),
        |shelf, _| drop(shelf.put("by-hand.db.zst", b"")),
    ];
    for (place, trace) in traces.iter().enumerate() {
        let shelf = Shelf::new();
        trace(&shelf, &Model::steady(5));
        shelf.refuses(&shelf.asking(latest()), &[if place < 4 { "no snapshot" } else { "cannot be read" }]).await;
    }
}

#[tokio::test]
async fn a_store_that_cannot_be_read_is_not_empty() {
    let shelf = Shelf::new();
    fs::remove_dir(&shelf.mounts.store).unwrap();
    shelf.refuses(&shelf.asking(latest()), &[]).await;
}

#[tokio::test]
async fn a_folder_above_or_within_an_archive_is_refused_with_a_hint() {
    let mut shelf = Shelf::new();
    let model = Model::steady(9);
    shelf.location = shelf.location.at("teams/shop/demo");
    shelf.snapshot(&model, 5);
    shelf.segment(&model, 6..=9);
    shelf.location = shelf.location.at("released/demo");
    shelf.put("old.db", &model.file(5));
    for (path, hint) in [
        ("teams", "has archives in its subfolders: name the archive itself, such as pvc://shelf/teams/shop/demo"),
        (
            "teams/shop/demo/one",
            "is the folder of one incarnation: name the archive itself, such as pvc://shelf/teams/shop/demo",
        ),
        ("teams/shop/demo/one/log", "is not an archive but a part of one"),
        ("", "has archives in its subfolders, with files such as pvc://shelf/released/demo/old.db"),
    ] {
        shelf.location = shelf.location.at(path);
        shelf.refuses(&shelf.asking(latest()), &[hint]).await;
        assert!(restore::list(&shelf.location, &shelf.mounts).await.unwrap().problems[0].contains(hint));
    }
}
