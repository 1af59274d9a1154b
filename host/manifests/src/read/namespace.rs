//! What a namespace demands of its Pods, and what to set when it refuses one.

use quorate_core::Pairs;
use quorate_core::model::AssignedUser;

/// OpenShift's annotations on a namespace. Each lists blocks, as `FIRST/COUNT` or `FIRST-LAST`.
const UID_RANGE: &str = "openshift.io/sa.scc.uid-range";
const GROUP_RANGE: &str = "openshift.io/sa.scc.supplemental-groups";
/// All that [`assigned_user`] reads.
pub const RANGE_ANNOTATIONS: [&str; 2] = [UID_RANGE, GROUP_RANGE];

/// The user and group that OpenShift itself would give a Pod that names none.
pub fn assigned_user(annotations: &Pairs) -> Option<AssignedUser> {
    let first_of = |key: &str| {
        let first: u32 = annotations.get(key)?.split(['/', '-']).next()?.trim().parse().ok()?;
        let is_usable = first > 0 && i32::try_from(first).is_ok();
        is_usable.then_some(first)
    };
    let user = first_of(UID_RANGE)?;
    Some(AssignedUser { user, fs_group: first_of(GROUP_RANGE).unwrap_or(user) })
}

/// The API server's refusal of a Pod, followed by the field that would satisfy it, where that can be told.
pub fn with_advice(refusal: String) -> String {
    let says = |words: &[&str]| words.iter().any(|word| refusal.contains(word));
    let advice = if says(&["runAsNonRoot"]) {
        "Name a user other than root in spec.securityContext, or have the namespace choose one: set \
         spec.securityContext to {} and spec.podTemplate.spec.securityContext.runAsNonRoot to true"
    } else if says(&["runAsUser", "fsGroup", "security context constraint"]) {
        "Set spec.securityContext to a user and fsGroup that the namespace allows, or to {} if it assigns them"
    } else if says(&["must specify limits.", "must specify requests."]) {
        "Set them in spec.resources, which the agent's Pods follow unless spec.agent.resources is set, and on each \
         container that spec.podTemplate adds"
    } else {
        return refusal;
    };
    format!("{refusal}. {advice}")
}
