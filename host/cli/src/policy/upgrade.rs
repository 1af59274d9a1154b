//! `quorate policy upgrade`.
//!
//! It changes or deletes only a file whose content some release wrote. Each file is replaced whole, and the inventory
//! last, so a run that was interrupted leaves nothing that the next one takes for an edit.

use super::project::{Language, MOST_MANIFEST_BYTES, Project};
use super::sdk::{INVENTORY, Inventory, Sdk, checksum, write};
use crate::document;
use crate::output::{Output, Verdict, note, usage};
use anyhow::{Context, Result, bail, ensure};
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::path::{Component, Path};

/// The Rust SDK's files in the releases that wrote no inventory.
const EARLY_RELEASES: &str = include_str!("../../templates/early-releases.json");

/// Brings the copy of the SDK in the current folder's policy up to this release. Your own files stay as they are.
#[derive(clap::Args)]
pub struct Upgrade {
    /// Goes ahead though you have edited files of the SDK, and keeps each of those as FILE.edited.
    #[arg(long)]
    set_aside: bool,
    #[command(flatten)]
    output: Output,
}

/// For each path, the checksums of what releases have written there.
type Known = BTreeMap<String, BTreeSet<String>>;

impl Upgrade {
    pub fn run(self) -> Result<Verdict> {
        let project = Project::find()?;
        let sdk = Sdk::of(project.language);
        let folder = project.folder.join(sdk.folder);
        let known = known_files(&sdk, &folder, project.language)?;
        let present = checksums(&folder, known.keys())?;
        let edited: Vec<_> = present.keys().filter(|path| !known[*path].contains(&present[*path])).collect();
        let has_released_file = edited.len() < present.len();
        if !has_released_file && !folder.join(INVENTORY).exists() {
            let fix = "run this in a folder that `quorate policy new` made";
            return Err(usage(format!("{} holds no SDK that Quorate put there: {fix}", folder.display())));
        }
        self.set_aside(&folder, &edited)?;

        let updated = update(&sdk, &folder, &known, &present)?;
        note(match updated.len() {
            0 => format!("The SDK in {} is up to date.", folder.display()),
            count => format!("Updated {count} of the files in {}. Next: quorate policy test", folder.display()),
        });
        let json = json!({"folder": folder.to_string_lossy(), "updated": updated, "setAside": edited});
        self.output.emit_if_json(&json).map(|()| Verdict::Yes)
    }

    fn set_aside(&self, folder: &Path, edited: &[&String]) -> Result<()> {
        if !edited.is_empty() && !self.set_aside {
            bail!(
                "nothing was changed, since these files in {} have been edited: {}. Undo that, or add --set-aside to \
                 keep each as FILE.edited",
                folder.display(),
                edited.iter().map(|path| path.as_str()).collect::<Vec<_>>().join(", ")
            );
        }
        let moves: Vec<_> =
            edited.iter().map(|path| (folder.join(path), folder.join(format!("{path}.edited")))).collect();
        for (_, copy) in &moves {
            ensure!(!copy.exists(), "nothing was changed, since {} exists already: move it away", copy.display());
        }
        for (file, copy) in &moves {
            std::fs::rename(file, copy).with_context(|| format!("keep {}", file.display()))?;
            note(format!("Kept your version as {}.", copy.display()));
        }
        Ok(())
    }
}

/// Gives the paths that it has written or deleted. `present` has the checksums of the files that were there.
fn update(sdk: &Sdk, folder: &Path, known: &Known, present: &BTreeMap<String, String>) -> Result<Vec<String>> {
    let mut updated = Vec::new();
    for path in known.keys() {
        let file = folder.join(path);
        let done = match sdk.files.get(path) {
            Some(content) if present.get(path) != Some(&checksum(content)) => write(&file, content),
            None if file.exists() => std::fs::remove_file(&file),
            Some(_) | None => continue,
        };
        done.with_context(|| format!("update {}", file.display()))?;
        updated.push(path.clone());
    }
    write(&folder.join(INVENTORY), sdk.inventory()?.as_bytes()).context("write the SDK's inventory")?;
    Ok(updated)
}

fn known_files(sdk: &Sdk, folder: &Path, language: Language) -> Result<Known> {
    let mut known = if language == Language::Rust { serde_json::from_str(EARLY_RELEASES)? } else { Known::new() };
    let todays = sdk.files.iter().map(|(path, content)| (path.clone(), checksum(content)));
    for (path, checksum) in inventory(folder)?.files.into_iter().chain(todays) {
        known.entry(path).or_default().insert(checksum);
    }
    Ok(known)
}

fn inventory(folder: &Path) -> Result<Inventory> {
    let path = folder.join(INVENTORY);
    if !path.exists() {
        return Ok(Inventory::default());
    }
    let damaged = |why: String| document::problem(&path, format!("{why}: restore it, or delete it"));
    let inventory: Inventory = serde_json::from_str(&document::text(&path, MOST_MANIFEST_BYTES)?)
        .map_err(|error| damaged(error.to_string()))?;
    let leads_outside = |file: &&String| Path::new(file).components().any(|part| !matches!(part, Component::Normal(_)));
    if let Some(file) = inventory.files.keys().find(leads_outside) {
        return Err(damaged(format!("it names {file}, which is not in the SDK's folder")).into());
    }
    let numbers = |version: &str| version.split(['.', '-']).map_while(|part| part.parse().ok()).collect::<Vec<u64>>();
    let this = env!("CARGO_PKG_VERSION");
    if numbers(&inventory.quorate) > numbers(this) {
        bail!("this SDK is from Quorate {}, and this command is {this}: install the newer one", inventory.quorate);
    }
    Ok(inventory)
}

/// Of those that exist.
fn checksums<'a>(folder: &Path, paths: impl Iterator<Item = &'a String>) -> Result<BTreeMap<String, String>> {
    let mut checksums = BTreeMap::new();
    for path in paths {
        let file = folder.join(path);
        match std::fs::read(&file) {
            Ok(content) => _ = checksums.insert(path.clone(), checksum(&content)),
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(document::problem(&file, error).into()),
        }
    }
    Ok(checksums)
}
