//! `follow`: a user who reads status, and does whatever it advises.

use crate::Simulation;
use crate::world::{Issuer, PASSWORD_SET_BY_HAND, PLANTED_INCARNATION, value_after};

impl Simulation {
    /// None if there is no advice.
    pub(super) fn follow_advice(&mut self) -> Option<()> {
        let messages: Vec<String> = self.operator().report.waits.iter().map(ToString::to_string).collect();
        let event = messages.iter().find_map(|message| self.event_advised_by(message))?;
        self.play(&event)?;
        self.operator().note(format!("(the user follows the advice: {event})"));
        // Nobody acts twice on one reading.
        self.operator().report.waits.clear();
        Some(())
    }

    fn event_advised_by(&self, message: &str) -> Option<String> {
        let world = self.world();
        let manifest = &world.manifest;
        if let Some(quoted) = value_after(message, "reuseVolumes to \"") {
            let incarnation = quoted.split('"').next()?;
            // The user knows better than to start from someone else's data.
            return if incarnation == PLANTED_INCARNATION { None } else { Some(format!("edit reuse={incarnation}")) };
        }
        if let Some(command) = value_after(message, "kubectl annotate qmember ") {
            return Some(format!("mark {}", command.split(' ').next()?));
        }
        if let Some(rest) = value_after(message, "the volumes hold etcd ") {
            return Some(format!("edit version={}", rest.split(':').next()?));
        }
        if let Some(rest) = value_after(message, "set replicas to ") {
            return Some(format!("edit spare=true replicas={}", rest.split(' ').next()?));
        }
        let is_gone_for_good = world.recovery.is_needed;
        let size = manifest.storage.bytes >> 30;
        let mut disks = world.machines.values().filter_map(|machine| machine.disk.as_ref());
        let size_is_outgrown = disks.any(|disk| disk.fills >= Some(manifest.storage.bytes));
        let latest_version = world
            .machines
            .values()
            .filter(|machine| machine.process.is_some())
            .map(|machine| machine.template.version)
            .max();
        if message.contains("set spec.recovery") && is_gone_for_good {
            Some("approve".into())
        } else if message.contains("name root's password in spec.auth") {
            Some(format!("edit password={}", world.etcd.root_password.unwrap_or(PASSWORD_SET_BY_HAND).0))
        } else if message.to_lowercase().contains("raise storage.size") && size_is_outgrown {
            Some(format!("edit size={}", size + 1))
        } else if message.contains("Put spec.version back") {
            Some(format!("edit version={}", latest_version?))
        } else if message.contains("Put spec.tls back") && manifest.issuer == Issuer::Managed {
            Some("edit issuer=secret".into())
        } else if message.contains("Put spec.tls back") || message.contains("Issue one that is") {
            Some("renew".into())
        } else {
            None
        }
    }
}
