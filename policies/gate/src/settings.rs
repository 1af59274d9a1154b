//! Reading and checking the gate's settings. Every error names its key.

use crate::after::After;
use crate::approval::{self, Approval};
use crate::backup::BackupWithin;
use crate::except::Dates;
use crate::freeze::FreezeAnnotation;
use crate::only::Only;
use crate::schedule::Schedule;
use crate::window::Window;
use crate::zone::ZoneName;
use serde::{Deserialize, Deserializer};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Gate {
    windows: Vec<Window>,
    except: Vec<Dates>,
    time_zone: Option<ZoneName>,
    #[serde(deserialize_with = "not_null")]
    pub freeze_annotation: Option<FreezeAnnotation>,
    #[serde(deserialize_with = "not_null")]
    pub backup_within: Option<BackupWithin>,
    #[serde(deserialize_with = "approval::read")]
    pub approval: Option<Approval>,
    #[serde(deserialize_with = "not_null")]
    pub after: Option<After>,
    pub only: Only,
}

/// A rule whose value was forgotten, which YAML reads as null, must not pass for one that was left out.
fn not_null<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

impl Gate {
    pub fn schedule(&self) -> Schedule<'_> {
        Schedule { windows: &self.windows, except: &self.except, time_zone: self.time_zone.as_ref() }
    }

    pub fn check(&self) -> Result<(), String> {
        let has_rule = self.schedule().is_given()
            || self.freeze_annotation.is_some()
            || self.backup_within.is_some()
            || self.approval.is_some()
            || self.after.is_some();
        if !has_rule {
            return Err(
                "there is no rule: give windows, except, freezeAnnotation, backupWithin, approval or after".into()
            );
        }
        if self.after.is_some() && !self.only.includes_versions() {
            return Err("only: it leaves out changes of version, which are all that `after` holds: add them".into());
        }
        self.schedule().check()?;
        self.freeze_annotation.iter().try_for_each(FreezeAnnotation::check)?;
        self.backup_within.iter().try_for_each(BackupWithin::check)?;
        self.approval.iter().try_for_each(Approval::check)?;
        self.after.iter().try_for_each(After::check)?;
        self.only.check()
    }
}
