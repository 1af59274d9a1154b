//! Links within the repository. Those to other sites are not followed.

use super::pages::{self, Page};
use crate::support::*;
use std::path::{Path, PathBuf};

/// As GitHub makes it.
fn anchor(heading: &str) -> String {
    let is_kept = |character: &char| character.is_alphanumeric() || matches!(character, '-' | '_');
    heading.to_lowercase().replace(' ', "-").chars().filter(is_kept).collect()
}

fn file_of(page: &Page) -> PathBuf {
    Path::new(&in_checkout(&page.path)).canonicalize().unwrap()
}

/// None if there is no such file.
fn file_linked_from(page: &Page, link: &str) -> Option<PathBuf> {
    match link.split('#').next().unwrap() {
        "" => Some(file_of(page)),
        path => file_of(page).with_file_name(path).canonicalize().ok(),
    }
}

#[test]
fn each_link_leads_to_a_file_and_to_one_of_its_headings() {
    let pages = pages::all();
    let works = |page: &Page, link: &str| {
        let Some(file) = file_linked_from(page, link) else { return false };
        let Some((_, wanted)) = link.split_once('#') else { return true };
        let target = pages.iter().find(|page| file_of(page) == file);
        target.is_some_and(|target| target.headings().any(|heading| anchor(heading) == wanted))
    };
    let mut broken = Vec::new();
    for page in &pages {
        for link in page.links().filter(|link| !link.contains("://") && !works(page, link)) {
            broken.push(format!("{}: {link}", page.path));
        }
    }
    assert!(broken.is_empty(), "these lead nowhere: {broken:#?}");
}

#[test]
fn the_index_lists_each_page() {
    let pages = pages::all();
    let index = pages.iter().find(|page| page.path == "docs/README.md").unwrap();
    let listed: Vec<_> = index.links().filter_map(|link| file_linked_from(index, link)).collect();
    let is_missing = |page: &&Page| !page.path.ends_with("README.md") && !listed.contains(&file_of(page));
    let missing: Vec<_> = pages.iter().filter(is_missing).map(|page| &page.path).collect();
    assert!(missing.is_empty(), "add these to docs/README.md: {missing:?}");
}
