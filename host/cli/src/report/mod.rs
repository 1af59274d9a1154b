//! `quorate report`: a support bundle.
//!
//! It never reads a Secret. All that it does read passes through one [`redact::Redactor`] on its way into the file.

mod archive;
mod gather;
mod logs;
mod redact;

use crate::cluster::{Access, shown};
use crate::output::{Output, Verdict, file_beside, usage};
use anyhow::{Context, Result};
use gather::{Bundle, Content};
use redact::Redactor;
use serde_json::json;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

/// Writes a support bundle: a cluster's objects, events, logs and decisions, with no secret in it.
///
/// It gathers what you may read, and lists the rest.
#[derive(clap::Args)]
pub struct Report {
    /// The name of the EtcdCluster.
    cluster: String,
    /// The file to write. Default: quorate-report-NAMESPACE-CLUSTER-TIME.tar.gz.
    #[arg(short, long, alias = "filename", value_name = "FILE")]
    file: Option<PathBuf>,
    /// Replaces the file if it exists.
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    access: Access,
    #[command(flatten)]
    output: Output,
}

impl Report {
    pub async fn run(self) -> Result<Verdict> {
        let cluster = self.access.cluster(&self.cluster).await?;
        let time = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S");
        let folder = format!("quorate-report-{}-{}-{time}", cluster.namespace, cluster.name);
        let path = self.file.clone().unwrap_or(format!("{folder}.tar.gz").into());
        if !self.force && path.symlink_metadata().is_ok() {
            return Err(exists(&path));
        }
        let Bundle { mut contents, missing } = gather::gather(&cluster).await;
        contents.insert("missing.json".into(), Content::Json(json!(missing)));
        let files = Redactor::new(&cluster).redact(contents);
        self.write(&path, &archive::pack(&folder, &files)?)?;

        let json =
            json!({"file": path.to_string_lossy(), "contents": Vec::from_iter(files.keys()), "missing": missing});
        let text = || {
            let mut text = format!("Wrote {}, with {} files.\n", shown(&path.to_string_lossy()), files.len());
            if !missing.is_empty() {
                text += "It lacks:\n";
                text.extend(missing.iter().map(|gap| format!("  {}: {}\n", shown(&gap.what), shown(&gap.why))));
            }
            text
        };
        self.output.emit(&json, text).map(|()| Verdict::Yes)
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        let cannot_write = || format!("write {}", shown(&path.to_string_lossy()));
        let mut file = file_beside(path)?;
        file.write_all(bytes).with_context(cannot_write)?;
        match if self.force { file.persist(path) } else { file.persist_noclobber(path) } {
            Ok(_) => Ok(()),
            Err(failed) if failed.error.kind() == ErrorKind::AlreadyExists => Err(exists(path)),
            Err(failed) => Err(failed.error).with_context(cannot_write),
        }
    }
}

fn exists(path: &Path) -> anyhow::Error {
    usage(format!("{} exists: name another file, or add --force", shown(&path.to_string_lossy())))
}
