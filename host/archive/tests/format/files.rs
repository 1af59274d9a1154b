//! Restoring one file by its name, and the steps around etcdutl.

use crate::bolt::{self, PAGE};
use crate::model::{Model, START};
use crate::shelf::{Shelf, checksum, edit, latest, says, spoil};
use quorate_api::agent::{Expectation, RESTORED, SNAPSHOT};
use quorate_archive::restore;
use quorate_core::model::OTHER_REVISION;
use std::fs;

#[tokio::test]
async fn a_file_is_restored_as_it_is_and_has_a_lineage_if_it_has_a_record() {
    let mut shelf = Shelf::new();
    let model = Model::steady(9);
    let bare = shelf.put("any name", &model.file(9));
    assert_eq!(shelf.restores(&shelf.naming(&bare, None), &model, 9).await.lineage, []);
    shelf.switch_to("two", "shop/demo", &["one"]);
    shelf.compress();
    shelf.encrypt();
    let recorded = shelf.snapshot(&model, 9);
    let saved = checksum(&fs::read(&recorded).unwrap());
    let restored = shelf.restores(&shelf.naming(&recorded, Some(saved)), &model, 9).await;
    assert_eq!((restored.lineage, restored.time), (vec!["two".into(), "one".into()], Some(START / 1000 + 90)));
    assert!(fs::read(shelf.folder().join(SNAPSHOT)).unwrap() == model.file(9));
}

#[tokio::test]
async fn a_file_that_is_not_whole_or_not_the_one_saved_is_refused() {
    let mut shelf = Shelf::new();
    let model = Model::steady(9);
    let file = shelf.put("one.db", &model.file(9));
    let other = Some(checksum(&model.file(8)));
    shelf
        .refuses_on_reading(&shelf.naming(&file, other.clone()), &["is not the file that the EtcdSnapshot saved"])
        .await;
    shelf
        .refuses(&shelf.naming(&shelf.snapshot(&model, 9), other), &["is not the file that the EtcdSnapshot saved"])
        .await;
    spoil(&file);
    shelf.refuses_on_reading(&shelf.naming(&file, None), &["one.db", "is corrupt"]).await;
    edit(&file, |bytes| bytes.truncate(2 * PAGE));
    shelf.refuses(&shelf.naming(&file, None), &["cut short"]).await;
    fs::remove_file(&file).unwrap();
    shelf.refuses(&shelf.naming(&file, None), &["one.db", "no such file"]).await;
    shelf.compress();
    let compressed = shelf.snapshot(&model, 7);
    edit(&compressed, |bytes| bytes.truncate(bytes.len() - 9));
    shelf.refuses(&shelf.naming(&compressed, None), &["cut short"]).await;
}

#[tokio::test]
async fn encrypted_files_need_their_key() {
    let mut shelf = Shelf::new();
    let model = Model::steady(9);
    shelf.snapshot(&model, 5);
    shelf.encrypt();
    shelf.segment(&model, 6..=9);
    let file = shelf.naming(&shelf.snapshot(&model, 3), None);
    shelf.encrypt();
    for restoration in [&file, &shelf.asking(latest())] {
        shelf.refuses(restoration, &["encrypted to another key"]).await;
    }
    fs::remove_file(&shelf.mounts.identity).unwrap();
    shelf.refuses(&file, &["encryption.identitySecretRef"]).await;
}

#[tokio::test]
async fn finish_moves_the_data_into_place_and_reports_what_prepare_did() {
    let shelf = Shelf::new();
    let model = Model::steady(9);
    shelf.snapshot(&model, 9);
    let data = shelf.mounts.scratch.join("data");
    for attempt in ["first", "second"] {
        let restored = shelf.restores(&shelf.asking(latest()), &model, 9).await;
        fs::create_dir_all(shelf.folder().join(RESTORED).join(attempt)).unwrap();
        assert_eq!(restore::finish(&shelf.folder(), &data).unwrap(), Some(restored));
        assert!(data.join("first").exists() && !data.join("second").exists());
        assert!(!shelf.folder().exists());
    }
}

#[tokio::test]
async fn a_survivors_revision_is_checked_by_its_sound_meta_page() {
    let shelf = Shelf::new();
    let mut file = Model::steady(9).file(9);
    file.truncate(file.len() - 32);
    // The root of the page with the later transaction.
    file[32] ^= 1;
    let database = shelf.put("db", &file);
    let prepare = async |revisions| {
        let expect = Expectation { database: database.clone(), revisions };
        restore::prepare(&shelf.folder(), None, Some(&expect), &shelf.mounts)
            .await
            .map_err(|error| format!("{error:#}"))
    };
    assert_eq!(prepare(10..=20).await, Err(format!("{OTHER_REVISION}9")));
    fs::write(shelf.folder().join("left over"), "").unwrap();
    assert_eq!(prepare(9..=9).await, Ok(None));
    assert_eq!(fs::read_dir(shelf.folder()).unwrap().count(), 0);
}

/// A database with branches, as only the product's own writer makes here. It lacks its hash.
async fn with_branches(model: &Model) -> Vec<u8> {
    let shelf = Shelf::new();
    shelf.snapshot(model, 1);
    shelf.segment(model, 2..=model.revision() - 1);
    shelf.prepare(&shelf.asking(latest())).await.unwrap();
    let mut file = fs::read(shelf.folder().join(SNAPSHOT)).unwrap();
    file.truncate(file.len() - 32);
    file
}

#[tokio::test]
async fn a_damaged_database_under_a_sound_hash_causes_no_panic_or_endless_loop() {
    let mut random = fastrand::Rng::with_seed(1);
    let model = Model::random(&mut fastrand::Rng::with_seed(3), 300);
    let sound = with_branches(&model).await;
    let pages = sound.len() / PAGE;
    let branch = (0..pages)
        .find(|page| bolt::number(&sound, page * PAGE + 8, 4) >> 16 > 1 && sound[page * PAGE + 8] == 1)
        .unwrap();
    let shelf = Shelf::new();
    shelf.segment(&model, 300..=300);
    let attempt = async |file: Vec<u8>| {
        shelf.snapshot_of(&bolt::with_hash(file), 299, START);
        let outcome = restore::prepare(&shelf.folder(), Some(&shelf.asking(latest())), None, &shelf.mounts).await;
        outcome.map_err(|error| format!("{error:#}"))
    };
    attempt(sound.clone()).await.unwrap();

    let mut circular = sound.clone();
    circular[branch * PAGE + 24..][..8].copy_from_slice(&branch.to_le_bytes());
    says(&attempt(circular).await.unwrap_err(), &["its tree"]);

    let mut refused = 0;
    for _ in 0..500 {
        let mut file = sound.clone();
        for _ in 0..3 {
            let page = [branch, pages - 1, random.usize(..pages)][random.usize(..3)];
            file[page * PAGE + random.usize(..80)] = [0, 1, 0xff, random.u8(..)][random.usize(..4)];
        }
        if let Err(refusal) = attempt(file).await {
            assert!(!refusal.contains("panic"), "{refusal}");
            refused += 1;
        }
    }
    assert!(refused > 100, "only {refused} were refused");
}
