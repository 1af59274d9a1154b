//! From what was asked for to a snapshot, and the revision that the log is to bring it to.

use super::history::{self, History};
use super::loose::{self, NAME_THE_FILE};
use super::snapshot::Snapshot;
use super::survey::{self, Survey};
use super::{descent, time, words};
use crate::Mounts;
use crate::chain::Moment;
use crate::format::{Identities, Millis, SnapshotRecord};
use crate::store::Store;
use anyhow::{Context, Result, bail, ensure};
use quorate_api::agent::Source;
use quorate_api::backup::Target;
use quorate_api::location::Location;

pub enum Plan {
    /// One snapshot, as it is.
    File(Snapshot),
    Archive(Goal),
}

pub struct Goal {
    pub history: History,
    pub revision: u64,
    /// When that revision was written, if that is known yet.
    pub time: Option<Millis>,
    /// A later snapshot will not do even if it has the same revision, since its users may be other ones.
    pub taken_by: Millis,
}

#[derive(Clone, Copy)]
enum Wanted {
    Latest,
    Revision(u64),
    Time(Millis),
}

impl Plan {
    /// None for an optional archive that holds nothing.
    pub async fn make(source: &Source, identities: &Identities, mounts: &Mounts) -> Result<Option<Self>> {
        let (archive, target, cluster, own, optional) = match source {
            Source::File { file, checksum } => return Ok(Some(Self::File(named_file(file, checksum, mounts).await?))),
            Source::Archive { archive, target, cluster, own, optional } => (archive, target, cluster, own, optional),
        };
        let wanted = Wanted::parse(target)?;
        let survey = Survey::read(archive, mounts).await?;
        if survey.is_empty() {
            if let Some(why) = survey::why_not_empty(archive, mounts).await? {
                bail!(why);
            }
            ensure!(*optional, "{} holds no backup: check the location, or set optional to start empty", archive.uri());
            return Ok(None);
        }
        let plan = match &target.incarnation {
            Some(incarnation) => of_incarnation(&survey, incarnation, wanted, identities).await?,
            None if survey.histories.is_empty() => among_files(&survey, wanted).await?,
            None => of_cluster(&survey, cluster.as_deref(), own.as_deref(), wanted, identities).await?,
        };
        Ok(Some(plan))
    }
}

impl Wanted {
    fn parse(target: &Target) -> Result<Self> {
        match (target.revision, &target.time) {
            (None, None) => Ok(Self::Latest),
            (Some(revision @ 1..), None) => Ok(Self::Revision(revision.unsigned_abs())),
            (Some(revision), None) => bail!("target.revision is {revision}, and revisions begin at 1"),
            (None, Some(text)) => {
                let time = text.parse::<jiff::Timestamp>().ok();
                let time =
                    time.with_context(|| format!("target.time `{text}` is not a time such as 2026-03-01T09:30:00Z"))?;
                Ok(Self::Time(time.as_millisecond().max(0).unsigned_abs()))
            }
            (Some(_), Some(_)) => bail!("give target.revision or target.time, not both"),
        }
    }
}

async fn named_file(file: &Location, checksum: &Option<String>, mounts: &Mounts) -> Result<Snapshot> {
    let (store, name) = Store::open_file(file, mounts)?;
    // The file may have no record, and the credentials may be for that one file.
    let json = store.get(&SnapshotRecord::path_beside(&name)).await.unwrap_or_default();
    let record = SnapshotRecord::parse(&json).ok().filter(|record| record.file == name);
    Ok(Snapshot { store, path: name, record, saved_as: checksum.clone() })
}

async fn of_incarnation(survey: &Survey, incarnation: &str, wanted: Wanted, identities: &Identities) -> Result<Plan> {
    if let Some(history) = survey.history(incarnation) {
        return Ok(Plan::Archive(along(&[history], wanted, identities).await?));
    }
    let instead = if survey.histories.is_empty() {
        format!("it has only snapshots with no record, so remove target.incarnation or {NAME_THE_FILE}")
    } else {
        format!("set target.incarnation to one of {}", descent::describe(survey.histories.iter().collect()))
    };
    bail!("the archive has no incarnation {incarnation}: {instead}")
}

/// The data of the asking cluster's own incarnation, or else of the one that no other has replaced.
async fn of_cluster(
    survey: &Survey,
    cluster: Option<&str>,
    own: Option<&str>,
    wanted: Wanted,
    identities: &Identities,
) -> Result<Plan> {
    let own = own.and_then(|own| survey.history(own));
    let tip = match own {
        Some(own) => own,
        None => descent::tip(survey, cluster)?,
    };
    if own.is_none() && matches!(wanted, Wanted::Latest) {
        refuse_if_made_over_older_backups(survey, tip).await?;
    }
    let line = descent::line(survey, tip);
    // A revision that none of them holds may be that of a snapshot with no record.
    if let Wanted::Revision(revision) = wanted
        && holder(&line, revision).is_none()
        && let Some(found) = loose::at_revision(&loose::read(survey).await?, revision)?
    {
        return Ok(Plan::File(Snapshot::without_record(&survey.store, &found.file.name)));
    }
    Ok(Plan::Archive(along(&line, wanted, identities).await?))
}

async fn among_files(survey: &Survey, wanted: Wanted) -> Result<Plan> {
    let files = loose::read(survey).await?;
    let refusal = |why: &str| {
        format!("the archive's snapshots have no records, and {why}: {NAME_THE_FILE}. {}", loose::describe(&files))
    };
    let found = match wanted {
        Wanted::Latest => loose::latest(&files)?,
        Wanted::Revision(revision) => loose::at_revision(&files, revision)?
            .with_context(|| refusal(&format!("none is at revision {revision}")))?,
        Wanted::Time(_) => bail!(refusal("so no times")),
    };
    Ok(Plan::File(Snapshot::without_record(&survey.store, &found.file.name)))
}

/// A cluster that was re-created empty has the newest backups, but hardly the ones that are wanted.
async fn refuse_if_made_over_older_backups(survey: &Survey, tip: &History) -> Result<()> {
    if !tip.origin.ancestors.is_empty() {
        return Ok(());
    }
    let files = loose::read(survey).await?;
    let last = tip.last().map(|last| last.revision);
    ensure!(
        files.iter().all(|loose| loose.revision <= last),
        "the incarnation {0} began empty, and snapshots with no record have a higher revision than it: \
         {NAME_THE_FILE}, or set target.incarnation to {0}. {1}",
        tip.incarnation(),
        loose::describe(&files)
    );
    Ok(())
}

/// `line` is an incarnation and then its ancestors.
async fn along(line: &[&History], wanted: Wanted, identities: &Identities) -> Result<Goal> {
    let outside = |what: String| format!("{what} is not in the archive. {}", history::alternatives(line));
    match wanted {
        Wanted::Latest => {
            let Moment { revision, time } = line[0].latest().await?;
            Ok(Goal { history: line[0].clone(), revision, time: Some(time), taken_by: Millis::MAX })
        }
        Wanted::Revision(revision) => {
            let history = holder(line, revision).with_context(|| outside(format!("revision {revision}")))?;
            Ok(Goal { history: history.clone(), revision, time: None, taken_by: Millis::MAX })
        }
        Wanted::Time(time) => {
            let outside = || outside(format!("the time {}", words::timestamp(time)));
            let had_begun = |history: &History| history.begun().is_some_and(|begun| begun <= time);
            let begun = line.iter().copied().filter(|history| had_begun(history));
            let history = begun.rev().max_by_key(|history| history.begun()).with_context(outside)?;
            let found = time::find(history, time, identities).await?.with_context(outside)?;
            let taken_by = time.max(found.time);
            Ok(Goal { history: history.clone(), revision: found.revision, time: Some(found.time), taken_by })
        }
    }
}

fn holder<'a>(line: &[&'a History], revision: u64) -> Option<&'a History> {
    let has_it = |history: &History| history.spans().iter().any(|span| span.revisions().contains(&revision));
    line.iter().copied().find(|history| has_it(history))
}
