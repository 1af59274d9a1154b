//! Which revision a target means. In `Model::steady`, revision N is written at N times ten seconds.

use crate::model::{Model, START};
use crate::shelf::{Shelf, latest, revision, spoil, time};
use quorate_api::backup::Target;
use quorate_archive::restore;

/// Windows from 5 to 20 and from 30 to 40, and a lone snapshot at 50.
fn with_a_gap() -> (Shelf, Model) {
    let shelf = Shelf::new();
    let model = Model::steady(50);
    for revision in [5, 30, 50] {
        shelf.snapshot(&model, revision);
    }
    for revisions in [6..=12, 13..=20, 25..=40] {
        shelf.segment(&model, revisions);
    }
    (shelf, model)
}

#[tokio::test]
async fn a_restore_starts_from_the_last_snapshot_before_its_target() {
    let (shelf, model) = with_a_gap();
    let restored = shelf.restores(&shelf.asking(revision(33)), &model, 33).await;
    assert_eq!(restored.snapshot, format!("pvc://shelf/demo/one/snapshots/at-30-{}.db", START + 300_000));
    assert_eq!((restored.applied, restored.time), (3, Some(START / 1000 + 330)));
    assert_eq!(restored.lineage, ["one".into()]);
    assert_eq!(shelf.restores(&shelf.asking(latest()), &model, 50).await.applied, 0);
}

#[tokio::test]
async fn a_target_outside_every_window_is_refused_with_the_windows() {
    let (shelf, _) = with_a_gap();
    let windows = "50 (2025-01-01T00:08:20Z); 30 (2025-01-01T00:05:00Z) to 40 (2025-01-01T00:06:40Z); 5 (";
    for target in [4, 21, 29, 41, 51].map(revision).into_iter().chain([49_999, 202_001, 299_000, 502_001].map(time)) {
        shelf.refuses(&shelf.asking(target), &["is not in the archive", windows]).await;
    }
}

#[tokio::test]
async fn a_time_gives_the_last_revision_written_by_then() {
    let (shelf, model) = with_a_gap();
    let cases = [
        (50_000, 5),
        (59_999, 5),
        (60_000, 6),
        (125_000, 12),
        (130_000, 13),
        (199_999, 19),
        (202_000, 20),
        (502_000, 50),
    ];
    for (at, expected) in cases {
        shelf.restores(&shelf.asking(time(at)), &model, expected).await;
    }
}

#[tokio::test]
async fn the_times_that_a_listing_prints_mean_the_edges_of_its_windows() {
    let shelf = Shelf::new();
    let model = Model::default().continued(20, START + 20_700);
    shelf.snapshot(&model, 5);
    shelf.segment(&model, 6..=10);
    shelf.snapshot(&model, 20);
    let listing = restore::list(&shelf.location, &shelf.mounts).await.unwrap();
    let points: Vec<_> = listing.incarnations[0].windows.iter().flat_map(|window| [&window.from, &window.to]).collect();
    assert_eq!(points.iter().map(|point| point.revision).collect::<Vec<_>>(), [5, 10, 20, 20]);
    for point in points {
        assert_eq!(point.time.subsec_nanosecond(), 0);
        let target = Target { time: Some(point.time.to_string()), ..latest() };
        shelf.restores(&shelf.asking(target), &model, point.revision).await;
    }
    // The last write, at 100.7 s, may be the very mistake that is to be undone.
    shelf.restores(&shelf.asking(time(100_000)), &model, 9).await;
}

/// The agent was down from revision 10 until it caught up with revision 15.
fn as_seen_after_an_outage(model: &Model) -> Model {
    let mut late = model.clone();
    for change in late.changes.iter_mut().filter(|change| (11..=15).contains(&change.revision())) {
        (change.earliest, change.latest) = (START + 101_000, START + 155_000);
    }
    late
}

#[tokio::test]
async fn a_time_at_which_the_agent_was_not_following_is_refused_unless_a_twin_was() {
    let shelf = Shelf::new();
    let model = Model::steady(20);
    shelf.snapshot(&model, 5);
    shelf.segment(&as_seen_after_an_outage(&model), 6..=20);
    let both_sides =
        ["revision 11 was written between 2025-01-01T00:01:41Z and 2025-01-01T00:02:35Z", "Revision 10 had"];
    shelf.refuses(&shelf.asking(time(103_001)), &both_sides).await;
    shelf.restores(&shelf.asking(time(103_000)), &model, 10).await;
    shelf.restores(&shelf.asking(time(155_000)), &model, 15).await;
    shelf.segment(&model, 9..=14);
    shelf.restores(&shelf.asking(time(125_000)), &model, 12).await;
}

#[tokio::test]
async fn two_snapshots_of_one_revision_vouch_for_the_time_between_them() {
    let shelf = Shelf::new();
    let model = Model::steady(5);
    let earlier = shelf.snapshot(&model, 5);
    shelf.snapshot_of(&model.file(5), 5, START + 900_000);
    let restored = shelf.restores(&shelf.asking(time(400_000)), &model, 5).await;
    assert!(
        restored.snapshot.ends_with(earlier.file_name().unwrap().to_str().unwrap()),
        "the later may have other users"
    );
}

#[tokio::test]
async fn finding_a_time_reads_only_the_segments_around_it() {
    let shelf = Shelf::new();
    let model = Model::steady(50);
    shelf.snapshot(&model, 5);
    for first in (6..50).step_by(5) {
        let segment = shelf.segment(&model, first..=first + 4);
        if first != 21 && first != 26 {
            spoil(&segment);
        }
    }
    assert_eq!(shelf.check(&shelf.asking(time(275_000))).await.unwrap().unwrap().revision, 27);
}

#[tokio::test]
async fn a_target_that_makes_no_sense_is_refused() {
    let (shelf, _) = with_a_gap();
    shelf.refuses(&shelf.asking(Target { time: Some("noon".into()), ..latest() }), &["`noon` is not a time"]).await;
    shelf.refuses(&shelf.asking(revision(0)), &["revisions begin at 1"]).await;
    shelf.refuses(&shelf.asking(Target { revision: Some(5), ..time(0) }), &["not both"]).await;
}

#[tokio::test]
async fn a_listing_has_snapshots_gaps_and_files_with_no_record() {
    let (mut shelf, model) = with_a_gap();
    shelf.put("old.db", &model.file(3));
    shelf.put("junk.db", b"junk");
    shelf.put("one/snapshots/broken.json", b"{");
    shelf.switch_to("two", "shop/demo", &["one"]);
    shelf.snapshot_of(&model.file(50), 50, START + 900_000);
    let listing = restore::list(&shelf.location, &shelf.mounts).await.unwrap();
    let described: Vec<_> = listing
        .incarnations
        .iter()
        .map(|one| (&*one.incarnation, one.parent.as_deref(), one.snapshots.len()))
        .collect();
    assert_eq!(described, [("one", None, 3), ("two", Some("one"), 1)]);
    let mut files: Vec<_> = listing.files.iter().map(|file| (&*file.uri, file.revision)).collect();
    files.sort();
    assert_eq!(files, [("pvc://shelf/demo/junk.db", None), ("pvc://shelf/demo/old.db", Some(3))]);
    assert!(listing.problems[0].starts_with("pvc://shelf/demo/one/snapshots/broken.json cannot be read"));
    assert_eq!(listing.problems[1..], ["the log of one has a gap: revisions 21 to 29 cannot be restored"]);
}
