//! Giving a cluster its first ledger: a new incarnation, an old one whose members or volumes remain, or a source's.

use super::Pass;
use crate::learn::enrol_strays;
use crate::ledger::{FORMAT, Ledger, Seat};
use crate::observation::Observation;
use crate::situation::Situation;
use crate::step::{Step, Write};
use crate::wait::Wait;

impl Pass<'_> {
    pub(super) fn found(&mut self) {
        let seen = self.situation.seen;
        match first_ledger(seen) {
            Ok(ledger) => {
                let Some(first) = ledger.seats.first() else { return };
                let trial = Situation { seen, ledger: &ledger }.try_pod(&first.name);
                let summary = match &ledger {
                    Ledger { source: Some(_), .. } => "begin to adopt the source",
                    Ledger { formed: true, .. } => "revive the cluster from its volumes",
                    _ => "found the cluster",
                };
                self.propose(Step::new(summary, [trial, Write::ledger(ledger)]));
            }
            Err(wait) => self.wait(wait),
        }
    }
}

fn first_ledger(seen: &Observation) -> Result<Ledger, Wait> {
    let cluster = &seen.cluster;
    let (goal, template) = cluster.spec.wanted.clone().map_err(Wait::InvalidSpec)?;
    let version = template.version;
    let mut ledger = Ledger {
        format: FORMAT,
        cluster: cluster.names.to_string(),
        incarnation: seen.chance.clone(),
        templates: [(goal.revision.clone(), template)].into(),
        goal,
        progressed: seen.now,
        ..Ledger::default()
    };
    // A member that this very object owns means that its ledger was dropped, as `kubectl replace` does.
    let own_member = seen.members.values().find(|member| member.object.is_owned_by(&cluster.uid));
    let earlier = own_member.and_then(|it| it.object.incarnation.clone()).or(cluster.spec.reuse_volumes.clone());
    if let Some(survey) = seen.survey.clone().filter(|_| earlier.is_none()) {
        return survey.map_err(Wait::SourceRefused);
    }
    if let Some(incarnation) = earlier {
        ledger = Ledger { incarnation, formed: true, ..ledger };
        enrol_strays(Situation { seen, ledger: &ledger.clone() }, &mut ledger);
        if let Some(ran) = ledger.seats.iter().filter_map(|seat| seat.version).max()
            && ran.minor != version.minor
        {
            return Err(Wait::UnsafeVersion(format!("the volumes hold etcd {ran}: start with that version")));
        }
        return if ledger.seats.is_empty() { Err(Wait::NothingToReuse(ledger.incarnation)) } else { Ok(ledger) };
    }
    let mut volumes = seen.volumes.values().map(|volume| &volume.object).filter(|volume| !volume.deleting);
    if let Some((volume, incarnation)) = volumes.find_map(|it| Some((it.to_string(), it.incarnation.clone()?))) {
        return Err(Wait::RetainedVolumes { volume, incarnation });
    }
    // Restored data makes a cluster of one, which then grows like any other.
    ledger.seeding = cluster.spec.restore;
    for number in 0..if ledger.seeding { ledger.goal.replicas.min(1) } else { ledger.goal.replicas } {
        ledger.enrol(number, Seat { name: cluster.names.member(number), created: seen.now, ..Seat::default() });
    }
    Ok(ledger)
}
