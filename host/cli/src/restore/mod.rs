//! `quorate restore`: rolling a running cluster back, or putting back some of its keys.
//!
//! Both first show what they would do, and `--apply` is then pinned to the very revision that was shown.

mod keys;
mod plan;
mod rollback;
#[cfg(test)]
mod tests;

use crate::backup::address::{Address, StoreFlags};
use crate::backup::moment::Moment;
use crate::backup::subject::Subject;
use crate::cluster::failure::describe;
use crate::cluster::{Access, shown};
use crate::output::{Output, Verdict, usage};
use crate::waiting::Timeout;
use anyhow::{Context, Result, anyhow, bail};
use quorate_api::EtcdSnapshot;
use quorate_api::agent::Source;
use quorate_api::backup::Target;
use quorate_api::location::Location;
use quorate_core::model::Restored;
use quorate_manifests::{read, render};
use quorate_operator::kubernetes::{dynamic, timely};

/// Rolls a running cluster back, or puts back some keys. Prints the plan, and changes nothing without --apply.
///
/// To restore into a new cluster, set its spec.bootstrap.restore instead.
#[derive(clap::Args)]
pub struct Restore {
    /// The name of the EtcdCluster.
    cluster: String,
    #[command(flatten)]
    moment: Moment,
    /// Restores this EtcdSnapshot. Default: the cluster's backup.destination.
    #[arg(long, value_name = "NAME", conflicts_with_all = ["from", "revision", "time", "incarnation", "StoreFlags"])]
    snapshot: Option<String>,
    /// Another archive, or a snapshot named *.db: s3://BUCKET/KEY, az://CONTAINER/KEY or pvc://CLAIM/PATH.
    ///
    /// On the same kind of store as the cluster's destination, it has that one's settings.
    #[arg(long, value_name = "URI")]
    from: Option<Address>,
    /// Puts back only the keys that start with this, while the cluster goes on serving.
    #[arg(long, value_parser = prefix)]
    prefix: Option<String>,
    /// Also deletes the keys under the prefix that the backup lacks.
    #[arg(long, requires = "prefix")]
    delete_newer: bool,
    /// Carries the plan out, after a safety snapshot.
    #[arg(long)]
    apply: bool,
    /// Returns as soon as the rollback is approved.
    #[arg(long, requires = "apply", conflicts_with = "prefix")]
    no_wait: bool,
    /// Waits until it is done, which is the default.
    #[arg(long = "wait", conflicts_with = "no_wait")]
    _wait: bool,
    #[command(flatten)]
    store: StoreFlags,
    /// The image of the Pods that read the backup. Default: the one that the operator uses.
    #[arg(long, value_name = "IMAGE")]
    agent_image: Option<String>,
    #[command(flatten)]
    timeout: Timeout,
    #[command(flatten)]
    access: Access,
    #[command(flatten)]
    output: Output,
}

/// A backup, as the user has named it.
struct Backup {
    source: Source,
    /// The name of the EtcdSnapshot that it is, and the archive that it is in.
    snapshot: Option<(String, Location)>,
}

impl Restore {
    pub async fn run(self) -> Result<Verdict> {
        let from = match &self.from {
            Some(Address::Local(_)) => {
                return Err(usage("a Pod cannot read a local path: copy it to a bucket or a volume"));
            }
            Some(Address::Remote(uri)) => Some(uri),
            None => None,
        };
        let subject = Subject::find(&self.access, &self.cluster).await?;
        let backup = match &self.snapshot {
            Some(name) => Backup::of_snapshot(&subject, name).await?,
            None => {
                let location = match from {
                    Some(uri) => uri.location(subject.archive().ok()),
                    None => subject.archive()?.clone(),
                };
                let source = subject.source(self.store.apply_for_pod(location)?, self.moment.target());
                Backup { source, snapshot: None }
            }
        };
        self.moment.check_against(&backup.source)?;
        match &self.prefix {
            Some(prefix) => keys::run(&self, &subject, backup, prefix).await,
            None => rollback::run(&self, &subject, backup).await,
        }
    }
}

impl Backup {
    async fn of_snapshot(subject: &Subject, name: &str) -> Result<Self> {
        let snapshots = dynamic::<EtcdSnapshot>(&subject.client, Some(&subject.cluster.names.namespace));
        let object = timely(snapshots.get(name)).await;
        let object = object.map_err(|error| anyhow!("read the EtcdSnapshot {name}: {}", describe(&error)))?;
        let snapshot =
            read::snapshot(&object, |_| None).with_context(|| format!("the spec of {name} cannot be read"))?;
        let artifact = snapshot.artifact.clone().with_context(|| format!("the EtcdSnapshot {name} is not complete"))?;
        let (Some(file), Some(destination)) = (snapshot.file(), &snapshot.destination) else {
            bail!("the file of {name}, {}, is not in its destination: name it with --from", shown(&artifact.uri));
        };
        let archive = render::location(destination)?;
        let file = archive.at(&file.path);
        let source = Source::File { file, checksum: Some(artifact.checksum) };
        Ok(Self { source, snapshot: Some((name.into(), archive)) })
    }

    /// "The latest" and a time may mean something else a moment later. A revision of an incarnation never does.
    fn pin_to(&mut self, restored: &Restored) -> Result<()> {
        if let Source::Archive { target, .. } = &mut self.source {
            let incarnation = restored.lineage.first().map(ToString::to_string);
            *target = Target { revision: Some(restored.revision.try_into()?), time: None, incarnation };
        }
        Ok(())
    }
}

/// An empty one is more often an unset shell variable than a wish for every key.
fn prefix(text: &str) -> Result<String, &'static str> {
    if text.is_empty() { Err("it is empty: to restore every key, leave --prefix out") } else { Ok(text.into()) }
}
