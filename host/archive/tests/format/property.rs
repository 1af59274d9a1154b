//! Random histories in random archives. A failure names its seed.

use crate::bolt;
use crate::model::{Model, START, State};
use crate::shelf::{self, Shelf, edit, latest, record_of, revision, says};
use fastrand::Rng;
use quorate_api::backup::Target;
use std::fs;
use std::path::PathBuf;

const SEEDS: u64 = 60;

struct Case {
    shelf: Shelf,
    model: Model,
    /// The revision of the first snapshot.
    first: u64,
    files: Vec<PathBuf>,
}

impl Case {
    fn new(random: &mut Rng, incarnation: &str) -> Self {
        let revisions = random.u64(5..300);
        let model = Model::random(random, revisions);
        let mut shelf = Shelf::new();
        shelf.switch_to(incarnation, "shop/demo", &[]);
        if random.bool() {
            shelf.compress();
        }
        if random.bool() {
            shelf.encrypt();
        }
        let first = random.u64(1..revisions / 2);
        let mut files = Vec::new();
        let later: Vec<u64> = (0..random.u8(..3)).map(|_| random.u64(first..=revisions)).collect();
        for revision in [first].into_iter().chain(later) {
            let snapshot = shelf.snapshot(&model, revision);
            files.extend([record_of(&snapshot), snapshot]);
        }
        let mut next = random.u64(2..=first + 1);
        while next <= revisions {
            let last = revisions.min(next + random.u64(..40));
            files.push(shelf.segment(&model, next..=last));
            next = last + 1;
        }
        for _twin in 0..random.u8(..6) {
            let first = random.u64(2..=revisions);
            files.push(shelf.segment(&model, first..=revisions.min(first + random.u64(..80))));
        }
        files.sort();
        files.dedup();
        Self { shelf, model, first, files }
    }

    /// A target within the window, and the revision that it means.
    fn target(&self, random: &mut Rng) -> (Target, u64) {
        let model = &self.model;
        let last = self.model.revision();
        let chosen = random.u64(self.first..=last);
        if random.bool() {
            return (revision(chosen), chosen);
        }
        let time = model.time_of(last).min(model.time_of(chosen) + [0, 1, 299, 4000][random.usize(..4)]);
        let by_then = model.changes.iter().rfind(|change| change.latest <= time).map_or(1, |change| change.revision());
        (shelf::time(time - START), by_then)
    }

    fn damage(&mut self, random: &mut Rng, foreign: &Case) {
        let file = self.files.swap_remove(random.usize(..self.files.len()));
        let alike: Vec<_> = foreign.files.iter().filter(|other| other.extension() == file.extension()).collect();
        let other = random.choice(alike).unwrap_or(&foreign.files[0]);
        match random.u8(..6) {
            0 => fs::remove_file(file).unwrap(),
            1 => edit(&file, |bytes| bytes.truncate(random.usize(..bytes.len()))),
            2 => edit(&file, |bytes| {
                let place = random.usize(..bytes.len());
                // A record has no checksum, so one that is altered and still well-formed is taken at its word.
                bytes[place] ^= if file.extension().unwrap() == "json" { 0x80 } else { 1 << random.u8(..8) };
            }),
            3 => fs::rename(&file, renamed(random, &file)).unwrap(),
            4 => drop(fs::copy(other, file).unwrap()),
            _ => drop(fs::copy(other, file.with_file_name(other.file_name().unwrap())).unwrap()),
        }
    }
}

/// With one of the numbers in its name a little off.
fn renamed(random: &mut Rng, file: &std::path::Path) -> PathBuf {
    let mut parts: Vec<String> = file.file_name().unwrap().to_str().unwrap().split('-').map(String::from).collect();
    let place = if parts.len() == 4 { random.usize(..3) } else { 1 };
    let step = random.i64(1..4) * if place == 2 { 3000 } else { 1 } * if random.bool() { 1 } else { -1 };
    let number = parts[place].parse::<u64>().unwrap().saturating_add_signed(step);
    parts[place] = format!("{number:0width$}", width = parts[place].len());
    file.with_file_name(parts.join("-"))
}

#[tokio::test]
async fn any_revision_or_time_is_restored_exactly() {
    for seed in 0..SEEDS {
        println!("seed {seed}");
        let mut random = Rng::with_seed(seed);
        let case = Case::new(&mut random, "one");
        let Case { shelf, model, .. } = &case;
        shelf.restores(&shelf.asking(latest()), model, model.revision()).await;
        for _ in 0..8 {
            let (target, expected) = case.target(&mut random);
            shelf.restores(&shelf.asking(target), model, expected).await;
        }
        let (_, mut restored) = shelf.prepare(&shelf.asking(latest())).await.unwrap();
        let mut original = model.buckets(1);
        for buckets in [&mut restored, &mut original] {
            buckets.retain(|name, _| name != b"key" && name != b"lease");
        }
        assert!(restored == original, "the other buckets are copied");
    }
}

#[tokio::test]
async fn a_damaged_archive_gives_the_right_data_or_a_refusal() {
    let mut refused = 0;
    let mut restored = 0;
    for seed in 0..3 * SEEDS {
        println!("seed {seed}");
        let mut random = Rng::with_seed(seed);
        let mut case = Case::new(&mut random, "one");
        let foreign = Case::new(&mut random, "other");
        for _ in 0..random.u8(1..=3) {
            case.damage(&mut random, &foreign);
        }
        let mut targets: Vec<_> = (0..6).map(|_| case.target(&mut random)).collect();
        targets.push((latest(), case.model.revision()));
        for (target, expected) in targets {
            match case.shelf.prepare(&case.shelf.asking(target.clone())).await {
                Ok((report, buckets)) => {
                    assert!(State::of(&buckets) == case.model.at(report.revision), "{target:?} gave other data");
                    assert!(
                        report.revision == expected || case.may_mean(&target, report.revision),
                        "{target:?}: {report:?}"
                    );
                    restored += 1;
                }
                Err(refusal) => {
                    says(&refusal, &[]);
                    let has_advice =
                        ["target.", "No other revision", "backup list"].iter().any(|advice| refusal.contains(advice));
                    assert!(has_advice, "{refusal}");
                    refused += 1;
                }
            }
        }
    }
    assert!(refused > SEEDS && restored > SEEDS, "{refused} refused, {restored} restored");
}

impl Case {
    /// Damage moves the edges of windows, and a time near an edge means that edge. The log's very end leaves no sign
    /// when it is lost.
    fn may_mean(&self, target: &Target, revision: u64) -> bool {
        if let Some(time) = &target.time {
            let time = time.parse::<jiff::Timestamp>().unwrap().as_millisecond().unsigned_abs();
            let written = self.model.time_of(revision);
            let lacks_at_most_two_seconds = self.model.time_of(revision + 1) + 2000 >= time;
            return written <= time && (lacks_at_most_two_seconds || revision == self.model.revision());
        }
        let tells_of_more = |file: &PathBuf| {
            let name = file.file_name().unwrap().to_str().unwrap();
            name.split('-').nth(1).unwrap().parse::<u64>().unwrap() > revision
        };
        target.revision.is_none() && !self.files.iter().any(tells_of_more)
    }
}

#[tokio::test]
async fn a_day_of_rewrites_takes_the_room_of_its_live_keys() {
    let shelf = Shelf::new();
    let mut model = Model::default();
    for number in 0..2000 {
        model.commit(START, vec![(vec![b'a' + (number % 3) as u8], Some((vec![0; 2000], 0)))]);
    }
    model.commit(START, vec![(b"a".into(), None), (b"b".into(), None)]);
    shelf.snapshot(&model, 20);
    shelf.segment(&model, 21..=2002);
    shelf.restores(&shelf.asking(latest()), &model, 2002).await;
    let history = &bolt::read(&fs::read(shelf.folder().join("snapshot.db")).unwrap())[&b"key"[..]];
    assert_eq!(history.keys().map(|key| key.ends_with(b"t")).collect::<Vec<_>>(), [false, true]);
    let mut left: Vec<_> = fs::read_dir(shelf.folder()).unwrap().map(|file| file.unwrap().file_name()).collect();
    left.sort();
    assert_eq!(left, ["restored.json", "snapshot.db"]);
}

/// Each key fills a leaf, and a branch holds 123, so these counts leave each level with every kind of remainder.
#[tokio::test]
async fn trees_of_any_depth_are_well_formed() {
    for count in [1, 2, 123, 124, 125, 247, 123 * 123 + 1, 123 * 124 + 1] {
        let shelf = Shelf::new();
        let mut model = Model::default();
        model.commit(
            START,
            (0..count).map(|number: u32| (number.to_be_bytes().into(), Some((vec![1; 3900], 0)))).collect(),
        );
        shelf.snapshot(&model, 1);
        shelf.segment(&model, 2..=2);
        shelf.restores(&shelf.asking(latest()), &model, 2).await;
    }
}
