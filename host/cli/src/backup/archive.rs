//! Which archive `list` and `verify` read, and whether from this machine or from a Pod.

use super::address::{Address, StoreFlags};
use super::local::{Local, LocalFlags};
use super::pods::{Pods, find_image};
use super::subject::{Subject, archive_of};
use crate::cluster::{Access, shown};
use crate::document;
use crate::output::{note, usage};
use crate::waiting::Waiter;
use anyhow::{Context, Result};
use quorate_api::agent::Task;
use quorate_api::cluster::EtcdClusterSpec;
use quorate_api::location::Location;
use quorate_archive::restore::{self, Listing};
use quorate_core::model::{Names, Spec, Template};
use quorate_manifests::read;
use serde_json::json;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct ArchiveFlags {
    /// Reads this cluster's backup.destination, from a Pod with its settings.
    cluster: Option<String>,
    /// The same as --from.
    #[arg(conflicts_with_all = ["from", "file"])]
    archive: Option<Address>,
    /// The archive: s3://BUCKET/KEY, az://CONTAINER/KEY, pvc://CLAIM/PATH or a local folder.
    ///
    /// With no cluster, a bucket is read from this machine, with the credentials in the usual environment variables.
    #[arg(long, value_name = "URI")]
    from: Option<Address>,
    /// Takes the archive from the EtcdCluster in this manifest, which need not exist.
    #[arg(short, long = "filename", alias = "file", value_name = "FILE", conflicts_with_all = ["cluster", "from"])]
    file: Option<PathBuf>,
    #[command(flatten)]
    store: StoreFlags,
    #[command(flatten)]
    local: LocalFlags,
    /// The image of the Pod. Default: the one that the operator uses.
    #[arg(long, value_name = "IMAGE")]
    agent_image: Option<String>,
    #[command(flatten)]
    access: Access,
}

pub struct Archive {
    pub location: Location,
    pub reader: Reader,
    /// The cluster that was named, if it was.
    pub subject: Option<Subject>,
    /// NAMESPACE/NAME, if a manifest has given both.
    pub manifest_of: Option<String>,
}

pub enum Reader {
    Here(Box<Local>),
    Pod(Box<Pods>),
}

struct Manifest {
    name: Option<String>,
    namespace: Option<String>,
    spec: EtcdClusterSpec,
}

impl ArchiveFlags {
    pub async fn open(mut self) -> Result<Archive> {
        let mut address = self.from.take().or(self.archive.take());
        // No cluster has a slash in its name.
        if address.is_none()
            && let Some(text) = self.cluster.take_if(|name| name.contains('/'))
        {
            address = Some(text.parse().map_err(usage)?);
        }
        match (self.cluster.take(), address, self.file.take()) {
            (Some(_), Some(Address::Local(_)), _) => Err(usage("a local folder needs no cluster: leave its name out")),
            (None, Some(Address::Local(path)), _) => Ok(Archive::here(Local::folder(&path, &self.local)?)),
            (None, Some(Address::Remote(uri)), _) => self.without_cluster(uri.location(None), None).await,
            (Some(name), Some(Address::Remote(uri)), _) => {
                let subject = self.find(&name).await?;
                self.with_cluster(uri.location(subject.archive().ok()), subject)
            }
            (Some(name), None, _) => {
                let subject = self.find(&name).await?;
                self.with_cluster(subject.archive()?.clone(), subject)
            }
            (None, None, Some(file)) => {
                let manifest = Manifest::read(&file)?;
                let no_archive = || document::problem(&file, "it has no spec.backup, and restores from no archive");
                let location = archive_of(&manifest.spec).ok_or_else(no_archive)?.clone();
                let archive = self.without_cluster(location, Some(&manifest)).await?;
                let manifest_of =
                    manifest.namespace.zip(manifest.name).map(|(namespace, name)| format!("{namespace}/{name}"));
                Ok(Archive { manifest_of, ..archive })
            }
            (None, None, None) => Err(usage("name a cluster, or an archive with --from, or a manifest with -f")),
        }
    }

    async fn find(&self, name: &str) -> Result<Subject> {
        self.refuse_local_files()?;
        let found = Subject::find(&self.access, name).await;
        if found.is_err() && Path::new(name).exists() {
            note(format!("note: {0} is taken for a cluster. For the path on this machine, write ./{0}", shown(name)));
        }
        found
    }

    fn with_cluster(self, location: Location, subject: Subject) -> Result<Archive> {
        let location = self.store.apply_for_pod(location)?;
        let reader = Reader::Pod(Box::new(Pods::of(&subject, self.agent_image)?));
        Ok(Archive { location, reader, subject: Some(subject), manifest_of: None })
    }

    async fn without_cluster(mut self, location: Location, manifest: Option<&Manifest>) -> Result<Archive> {
        let needs_pod = location.pvc.is_some() || self.store.secret.is_some();
        if !needs_pod {
            let environment = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
            let location = self.store.apply(location, &environment)?;
            let local = Local::bucket(location, self.store.ambient_credentials, &self.local, &environment)?;
            return Ok(Archive::here(local));
        }
        self.refuse_local_files()?;
        let location = self.store.apply_for_pod(location)?;
        self.access.default_to(manifest.and_then(|manifest| manifest.namespace.clone()));
        let client = self.access.client().await?;
        let image = match self.agent_image {
            Some(image) => image,
            None => find_image(&client).await?,
        };
        note(format!("reading {} from a Pod of the image {}", shown(&location.uri()), shown(&image)));
        let spec =
            manifest.map_or(Spec::unreadable("there is no cluster".into()), |manifest| read::spec(&manifest.spec));
        let plain = Template { pod: json!({}), ..Template::default() };
        let template = spec.wanted.as_ref().map_or(plain, |wanted| wanted.template.clone());
        let name = manifest.and_then(|manifest| manifest.name.as_deref()).unwrap_or("quorate");
        let names = Names::new(client.default_namespace(), name);
        let reader =
            Reader::Pod(Box::new(Pods { client, names, image, template, has_defaults: false, spec, owner: None }));
        Ok(Archive { location, reader, subject: None, manifest_of: None })
    }

    fn refuse_local_files(&self) -> Result<()> {
        if self.local != LocalFlags::default() {
            return Err(usage("a Pod cannot read --ca-file or --identity: use --secret and --identity-secret"));
        }
        Ok(())
    }
}

impl Archive {
    fn here(local: Local) -> Self {
        Self {
            location: local.location.clone(),
            reader: Reader::Here(Box::new(local)),
            subject: None,
            manifest_of: None,
        }
    }

    pub async fn list(&self, waiter: &Waiter) -> Result<Listing> {
        match &self.reader {
            Reader::Here(local) => local.translate(waiter.wait(restore::list(&self.location, &local.mounts)).await),
            Reader::Pod(pods) => {
                let task = Task::List { archive: self.location.clone() };
                let finished = pods.run(&task, &self.location, waiter).await?;
                finished.printed().pop().context("the Pod printed no listing: is its image of this command's release?")
            }
        }
    }
}

impl Manifest {
    fn read(file: &Path) -> Result<Self> {
        let resource = document::resource(file, "EtcdCluster")?;
        let metadata = |key: &str| resource["metadata"][key].as_str().map(String::from);
        let spec = document::typed(file, resource["spec"].clone())?;
        Ok(Self { name: metadata("name"), namespace: metadata("namespace"), spec })
    }
}
