//! Each kind of damage to an incarnation's files.

use crate::model::{Model, START};
use crate::shelf::{Shelf, edit, edit_record, latest, record_of, revision, spoil, stored_at, time};
use std::fs;
use std::path::{Path, PathBuf};

type Damage = fn(&Path);

/// A snapshot at 5, and segments from 6 to 10, 11 to 15 and 16 to 20.
fn logged() -> (Shelf, Model, [PathBuf; 3]) {
    let shelf = Shelf::new();
    let model = Model::steady(30);
    shelf.snapshot(&model, 5);
    let segments = [6..=10, 11..=15, 16..=20].map(|revisions| shelf.segment(&model, revisions));
    (shelf, model, segments)
}

#[tokio::test]
async fn the_latest_is_refused_beyond_a_missing_segment() {
    let (shelf, model, [_, middle, _]) = logged();
    fs::remove_file(middle).unwrap();
    shelf
        .refuses(&shelf.asking(latest()), &["goes on to revision 20, but lacks revision 11", "target.revision to 10"])
        .await;
    shelf.restores(&shelf.asking(revision(10)), &model, 10).await;
}

#[tokio::test]
async fn a_damaged_segment_is_refused_unless_others_hold_its_revisions() {
    let (shelf, model, [_, middle, _]) = logged();
    edit(&middle, |bytes| bytes.truncate(bytes.len() - 1));
    shelf.refuses_on_reading(&shelf.asking(latest()), &["cut short or altered", "target.revision to 10"]).await;
    shelf.refuses(&shelf.asking(time(125_000)), &["cut short or altered", "Revision 10 had"]).await;
    shelf.segment(&model, 9..=12);
    shelf.refuses_on_reading(&shelf.asking(latest()), &["cut short or altered", "target.revision to 12"]).await;
    shelf.segment(&model, 13..=17);
    shelf.restores(&shelf.asking(latest()), &model, 20).await;
    shelf.restores(&shelf.asking(time(125_000)), &model, 12).await;
}

#[tokio::test]
async fn a_segment_is_not_taken_at_the_word_of_its_name() {
    let (shelf, _, [_, _, last]) = logged();
    let renamed = |from: &str, to: &str| PathBuf::from(last.to_str().unwrap().replace(from, to));
    let longer = renamed("00020-", "00021-");
    fs::rename(&last, &longer).unwrap();
    shelf.refuses_on_reading(&shelf.asking(latest()), &["other revisions than its name says"]).await;
    let earlier = renamed(&(START + 200_000).to_string(), &(START + 170_000).to_string());
    fs::rename(&longer, earlier).unwrap();
    shelf.refuses_on_reading(&shelf.asking(time(171_000)), &["another time than its name says"]).await;
}

#[tokio::test]
async fn another_incarnations_segment_is_not_applied() {
    let (mut shelf, model, [_, middle, _]) = logged();
    shelf.switch_to("two", "shop/demo", &[]);
    let foreign = shelf.segment(&model, 11..=15);
    fs::remove_file(&middle).unwrap();
    fs::rename(&foreign, middle.with_file_name(foreign.file_name().unwrap())).unwrap();
    shelf.refuses_on_reading(&shelf.asking(latest()), &["belongs to the incarnation two"]).await;
}

#[tokio::test]
async fn an_earlier_snapshot_stands_in_for_a_damaged_one() {
    let damages: [Damage; 4] = [
        |file| spoil(file),
        |file| edit(file, |bytes| bytes.truncate(4096)),
        |file| fs::remove_file(file).unwrap(),
        |file| fs::write(file, Model::default().continued(17, START).file(16)).unwrap(),
    ];
    for damage in damages {
        let (shelf, model, _) = logged();
        damage(&shelf.snapshot(&model, 17));
        assert_eq!(shelf.restores(&shelf.asking(latest()), &model, 20).await.applied, 15);
    }
}

#[tokio::test]
async fn one_with_other_users_does_not_stand_in() {
    let (shelf, model, _) = logged();
    let later = shelf.snapshot(&model, 17);
    edit_record(&later, "authRevision", 9);
    spoil(&later);
    shelf.refuses_on_reading(&shelf.asking(latest()), &["is corrupt", "other users and roles"]).await;
    fs::remove_file(&later).unwrap();
    shelf.refuses(&shelf.asking(latest()), &["is missing", "other users and roles"]).await;
    fs::remove_file(record_of(&later)).unwrap();
    shelf.restores(&shelf.asking(latest()), &model, 20).await;
}

#[tokio::test]
async fn a_damaged_snapshot_that_no_log_leads_to_is_refused_with_what_is_left() {
    let (shelf, model, _) = logged();
    spoil(&shelf.snapshot(&model, 30));
    shelf.refuses_on_reading(&shelf.asking(latest()), &["is corrupt", "within these: 5 (", "to 20 ("]).await;
}

#[tokio::test]
async fn any_sign_of_a_later_snapshot_stops_the_latest() {
    let damages: [(Damage, &str); 4] = [
        (|file| fs::remove_file(file).unwrap(), "of revision 30, is missing"),
        (|file| fs::remove_file(record_of(file)).unwrap(), "is of revision 30, and has no record"),
        (|file| fs::write(record_of(file), "{").unwrap(), "is of revision 30, and cannot be read"),
        (|file| edit_record(file, "format", 2), "upgrade Quorate"),
    ];
    for (damage, words) in damages {
        let (shelf, model, _) = logged();
        damage(&shelf.snapshot(&model, 30));
        shelf.refuses(&shelf.asking(latest()), &[words, "target.revision to 20"]).await;
    }
}

#[tokio::test]
async fn an_unreadable_record_counts_only_if_it_may_be_the_latest() {
    let (shelf, model, _) = logged();
    let record = shelf.put("one/snapshots/torn.json", b"{");
    shelf.refuses(&shelf.asking(latest()), &["torn.json may be of a later revision"]).await;
    stored_at(&record, START + 100_000);
    shelf.restores(&shelf.asking(latest()), &model, 20).await;
}

#[tokio::test]
async fn the_revision_to_go_on_from_is_the_files_own() {
    for recorded in [7, 13] {
        let (shelf, model, _) = logged();
        shelf.snapshot_of(&model.file(10), recorded, START + 100_000);
        assert_eq!(shelf.restores(&shelf.asking(latest()), &model, 20).await.applied, 10);
        shelf.restores(&shelf.asking(revision(8)), &model, 8).await;
    }
}

#[tokio::test]
async fn a_revision_that_compaction_has_taken_still_counts() {
    for mark in ["finishedCompactRev", "scheduledCompactRev"] {
        let shelf = Shelf::new();
        let mut model = Model::steady(3);
        model.commit(START + 40_000, vec![(b"key3".into(), None)]);
        let model = model.continued(6, START + 50_000);
        let mut buckets = model.buckets(2);
        let compacted = [&4u64.to_be_bytes()[..], b"_", &[0; 8]].concat();
        buckets.get_mut(&b"meta"[..]).unwrap().insert(mark.into(), compacted);
        shelf.snapshot_of(&crate::bolt::write(&buckets), 4, START + 40_000);
        shelf.segment(&model, 5..=6);
        assert_eq!(shelf.restores(&shelf.asking(latest()), &model, 6).await.applied, 2);
    }
}
