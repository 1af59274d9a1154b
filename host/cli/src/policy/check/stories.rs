//! Reading the author's own stories.

use crate::document;
use crate::output::Usage;
use quorate_simulator::check::{Story, Unplayable};
use std::path::{Path, PathBuf};

const MOST_BYTES: u64 = 1 << 20;

/// Each with the file that it is from.
pub fn read(paths: &[PathBuf]) -> Result<Vec<(PathBuf, Story)>, Usage> {
    let mut stories = Vec::new();
    for path in paths {
        for file in files_at(path)? {
            let found =
                Story::all_in(&document::text(&file, MOST_BYTES)?).map_err(|mistake| problem(&file, mistake))?;
            if found.is_empty() {
                return Err(document::problem(&file, "it holds no story: begin one with `cluster replicas=3`"));
            }
            stories.extend(found.into_iter().map(|story| (file.clone(), story)));
        }
    }
    Ok(stories)
}

pub fn problem(path: &Path, Unplayable { line, why }: Unplayable) -> Usage {
    document::problem(path, format!("line {line}: {why}"))
}

fn files_at(path: &Path) -> Result<Vec<PathBuf>, Usage> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let entries = path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = entries.map_err(|error| document::problem(path, error))?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "story"));
    files.sort();
    if files.is_empty() {
        return Err(document::problem(path, "it holds no file whose name ends in .story"));
    }
    Ok(files)
}
