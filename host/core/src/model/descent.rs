//! Which incarnations have left data under a cluster's name, and which of them may run.
//!
//! Data belongs to one namespace and one line of descent. The volumes say so themselves, since they outlive the ledger.

use super::{Incarnation, Memo, Object, Observation, Version, Volume, keys};
use crate::Timestamp;
use std::collections::BTreeMap;

/// The later of two incarnations has the greater. Release 0.1 recorded no time of birth, but its recoveries went on
/// with the members' numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Age {
    pub born: Option<Timestamp>,
    /// The number of its next member.
    pub next: u32,
}

/// An incarnation, as its volumes tell of it.
#[derive(Clone, Debug)]
pub struct Lineage<'a> {
    pub incarnation: Incarnation,
    /// Those on which etcd has run.
    pub volumes: Vec<(&'a Volume, Memo)>,
    pub age: Age,
}

/// Why an incarnation's members must never start.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Bar {
    #[error("superseded by {0}")]
    Superseded(Incarnation),
    /// Its members would dial the original's, under the same IDs.
    #[error("a copy of the cluster {0}")]
    Copy(String),
}

impl Lineage<'_> {
    /// Whether a recovery made it from the other.
    pub fn descends_from(&self, other: &Self) -> bool {
        let names_it = self.volumes.iter().any(|(_, memo)| memo.parent.as_ref() == Some(&other.incarnation));
        // Release 0.1 started no new cluster beside an earlier one's volumes.
        let both_are_of_first_release = self.age.born.is_none() && other.age.born.is_none();
        names_it || (both_are_of_first_release && self.age > other.age)
    }

    /// The latest etcd that has run on its volumes.
    pub fn version(&self) -> Option<Version> {
        self.volumes.iter().map(|(_, memo)| memo.version).max()
    }

    /// What the label on its volumes says, which outlasts the volumes of that successor.
    fn superseded_by(&self) -> Option<Incarnation> {
        self.volumes.iter().find_map(|(volume, _)| volume.object.label(keys::SUPERSEDED_BY)).map(Incarnation::from)
    }

    /// The clusters that its volumes say they were made for. Release 0.1 did not record that.
    fn homes(&self) -> impl Iterator<Item = &String> {
        self.volumes.iter().filter_map(|(_, memo)| memo.cluster.as_ref())
    }
}

impl Observation {
    /// Each incarnation that has data on a volume here.
    pub fn lineages(&self) -> Vec<Lineage<'_>> {
        let mut by_incarnation: BTreeMap<Incarnation, Vec<_>> = BTreeMap::new();
        for volume in self.volumes.values().filter(|volume| !volume.object.deleting) {
            if let (Some(incarnation), Some(memo)) = (volume.object.incarnation(), volume.memo()) {
                by_incarnation.entry(incarnation).or_default().push((volume, memo));
            }
        }
        let mut lineages = Vec::new();
        for (incarnation, volumes) in by_incarnation {
            let born = volumes.iter().filter_map(|(_, memo)| memo.born).max();
            let next = volumes.iter().map(|(_, memo)| memo.next).max().unwrap_or(0);
            lineages.push(Lineage { incarnation, volumes, age: Age { born, next } });
        }
        lineages
    }

    /// The latest of those that may run.
    pub fn latest_unbarred(&self) -> Option<Lineage<'_>> {
        let unbarred = self.lineages().into_iter().filter(|lineage| self.bar(&lineage.incarnation).is_none());
        unbarred.max_by_key(|lineage| lineage.age)
    }

    pub fn bar(&self, incarnation: &Incarnation) -> Option<Bar> {
        let lineages = self.lineages();
        let own = lineages.iter().find(|lineage| lineage.incarnation == *incarnation)?;
        if let Some(original) = self.original_of(own) {
            return Some(Bar::Copy(original));
        }
        let is_known_here = own.homes().next().is_some();
        let is_from_elsewhere = |other: &Lineage| is_known_here && self.original_of(other).is_some();
        let heirs = lineages.iter().filter(|other| other.descends_from(own) && !is_from_elsewhere(other));
        let heir = match latest(heirs) {
            Some(heir) => heir.incarnation.clone(),
            None => own.superseded_by()?,
        };
        // A stray claim that a backup tool brings back must not stop a cluster that runs here.
        let another_has_members = self.own_members().any(|member| !member.is_of(incarnation));
        if self.runs_here(incarnation) && !another_has_members { None } else { Some(Bar::Superseded(heir)) }
    }

    /// The cluster that these volumes were made for, if that is another.
    pub fn original_of(&self, lineage: &Lineage) -> Option<String> {
        if lineage.homes().next().is_none() {
            return self.surroundings.running_elsewhere.get(&lineage.incarnation).cloned();
        }
        let here = self.cluster.names.to_string();
        lineage.homes().find(|home| **home != here).cloned()
    }

    /// Whether this very EtcdCluster owns an EtcdMember or the ConfigMap of that incarnation.
    pub fn runs_here(&self, incarnation: &Incarnation) -> bool {
        let config_map =
            self.config_map.iter().map(|map| &map.object).filter(|map| map.is_owned_by(self.cluster.uid()));
        self.own_members().chain(config_map).any(|object| object.is_of(incarnation))
    }

    /// The EtcdMembers that this very EtcdCluster owns, of whatever incarnation.
    pub fn own_members(&self) -> impl Iterator<Item = &Object> {
        self.members.values().filter(|member| member.is_owned_by(self.cluster.uid()) && !member.deleting)
    }

    pub fn has_members_of(&self, incarnation: &Incarnation) -> bool {
        self.own_members().any(|member| member.is_of(incarnation))
    }

    /// The first number that no volume or EtcdMember here has, or has heard of.
    pub fn first_free_number(&self) -> u32 {
        let objects = self.volumes.values().map(|volume| &volume.object).chain(self.members.values());
        let taken = objects.filter_map(|object| self.cluster.names.number(object.member()?)?.checked_add(1));
        let remembered = self.lineages().into_iter().map(|lineage| lineage.age.next);
        taken.chain(remembered).filter(|next| *next < super::LAST_NUMBER).max().unwrap_or(0)
    }
}

pub fn latest<'a, 'b>(lineages: impl Iterator<Item = &'a Lineage<'b>>) -> Option<&'a Lineage<'b>> {
    lineages.max_by_key(|lineage| lineage.age)
}
