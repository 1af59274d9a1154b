//! `plan`: the forecast for an edit, made from what an operator could see of the world.

use crate::Simulation;
use crate::forecast::{self, Refusals};
use crate::world::World;
use quorate_core::model::{Observation, Reads};

impl Simulation {
    /// What an operator would see now.
    pub fn observation(&self) -> Observation {
        observe(self.world().clone())
    }

    pub(super) fn plan(&mut self, fields: &[&str]) -> Option<()> {
        let mut edited = self.world().clone();
        edited.edit(fields)?;
        let observed = observe(edited);

        let planner = self.operator().setup.planner.clone();
        let forecast = forecast::run(&observed, planner, Refusals::new(), || true)?;
        let mut operator = self.operator();
        for step in &forecast.steps {
            let mut line = format!("would {}", step.summary);
            line.extend(step.holds.iter().map(|hold| format!(", held by {}", hold.gate)));
            if step.outage {
                line += ", with an outage";
            }
            operator.log.push(line);
        }
        operator.log.push(format!("{:?}: {}", forecast.outcome, forecast.message));
        Some(())
    }
}

fn observe(mut world: World) -> Observation {
    let mut observed = world.observe(&world.api, Reads::Live);
    let voter = observed.probes.iter().find(|(_, probe)| probe.read);
    observed.membership = voter.and_then(|(voter, _)| world.list_members(voter, &observed.credentials));
    observed
}
