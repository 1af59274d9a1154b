//! Which incarnations have left data under a cluster's name, and which of them may run.
//!
//! Data belongs to one namespace and one line of descent. The volumes say so themselves, since they outlive the ledger.

use super::{Incarnation, Memo, Object, Observation, Volume, keys};
use crate::Timestamp;
use std::collections::BTreeMap;

/// What tells the later of two incarnations.
#[derive(Clone, Copy, Debug, PartialEq)]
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

impl Age {
    /// Release 0.1 recorded no time of birth, but a recovery goes on with the numbers.
    pub fn is_later_than(self, other: Self) -> bool {
        match (self.born, other.born) {
            (Some(mine), Some(theirs)) if mine != theirs => mine > theirs,
            _ => self.next > other.next,
        }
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

    /// `age` is what a ledger says, for an incarnation that may have no volume left to say it.
    pub fn bar(&self, incarnation: &Incarnation, age: Option<Age>) -> Option<Bar> {
        let lineages = self.lineages();
        let own = lineages.iter().find(|lineage| lineage.incarnation == *incarnation);
        if let Some(original) = own.and_then(|own| self.original_of(own)) {
            return Some(Bar::Copy(original));
        }
        let age = own.map(|own| own.age).or(age);
        // A stray claim that a backup tool brings back must not stop a cluster that runs here.
        let runs_here = self.has_members_of(incarnation);
        let supersedes_it = |other: &&Lineage| {
            let is_later = other.incarnation != *incarnation && age.is_some_and(|age| other.age.is_later_than(age));
            is_later && self.original_of(other).is_none() && (!runs_here || self.has_members_of(&other.incarnation))
        };
        if let Some(heir) = latest(lineages.iter().filter(supersedes_it)) {
            return Some(Bar::Superseded(heir.incarnation.clone()));
        }
        let mut volumes = self.volumes.values().filter(|volume| volume.object.is_of(incarnation));
        let heir = volumes.find_map(|volume| volume.object.label(keys::SUPERSEDED_BY))?;
        Some(Bar::Superseded(heir.into()))
    }

    /// The cluster that these volumes were made for, if that is another.
    pub fn original_of(&self, lineage: &Lineage) -> Option<String> {
        let here = self.cluster.names.to_string();
        let mut homes = lineage.volumes.iter().filter_map(|(_, memo)| memo.cluster.as_ref()).peekable();
        if homes.peek().is_none() {
            // Release 0.1 did not record it.
            return self.surroundings.running_elsewhere.get(&lineage.incarnation).cloned();
        }
        homes.find(|home| **home != here).cloned()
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
    lineages.reduce(|best, other| if other.age.is_later_than(best.age) { other } else { best })
}
