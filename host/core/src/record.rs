//! A decision record: one line of the decision log, with all that it takes to replay the decision.
//!
//! Later releases must read every record that this one writes.

use crate::Timestamp;
use crate::guard::Refusal;
use crate::model::{Decision, Hook, Input};
use crate::policy::{Consultation, Identity};
use crate::words::words;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub format: u32,
    pub time: Timestamp,
    /// `namespace/name`.
    pub cluster: String,
    pub hook: Hook,
    pub policy: Arc<Identity>,
    /// The policy's answer, or else how it failed to give one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decision: Option<Decision>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    /// The guard's verdict, if it was not approval.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refusal: Option<Refusal>,
    pub outcome: Effect,
    /// Why the step failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// What the policy logged.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub log: Vec<String>,
    pub fuel: u64,
    pub input: Input,
}

words!(
    /// What came of a decision.
    Effect {
        /// It asked for no change, or the policy was asked only to show its answer.
        Noted = "noted",
        Done = "done",
        /// The step was tried and failed. It may yet be finished without another decision.
        Failed = "failed",
        /// Something changed first, so the policy is asked again.
        Overtaken = "overtaken",
        /// The policy failed or was refused.
        Held = "held",
        /// It came from a shadow policy, which never acts.
        Shadow = "shadow",
    }
);

impl Record {
    pub fn new(asked: &Consultation, outcome: Effect, error: Option<String>) -> Self {
        let view = &asked.input.view;
        Self {
            format: FORMAT,
            time: view.now,
            cluster: format!("{}/{}", view.cluster.namespace, view.cluster.name),
            hook: asked.hook,
            policy: asked.policy.clone(),
            decision: asked.answer.decision.clone().ok(),
            failure: asked.answer.decision.clone().err(),
            refusal: asked.refusal.clone(),
            outcome,
            error,
            log: asked.answer.log.clone(),
            fuel: asked.answer.fuel,
            input: asked.input.clone(),
        }
    }

    pub fn parse(line: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        match serde_json::from_str(line).map_err(|error| error.to_string())? {
            Versioned { format: FORMAT } => serde_json::from_str(line).map_err(|error| error.to_string()),
            Versioned { format } => Err(format!("it has format {format}, and this release reads {FORMAT}: upgrade")),
        }
    }

    /// The answer in words.
    pub fn answer(&self) -> String {
        match (&self.decision, &self.failure) {
            (Some(decision), _) => format!("{}: {}", self.input.describe(&decision.action), decision.reason),
            (None, failure) => format!("failed: {}", failure.as_deref().unwrap_or_default()),
        }
    }
}
