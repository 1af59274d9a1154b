//! The parts of a task, from the planner's terms into the agent's.

use crate::location;
use quorate_api::agent::{Etcd, LogCut, Origin, Restoration, Source};
use quorate_api::backup::Target;
use quorate_core::model::{self, Backup, DataSource, Names};
use serde_json::Result;

pub fn etcd(source: &DataSource) -> Etcd {
    Etcd { address: source.address.clone(), server_name: source.server_name.clone(), cluster_id: source.cluster_id.0 }
}

pub fn origin(names: &Names, source: &DataSource) -> Origin {
    let ancestors = source.ancestors.iter().map(ToString::to_string).collect();
    Origin {
        cluster: names.to_string(),
        incarnation: source.incarnation.to_string(),
        uid: source.uid.to_string(),
        ancestors,
    }
}

pub fn log_cut(cut: &model::LogCut) -> LogCut {
    LogCut { incarnation: cut.incarnation.to_string(), through: cut.through }
}

pub fn restoration(names: &Names, restoration: &model::Restoration) -> Result<Restoration> {
    let source = match &restoration.backup {
        Backup::File { file, checksum } => Source::File { file: location::render(file)?, checksum: checksum.clone() },
        Backup::Archive { archive, target, own, optional } => Source::Archive {
            archive: location::render(archive)?,
            target: Target {
                revision: target.revision.map(u64::cast_signed),
                time: target.time.clone(),
                incarnation: target.incarnation.as_ref().map(ToString::to_string),
            },
            cluster: Some(names.to_string()),
            own: own.as_ref().map(ToString::to_string),
            optional: *optional,
        },
    };
    Ok(Restoration {
        source,
        version: Some(restoration.version.to_string()),
        volume_bytes: restoration.volume_bytes,
        needs_password: restoration.needs_password,
    })
}
