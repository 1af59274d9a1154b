//! Volumes that are there before the ledger is: which may start again as they are, and what to advise about the rest.

use super::Draft;
use crate::model::{
    DataPath, Fenced, Incarnation, Ledger, Lineage, Names, Template, Version, Volume, Wait, keys, latest,
};
use crate::situation::{Situation, enrol_strays};

impl<'a> Draft<'a> {
    /// The one whose members this very EtcdCluster owns, which means that its ledger was lost. Else the spec's.
    pub(super) fn incarnation_to_revive(&self) -> Result<Option<Incarnation>, Wait> {
        let observed = self.situation.observed;
        let may_run = |incarnation: &Incarnation| observed.bar(incarnation).is_none();
        let lineages = observed.lineages();
        let newest = observed.latest_unbarred().map(|lineage| lineage.incarnation);
        let has_data = |wanted: &Incarnation| lineages.iter().any(|lineage| lineage.incarnation == *wanted);
        if let Some(own) = observed.own_members().filter_map(|member| member.incarnation()).find(may_run) {
            // The founder of a recovery is a member before it has data.
            let has_pod = observed.pods.values().any(|pod| pod.object.is_of(&own));
            return Ok(Some(if has_data(&own) || has_pod { own } else { newest.unwrap_or(own) }));
        }
        let Some(asked) = &observed.cluster.spec.reuse_volumes else { return Ok(None) };
        if may_run(asked) && (has_data(asked) || lineages.is_empty()) {
            return Ok(Some(asked.clone()));
        }
        if self.has_retained_volumes() { Ok(None) } else { Err(Wait::NothingToReuse(asked.clone())) }
    }

    pub(super) fn revive(&self, mut ledger: Ledger) -> Result<Ledger, Wait> {
        let observed = self.situation.observed;
        let lineages = observed.lineages();
        let own = lineages.iter().find(|lineage| lineage.incarnation == ledger.incarnation);
        ledger.born = own.and_then(|lineage| lineage.age.born);
        if let Some(ran) = own.and_then(Lineage::version)
            && observed.runs_here(&ledger.incarnation)
        {
            keep_minor_version(&mut ledger, ran);
        }
        enrol_strays(Situation { ledger: &ledger.clone(), ..self.situation }, &mut ledger);
        ledger.next = ledger.next.max(observed.first_free_number());
        if ledger.members.is_empty() {
            return Err(Wait::NothingToReuse(ledger.incarnation));
        }
        check_version(&ledger, ledger.members.iter().filter_map(|member| member.version).max())?;
        // Founders that never got a disk still have the cluster to form.
        let situation = Situation { ledger: &ledger, ..self.situation };
        let has_had_disks = situation.least_capacity().is_some() || ledger.goal.storage.memory;
        let claims_are_all_there = ledger.members.iter().all(|member| situation.volume(&member.name).is_some());
        ledger.formed = has_had_disks || !claims_are_all_there;
        if !ledger.formed {
            for founder in &mut ledger.members {
                founder.started = false;
                founder.trusted = None;
            }
        }
        Ok(ledger)
    }

    pub(super) fn has_retained_volumes(&self) -> bool {
        self.retained_volumes().next().is_some()
    }

    fn retained_volumes(&self) -> impl Iterator<Item = &'a Volume> + use<'a> {
        let volumes = self.situation.observed.volumes.values();
        volumes.filter(|volume| !volume.object.deleting && volume.object.incarnation().is_some())
    }

    /// A new incarnation, from the data of one that may not run, if a person has approved that. Otherwise the advice.
    pub(super) fn salvage(&self, mut ledger: Ledger) -> Result<Ledger, Wait> {
        let situation @ Situation { observed, .. } = self.situation;
        let lineages = observed.lineages();
        let (None, Some(barred)) = (observed.latest_unbarred(), latest(lineages.iter())) else {
            return Err(self.advise_reuse(&lineages));
        };
        let approval = situation.approval_to_salvage(&barred.incarnation);
        if situation.spec().recovery.as_ref().is_none_or(|recovery| recovery.approval != approval) {
            return Err(self.advise_salvage(barred, &approval));
        }
        check_version(&ledger, barred.version())?;
        let mut fenced =
            Fenced { incarnation: barred.incarnation.clone(), data: Default::default(), approval: Some(approval) };
        for (volume, memo) in &barred.volumes {
            let member = volume.object.member().unwrap_or_default();
            let folder = memo.origin.as_ref().map(|origin| origin.data.folder.clone());
            let folder = folder.unwrap_or_else(|| Names::data_folder(member, &barred.incarnation));
            fenced.data.insert(member.into(), DataPath { claim: volume.object.name.clone(), folder });
        }
        if let Some(name) = situation.spec().survivor().filter(|name| !fenced.data.contains_key(*name)) {
            return Err(Wait::BadRecovery(format!("{name} has no volume here")));
        }
        ledger.fenced = Some(fenced);
        ledger.restoring = true;
        ledger.born = ledger.born.max(barred.age.born.map(|born| born.saturating_add(1)));
        ledger.next = observed.first_free_number();
        self.enrol_founders(&mut ledger);
        Ok(ledger)
    }

    fn advise_reuse(&self, lineages: &[Lineage]) -> Wait {
        let observed = self.situation.observed;
        let newest = observed.latest_unbarred().and_then(|lineage| Some(lineage.volumes.first()?.0));
        let Some(volume) = newest.or_else(|| self.retained_volumes().next()) else {
            return Wait::RetainedVolumes(self.how_to_start_empty());
        };
        let incarnation = volume.object.incarnation().unwrap_or_default();
        let mut message = format!(
            "{} was left by an earlier cluster of this name. To start from that cluster's data, set \
             spec.bootstrap.reuseVolumes to \"{incarnation}\". {}",
            volume.object,
            self.how_to_start_empty()
        );
        for other in lineages.iter().map(|lineage| &lineage.incarnation).filter(|other| **other != incarnation) {
            message += &match observed.bar(other) {
                Some(bar) => format!(". The incarnation {other} is {bar}, and is never started"),
                None => format!(". The incarnation {other} is an earlier, unrelated cluster, and can be named instead"),
            };
        }
        Wait::RetainedVolumes(message)
    }

    fn advise_salvage(&self, barred: &Lineage, approval: &str) -> Wait {
        let names = self.situation.names();
        let bar = self.situation.observed.bar(&barred.incarnation).map(|bar| bar.to_string()).unwrap_or_default();
        // Of those that were members to the last, the oldest is surely no learner.
        let stayed = barred.volumes.iter().filter(|(_, memo)| memo.next == barred.age.next && !memo.retired);
        let members = stayed.filter_map(|(volume, _)| volume.object.member());
        let member = members.min_by_key(|member| names.number(member)).unwrap_or_default();
        Wait::RetainedVolumes(format!(
            "the data on the volumes of this name is {bar}, and is never started as it is. To make an independent \
             cluster from it, set spec.recovery to {{approval: {approval}, fromMember: {member}}}. {}",
            self.how_to_start_empty()
        ))
    }

    fn how_to_start_empty(&self) -> String {
        format!(
            "To start empty, delete its volumes, which have the label {}={}",
            keys::CLUSTER,
            self.situation.names().cluster
        )
    }
}

/// The edit that dropped the ledger may have changed the version too. That is then an edit like any other, and holds up
/// no repair. But nothing says which image of the user's own had the old version.
fn keep_minor_version(ledger: &mut Ledger, ran: Version) {
    let is_another = |template: &&Template| template.version.minor != ran.minor && !template.has_own_image();
    let Some(asked) = ledger.goal_template().filter(is_another) else { return };
    let template = Template { version: ran, ..asked.clone() };
    ledger.goal.template = template.hash();
    ledger.templates = [(template.hash(), template)].into();
}

fn check_version(ledger: &Ledger, ran: Option<Version>) -> Result<(), Wait> {
    let wanted = ledger.goal_template().map(|template| template.version.minor);
    match ran.filter(|ran| Some(ran.minor) != wanted) {
        Some(ran) => Err(Wait::UnsafeVersion(format!("the volumes hold etcd {ran}: start with that version"))),
        None => Ok(()),
    }
}
