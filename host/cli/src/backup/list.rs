//! `quorate backup list`.

use super::address::names_a_file;
use super::archive::{Archive, ArchiveFlags, Reader};
use crate::cluster::shown;
use crate::output::{Output, Verdict, size, table, usage};
use crate::waiting::{Timeout, Waiter};
use anyhow::Result;
use quorate_archive::restore::{ListedFile, ListedIncarnation, ListedPoint, Listing};

/// Shows what an archive holds, and which moments can be restored. Exits 1 if it holds nothing.
#[derive(clap::Args)]
pub struct List {
    #[command(flatten)]
    archive: ArchiveFlags,
    #[command(flatten)]
    timeout: Timeout,
    #[command(flatten)]
    output: Output,
}

impl List {
    pub async fn run(self) -> Result<Verdict> {
        let archive = self.archive.open().await?;
        if names_a_file(archive.location.path()) {
            return Err(usage("that is one snapshot: name the archive's folder, or use `quorate backup verify`"));
        }
        let listing = archive.list(&Waiter::new(&self.timeout)?).await?;
        self.output.emit(&listing, || text(&listing, &archive))?;
        Ok(holds_a_backup(&listing).into())
    }
}

fn holds_a_backup(listing: &Listing) -> bool {
    let has_snapshot = listing.incarnations.iter().any(|incarnation| !incarnation.snapshots.is_empty());
    has_snapshot || listing.files.iter().any(|file| file.revision.is_some())
}

fn text(listing: &Listing, archive: &Archive) -> String {
    let uri = shown(listing.uri.trim_end_matches('/'));
    let own = archive.subject.as_ref().and_then(|subject| subject.status.incarnation.as_deref());
    let mut sections = vec![format!("The archive {uri}\n")];
    sections.extend(listing.incarnations.iter().map(|listed| incarnation(listed, own)));
    if !listing.files.is_empty() {
        sections.push(files(&listing.files));
    }
    if !listing.problems.is_empty() {
        let problems: String = listing.problems.iter().map(|problem| format!("  {}\n", shown(problem))).collect();
        sections.push(format!("Problems:\n{problems}"));
    }
    sections.push(if holds_a_backup(listing) {
        advice(listing, archive)
    } else {
        "It holds no backup. An archive is the folder that backup.destination names.".into()
    });
    sections.join("\n")
}

fn incarnation(listed: &ListedIncarnation, own: Option<&str>) -> String {
    let mut text = format!("Incarnation {} of {}", shown(&listed.incarnation), shown(&listed.cluster));
    if let Some(parent) = &listed.parent {
        text += &format!(", restored from {}", shown(parent));
    }
    text += if own == Some(&listed.incarnation) { " (the present one)\n" } else { "\n" };
    let point = |point: &ListedPoint| format!("{} (revision {})", point.time, point.revision);
    for window in listed.windows.iter().filter(|window| window.from.revision < window.to.revision) {
        text += &format!("  Any moment from {} to {}\n", point(&window.from), point(&window.to));
    }
    let rows = listed.snapshots.iter().map(|snapshot| {
        vec![
            name(&snapshot.uri),
            snapshot.revision.to_string(),
            snapshot.time.to_string(),
            size(snapshot.size_bytes),
            shown(&snapshot.etcd_version),
            if snapshot.authentication { "on" } else { "off" }.into(),
        ]
    });
    text + &indented_table(&["SNAPSHOT", "REVISION", "TIME", "SIZE", "ETCD", "AUTH"], rows)
}

fn files(files: &[ListedFile]) -> String {
    let rows = files.iter().map(|file| {
        let revision = file.revision.map_or("unreadable".into(), |revision| revision.to_string());
        vec![name(&file.uri), revision, file.time.to_string(), size(file.size_bytes)]
    });
    format!("Files with no record\n{}", indented_table(&["FILE", "REVISION", "STORED", "SIZE"], rows))
}

fn advice(listing: &Listing, archive: &Archive) -> String {
    let is_on_this_machine = matches!(archive.reader, Reader::Here(_)) && archive.location.pvc.is_some();
    let place = if is_on_this_machine { "a copy of this folder in a bucket or volume" } else { "this archive" };
    let mut text = format!("To restore into a new cluster, set spec.bootstrap.restore.source.archive to {place}.\n");
    if listing.incarnations.len() > 1 {
        text += "To choose among the incarnations, set target.incarnation beside the source.\n";
    }
    let is_its_own = archive.subject.as_ref().is_some_and(|subject| subject.archive().ok() == Some(&archive.location));
    let cluster = archive.subject.as_ref().map_or("CLUSTER", |subject| &subject.name);
    let from = match (is_its_own, is_on_this_machine) {
        (true, _) => String::new(),
        (false, true) => " --from URI".into(),
        (false, false) => format!(" --from {}", shown(&listing.uri)),
    };
    text += &format!("To roll a running one back: quorate restore {cluster}{from} --time TIME\n");
    text + &format!("To put back some keys:      quorate restore {cluster}{from} --time TIME --prefix PREFIX\n")
}

fn indented_table(header: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let header = header.iter().map(|&title| title.into()).collect();
    table([header].into_iter().chain(rows)).lines().map(|line| format!("  {line}\n")).collect()
}

fn name(uri: &str) -> String {
    shown(uri.rsplit('/').next().unwrap_or(uri))
}
