//! Whose data is restored.

use crate::model::{Model, START};
use crate::shelf::{Shelf, incarnation, latest, revision, stored_at, time};
use quorate_api::backup::Target;

/// The incarnation `one`, with a window from 5 at 50 s to 20 at 200 s.
fn first() -> (Shelf, Model) {
    let shelf = Shelf::new();
    let model = Model::steady(20);
    shelf.snapshot(&model, 5);
    shelf.segment(&model, 6..=20);
    (shelf, model)
}

/// Another, with a window of 40 s from `bump` + 2.
fn add(shelf: &mut Shelf, incarnation: &str, cluster: &str, ancestors: &[&str], bump: u64, seconds: u64) -> Model {
    shelf.switch_to(incarnation, cluster, ancestors);
    let mut model = Model::default();
    model.bump = bump;
    let model = model.continued(bump + 6, START + 1000 * seconds);
    shelf.snapshot(&model, bump + 2);
    shelf.segment(&model, bump + 3..=bump + 6);
    model
}

#[tokio::test]
async fn a_successor_is_taken_for_its_ancestors_even_in_another_namespace() {
    for cluster in ["shop/demo", "rescue/demo"] {
        let (mut shelf, _) = first();
        add(&mut shelf, "two", "shop/demo", &["one"], 1000, 300);
        let third = add(&mut shelf, "three", cluster, &["two", "one"], 2000, 400);
        let restored = shelf.restores(&shelf.asking_as(latest(), Some("shop/demo"), None), &third, 2006).await;
        assert_eq!(restored.lineage, ["three".into(), "two".into(), "one".into()]);
    }
}

#[tokio::test]
async fn a_copy_does_not_take_the_place_of_its_original() {
    // One has another name, and the other began while the original still ran.
    for (cluster, seconds) in [("shop/clone", 300), ("staging/demo", 139)] {
        let (mut shelf, original) = first();
        let copy = add(&mut shelf, "two", cluster, &["one"], 1000, seconds);
        let both = ["one (shop/demo, revision 20 at 2025-01-01T00:03:20Z)", "two (", "set target.incarnation"];
        shelf.refuses(&shelf.asking_as(latest(), Some("else/where"), None), &both).await;
        shelf.restores(&shelf.asking_as(latest(), Some("shop/demo"), None), &original, 20).await;
        shelf.restores(&shelf.asking_as(latest(), Some(cluster), None), &copy, 1006).await;
    }
}

#[tokio::test]
async fn among_unrelated_incarnations_one_must_be_named_or_be_the_askers_own() {
    let (mut shelf, one) = first();
    let two = add(&mut shelf, "two", "shop/demo", &[], 0, 300);
    let asking = |target, own| shelf.asking_as(target, Some("shop/demo"), own);
    shelf.refuses(&asking(latest(), None), &["unrelated", "one (", "two ("]).await;
    shelf.refuses(&asking(latest(), Some("new")), &["unrelated"]).await;
    shelf.restores(&asking(latest(), Some("two")), &two, 6).await;
    shelf.restores(&asking(incarnation("one"), Some("two")), &one, 20).await;
    shelf.refuses(&asking(revision(15), Some("two")), &["revision 15 is not in the archive"]).await;
    shelf.refuses(&asking(incarnation("typo"), None), &["no incarnation typo", "one (", "two ("]).await;
}

#[tokio::test]
async fn a_revision_or_time_is_looked_for_along_the_ancestors() {
    let (mut shelf, one) = first();
    let two = add(&mut shelf, "two", "shop/demo", &["one"], 1000, 190);
    shelf.restores(&shelf.asking(revision(12)), &one, 12).await;
    shelf.restores(&shelf.asking(time(185_000)), &one, 18).await;
    shelf.restores(&shelf.asking(time(195_000)), &two, 1002).await;
    shelf.refuses(&shelf.asking(revision(500)), &["of two; 5 (", "of one"]).await;
    shelf.refuses(&shelf.asking(Target { revision: Some(12), ..incarnation("two") }), &["is not in the archive"]).await;
}

#[tokio::test]
async fn a_time_belongs_to_the_ancestor_that_ran_then_in_whatever_order_they_are_named() {
    let (mut shelf, _) = first();
    let two = add(&mut shelf, "two", "shop/demo", &["one"], 1000, 300);
    add(&mut shelf, "three", "shop/demo", &["one", "two"], 2000, 400);
    shelf.restores(&shelf.asking(time(315_000)), &two, 1003).await;
}

#[tokio::test]
async fn a_successor_with_only_a_log_is_not_passed_over() {
    let (mut shelf, one) = first();
    shelf.switch_to("two", "shop/demo", &["one"]);
    shelf.segment(&Model::steady(40), 35..=40);
    shelf.refuses(&shelf.asking(latest()), &["two has a log but no snapshot", "set target.incarnation to one"]).await;
    shelf.restores(&shelf.asking(incarnation("one")), &one, 20).await;
}

#[tokio::test]
async fn long_lists_are_cut_short() {
    let mut shelf = Shelf::new();
    let names: Vec<String> = (0..30).map(|number| format!("{number:032}")).collect();
    for (place, name) in names.iter().enumerate() {
        add(&mut shelf, name, "shop/demo", &[], 0, place as u64);
    }
    shelf.refuses(&shelf.asking(latest()), &[&names[29], "more"]).await;
    let last = add(&mut shelf, "last", "shop/demo", &names.iter().map(String::as_str).collect::<Vec<_>>(), 1000, 300);
    assert_eq!(shelf.restores(&shelf.asking(latest()), &last, 1006).await.lineage.len(), 8);
}

fn add_released(shelf: &Shelf, model: &Model, files: &[(&str, u64)]) {
    for (place, (name, revision)) in files.iter().enumerate() {
        stored_at(&shelf.put(name, &model.file(*revision)), START + 1000 * place as u64);
    }
}

const MONDAY: &str = "my-db-20250106-000000-0a1b2c3d.db";
const TUESDAY: &str = "my-db-20250107-000000-4e5f6a7b.db";

#[tokio::test]
async fn the_newest_file_of_release_0_1_is_restored_if_nothing_speaks_against_it() {
    let shelf = Shelf::new();
    let model = Model::steady(20);
    add_released(&shelf, &model, &[(MONDAY, 5), ("by-hand-11223344.db", 7), (TUESDAY, 9)]);
    assert_eq!(shelf.restores(&shelf.asking(latest()), &model, 9).await.lineage, []);
    shelf.restores(&shelf.asking(revision(7)), &model, 7).await;
    for target in [revision(8), time(0), incarnation("one")] {
        shelf.refuses(&shelf.asking(target), &["name the file in source.s3 or source.pvc"]).await;
    }
}

#[tokio::test]
async fn files_of_release_0_1_that_disagree_must_be_named() {
    let model = Model::steady(20);
    let other = "db-20250107-000000-4e5f6a7b.db";
    for (newest, words) in [((TUESDAY, 3), "not have the highest revision"), ((other, 9), "several clusters")] {
        let shelf = Shelf::new();
        add_released(&shelf, &model, &[(MONDAY, 5), newest]);
        shelf.refuses(&shelf.asking(latest()), &[words, "name the file", MONDAY]).await;
    }
    let shelf = Shelf::new();
    add_released(&shelf, &model, &[(MONDAY, 5), (other, 5)]);
    shelf.refuses(&shelf.asking(revision(5)), &["several clusters"]).await;
    let shelf = Shelf::new();
    add_released(&shelf, &model, &[(MONDAY, 5)]);
    shelf.put(TUESDAY, &model.file(9)[..4096]);
    shelf.refuses(&shelf.asking(latest()), &["the newest cannot be read"]).await;
}

#[tokio::test]
async fn a_cluster_that_was_made_anew_does_not_hide_the_files_before_it() {
    let mut shelf = Shelf::new();
    let model = Model::steady(20);
    add_released(&shelf, &model, &[(MONDAY, 15)]);
    let empty = add(&mut shelf, "empty", "shop/demo", &[], 0, 300);
    shelf.refuses(&shelf.asking(latest()), &["name the file", "set target.incarnation to empty", MONDAY]).await;
    shelf.restores(&shelf.asking(revision(15)), &model, 15).await;
    shelf.restores(&shelf.asking(incarnation("empty")), &empty, 6).await;
    shelf.restores(&shelf.asking_as(latest(), None, Some("empty")), &empty, 6).await;
}
