//! What the catalog knows of one EtcdPolicy: the spec that last loaded, and a newer one that has not.

use super::backoff::StandIn;
use super::scope::{Labels, Scope};
use super::shadow::Score;
use kube::ResourceExt;
use kube::api::DynamicObject;
use quorate_api::policy::Mode;
use quorate_core::model::{Hook, WantedFacts};
use quorate_core::policy::{Identity, Policy};
use std::sync::Arc;

const STILL_LOADING: &str = "it is still loading";

pub struct Entry {
    pub version: Version,
    pub loaded: Option<Loaded>,
    /// The spec as it stands, unless that is the one that has loaded.
    pub pending: Option<Pending>,
    /// Its status says that it has loaded, perhaps before the operator restarted.
    has_ever_loaded: bool,
}

/// Tells one spec of one object from any other of the same name.
#[derive(Clone, PartialEq)]
pub struct Version {
    pub uid: Option<String>,
    pub generation: Option<i64>,
}

pub struct Loaded {
    pub scope: Scope,
    pub policy: Arc<dyn Policy>,
    /// Set for a shadow policy.
    pub score: Option<Arc<Score>>,
}

pub struct Pending {
    /// None if it cannot be told which clusters it is for.
    scope: Option<Scope>,
    pub why: String,
}

/// How a policy presents itself to a cluster that it selects.
#[derive(Clone, Copy)]
pub enum Offer<'a> {
    Module(&'a Loaded),
    /// It has no module for this cluster, and is in force all the same.
    Failure {
        scope: &'a Scope,
        why: &'a str,
    },
    /// It has no module, and is not in force.
    Nothing {
        scope: &'a Scope,
        why: &'a str,
    },
}

impl Version {
    pub fn of(object: &DynamicObject) -> Self {
        Self { uid: object.uid(), generation: object.metadata.generation }
    }
}

impl Entry {
    /// What an earlier spec of the same object has loaded goes on serving.
    pub fn new(object: &DynamicObject, earlier: Option<Self>) -> Self {
        let version = Version::of(object);
        let loaded = match earlier {
            Some(earlier) if earlier.version == version => return earlier,
            Some(earlier) if earlier.version.uid == version.uid => earlier.loaded,
            Some(_) | None => None,
        };
        let pending = Pending { scope: pending_scope(object), why: STILL_LOADING.into() };
        Self { version, loaded, pending: Some(pending), has_ever_loaded: object.data["status"]["digest"].is_string() }
    }

    /// There are two only while an edit that changes the hook or the mode has not loaded.
    pub fn offers(&self, labels: &Labels) -> impl Iterator<Item = Offer<'_>> {
        let loaded = self.loaded.as_ref().filter(|loaded| loaded.scope.selects(labels));
        loaded.map(Offer::Module).into_iter().chain(self.pending_offer(labels, loaded))
    }

    fn pending_offer(&self, labels: &Labels, last_good: Option<&Loaded>) -> Option<Offer<'_>> {
        let Pending { scope, why } = self.pending.as_ref()?;
        let scope = scope.as_ref()?;
        let is_served_by_last_good =
            last_good.is_some_and(|loaded| loaded.scope.hook == scope.hook && loaded.scope.mode == Mode::Enforce);
        if scope.mode == Mode::Shadow || is_served_by_last_good || !scope.selects(labels) {
            return None;
        }
        if scope.is_required || self.was_lost_in_restart() {
            return Some(Offer::Failure { scope, why });
        }
        if self.loaded.is_some() {
            return None;
        }
        Some(Offer::Nothing { scope, why })
    }

    fn was_lost_in_restart(&self) -> bool {
        self.has_ever_loaded && self.loaded.is_none()
    }

    /// Those of the last good spec, and of the spec as it stands.
    pub fn scopes(&self) -> impl Iterator<Item = &Scope> {
        self.loaded.iter().map(|loaded| &loaded.scope).chain(self.pending_scope())
    }

    fn pending_scope(&self) -> Option<&Scope> {
        self.pending.as_ref()?.scope.as_ref()
    }

    /// What it means for its clusters that its module has just failed to load.
    pub fn consequence(&self) -> &'static str {
        let enforcing = self.pending_scope().filter(|scope| scope.mode == Mode::Enforce);
        let is_required = enforcing.is_some_and(|scope| scope.is_required);
        let is_gate = enforcing.is_some_and(|scope| scope.hook == Hook::Gate);
        if enforcing.is_some_and(|scope| scope.selector_flaw.is_some()) {
            "Until its selectors can be read, it holds changes to every cluster that the rest of them select"
        } else if self.loaded.is_some() && is_required {
            "The last good module is still serving, and it counts as failing for any cluster that only the new spec selects"
        } else if self.loaded.is_some() {
            "The last good module is still serving"
        } else if self.pending_scope().is_none() {
            "It cannot be told which clusters it is for, so it is not in force"
        } else if is_gate {
            "It holds changes to its clusters until it loads"
        } else if is_required {
            "It is required, so for its clusters it counts as failing until it loads"
        } else if self.has_ever_loaded {
            "It served before the operator restarted, so for its clusters it counts as failing until it loads"
        } else {
            "It has never loaded, so it is not in force"
        }
    }
}

/// A selector with a flaw may select far too much. That is safe only for a gate, and only if it holds no repair.
fn pending_scope(object: &DynamicObject) -> Option<Scope> {
    let scope = Scope::read(&object.data["spec"]).ok()?;
    if scope.selector_flaw.is_none() {
        Some(scope)
    } else if scope.hook == Hook::Gate {
        Some(Scope { holds_repairs: false, ..scope })
    } else {
        None
    }
}

impl Loaded {
    pub fn wants_latency(&self) -> bool {
        self.scope.wants_latency || self.policy.wanted_facts().contains(&WantedFacts::Latency)
    }
}

impl<'a> Offer<'a> {
    pub fn scope(self) -> &'a Scope {
        match self {
            Self::Module(loaded) => &loaded.scope,
            Self::Failure { scope, .. } | Self::Nothing { scope, .. } => scope,
        }
    }

    /// What answers for the policy of this name.
    pub fn policy(self, name: &str) -> Arc<dyn Policy> {
        match self {
            Self::Module(loaded) => loaded.policy.clone(),
            Self::Failure { why, .. } | Self::Nothing { why, .. } => {
                let identity = Arc::new(Identity { name: name.into(), ..Identity::default() });
                Arc::new(StandIn { identity, why: not_loaded(why) })
            }
        }
    }

    /// A required policy that has no module never gives way to the built-in one.
    pub fn falls_back(self) -> bool {
        match self {
            Self::Module(loaded) => loaded.scope.fall_back,
            Self::Failure { scope, .. } | Self::Nothing { scope, .. } => scope.fall_back && !scope.is_required,
        }
    }
}

pub fn not_loaded(why: &str) -> String {
    format!("its module is not loaded: {why}")
}
