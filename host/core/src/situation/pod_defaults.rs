//! Choosing the defaults of a template, and keeping them in step with its namespace.

use super::Situation;
use crate::model::{PodDefaults, Template};

impl Situation<'_> {
    /// For a template that the ledger does not hold yet.
    pub(super) fn first_defaults(self, template: &Template) -> PodDefaults {
        let mut defaults = self.fresh_defaults(template);
        // Members that run as the usual user have been allowed to, and another might not be able to read their data.
        let runs_as_usual_user =
            |present: &Template| !present.has_own_user() && present.defaults.assigned_user.is_none();
        if self.ledger.goal_template().is_some_and(runs_as_usual_user) {
            defaults.assigned_user = None;
        }
        defaults
    }

    /// For one that it holds. A namespace that has been restored elsewhere has another range.
    pub(super) fn present_defaults(self, template: &Template) -> PodDefaults {
        let recorded = template.defaults;
        let fresh = self.fresh_defaults(template);
        PodDefaults {
            go_limits: recorded.go_limits,
            delays_liveness: recorded.delays_liveness,
            assigned_user: recorded.assigned_user.map(|user| fresh.assigned_user.unwrap_or(user)),
            non_root: fresh.non_root,
        }
    }

    fn fresh_defaults(self, template: &Template) -> PodDefaults {
        let surroundings = &self.observed.surroundings;
        PodDefaults::new(template, surroundings.assigned_user, &surroundings.facts.namespace_labels)
    }
}
