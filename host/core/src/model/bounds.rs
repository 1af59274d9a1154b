//! What a ledger may hold. Its names reach URLs, paths and Pods, so none may lead out of the cluster's namespace.

use super::{AccessMode, DataPath, Ledger, Member, Names, Object, Origin, Source, Storage, keys};
use std::collections::BTreeSet;

/// Several times what fifteen replicas need.
pub const MOST_MEMBERS: usize = 64;
const MOST_ITEMS: usize = 512;
/// Eight digits, which is what the longest name of a cluster leaves room for.
pub const LAST_NUMBER: u32 = 99_999_999;
const LONGEST_NAME: usize = 253;
/// The API server's limit on all of an object's annotations.
const ANNOTATION_BYTES: usize = 256 * 1024;
/// What a ledger can grow by with no edit, as members come and go.
const ROOM_TO_GROW: usize = 16 * 1024;
pub(super) const MOST_ANCESTORS: usize = 8;

/// The API versions and kinds that a source's own objects can have.
const SOURCE_KINDS: [(&str, &str); 5] = [
    ("apps/v1", "StatefulSet"),
    ("policy/v1", "PodDisruptionBudget"),
    ("etcd.aenix.io/v1alpha1", "EtcdCluster"),
    ("etcd-operator.cozystack.io/v1alpha2", "EtcdCluster"),
    ("etcd-operator.cozystack.io/v1alpha2", "EtcdMember"),
];

type Checked = Result<(), String>;

impl Ledger {
    pub fn check(&self, names: &Names) -> Checked {
        check_name("incarnation", self.incarnation.as_str())?;
        check_count("members", self.members.len(), MOST_MEMBERS)?;
        check_count("replicas", self.goal.replicas as usize, MOST_MEMBERS)?;
        check_count("disruptions", self.disruptions.len(), MOST_ITEMS)?;
        check_count("repairs", self.repairs.len(), MOST_ITEMS)?;
        check_count("numbers used", self.next as usize, LAST_NUMBER as usize)?;
        check_count("ancestors", self.ancestors.len(), MOST_ANCESTORS)?;
        self.ancestors.iter().try_for_each(|ancestor| check_name("incarnation", ancestor.as_str()))?;
        check_count("adopted members", self.adopted.len(), MOST_MEMBERS)?;
        self.adopted.iter().try_for_each(|member| check_name("member", member))?;
        self.check_templates()?;
        self.goal.storage.check()?;
        let mut seen = BTreeSet::new();
        for member in &self.members {
            member.check(names)?;
            if !seen.insert(&member.name) {
                return Err(format!("it lists {} twice", member.name));
            }
        }
        if let Some(fenced) = &self.fenced {
            check_name("incarnation", fenced.incarnation.as_str())?;
            check_count("fenced members", fenced.data.len(), MOST_MEMBERS)?;
            fenced.data.values().try_for_each(DataPath::check)?;
        }
        self.source.iter().try_for_each(|source| source.check(names))
    }

    fn check_templates(&self) -> Checked {
        check_count("templates", self.templates.len(), MOST_ITEMS)?;
        for hash in self.members.iter().map(|member| &member.template).chain([&self.goal.template]) {
            if !self.templates.contains_key(hash) {
                return Err(format!("it names the template {hash} but does not hold it"));
            }
        }
        match self.templates.iter().find(|(hash, template)| template.hash() != **hash) {
            Some((hash, _)) => Err(format!("the template {hash} has been changed")),
            None => Ok(()),
        }
    }

    /// Whether it can be stored on the cluster now, and after members have come and gone. The error names the cause.
    pub(crate) fn check_room(&self, cluster: &Object) -> Checked {
        let others = cluster.metadata.annotations.iter().filter(|(key, _)| *key != keys::LEDGER);
        let taken: usize = others.map(|(key, value)| key.len() + value.len()).sum();
        let room = ANNOTATION_BYTES.saturating_sub(taken + ROOM_TO_GROW);
        let needed = json_bytes(self);
        if needed <= room {
            return Ok(());
        }
        let parts = [
            (json_bytes(&(&self.goal.labels, &self.goal.annotations)), "spec.additionalMetadata"),
            (json_bytes(&self.goal.storage), "spec.storage.annotations"),
            (json_bytes(&self.templates), "spec.podTemplate, spec.extraArgs and the scheduling fields"),
        ];
        let is_to_blame = |(bytes, _): &(usize, &str)| *bytes >= needed - room;
        let culprit = parts.into_iter().max().filter(is_to_blame).map_or("its annotations", |(_, name)| name);
        Err(format!(
            "the operator needs {} KiB to record it, and the EtcdCluster's annotations leave {} KiB: shorten {culprit}",
            needed.div_ceil(1024),
            room / 1024
        ))
    }
}

impl Storage {
    fn check(&self) -> Checked {
        check_count("access modes", self.access_modes.len(), AccessMode::ALL.len())?;
        check_count("keys for claims", self.labels.len() + self.annotations.len(), MOST_ITEMS)?;
        match self.labels.keys().chain(self.annotations.keys()).find(|key| key.starts_with(keys::PREFIX)) {
            Some(key) => Err(format!("it would put the operator's own key {key:.80} on claims")),
            None => Ok(()),
        }
    }
}

impl Member {
    fn check(&self, names: &Names) -> Checked {
        check_name("member", &self.name)?;
        match &self.origin {
            Some(origin) => origin.check(names),
            None if names.number(&self.name).is_some() => Ok(()),
            None => Err(format!("{} is no name for a member of this cluster", self.name)),
        }
    }
}

impl Origin {
    pub(crate) fn check(&self, names: &Names) -> Checked {
        check_host(&self.host, names)?;
        self.data.check()
    }
}

impl DataPath {
    fn check(&self) -> Checked {
        check_name("claim", &self.claim)?;
        let leaves_volume = self.folder.split('/').any(|part| part == "..");
        if leaves_volume || self.folder.len() > LONGEST_NAME {
            return Err(format!("the folder on {} is not within that volume", self.claim));
        }
        Ok(())
    }
}

impl Source {
    fn check(&self, names: &Names) -> Checked {
        check_count("parts", self.parts.len(), MOST_ITEMS)?;
        check_count("remnants", self.to_delete.len(), MOST_MEMBERS)?;
        check_count("Services", self.services.len(), MOST_MEMBERS)?;
        check_host(&format!("member.{}", self.domain), names)?;
        for object in &self.to_delete {
            check_name("remnant", &object.name)?;
            if !SOURCE_KINDS.contains(&(&object.api_version, &object.kind)) {
                return Err(format!("the remnant {} is of a kind that no source has", object.name));
            }
        }
        self.services.keys().try_for_each(|service| check_name("Service", service))
    }
}

fn check_count(what: &str, count: usize, most: usize) -> Checked {
    if count <= most { Ok(()) } else { Err(format!("it has {count} {what}, and the limit is {most}")) }
}

/// A name in DNS, as Kubernetes asks of most objects.
pub(super) fn is_name(name: &str) -> bool {
    check_name("name", name).is_ok()
}

fn check_name(what: &str, name: &str) -> Checked {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-';
    let is_label = |label: &str| !label.is_empty() && label.bytes().all(is_allowed);
    if name.len() <= LONGEST_NAME && name.split('.').all(is_label) {
        Ok(())
    } else {
        Err(format!("`{name:.80}` is no name for a {what}"))
    }
}

/// A member's host is `MEMBER.SERVICE`, perhaps followed by `.NAMESPACE.svc` and a domain.
fn check_host(host: &str, names: &Names) -> Checked {
    check_name("host", host.strip_suffix('.').unwrap_or(host))?;
    match host.split('.').collect::<Vec<_>>()[..] {
        [_, _, namespace] | [_, _, namespace, "svc", ..] if namespace != names.namespace => {
            Err(format!("the host {host} is in another namespace"))
        }
        _ => Ok(()),
    }
}

fn json_bytes(value: &impl serde::Serialize) -> usize {
    serde_json::to_string(value).map_or(0, |json| json.len())
}
