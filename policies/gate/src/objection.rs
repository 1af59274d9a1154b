//! What a rule has against a change, and how several objections make one answer.

use quorate_policy::Timestamp;

/// The host cuts a reason to this many characters.
const LONGEST_REASON: usize = 300;
const SEPARATOR: &str = "; ";

/// Neither text may hold an age or a countdown, since each new reason is written to the cluster's status.
pub struct Objection {
    pub reason: String,
    /// Stands in for `reason` where there is no room for it. Those of all the rules fit together.
    pub brief: String,
    pub until: Option<Timestamp>,
}

impl Objection {
    pub fn new(reason: impl Into<String>, brief: impl Into<String>) -> Self {
        Self { reason: reason.into(), brief: brief.into(), until: None }
    }
}

/// Names every objection. Each is given in full if there is room, and the last has the first claim to it.
pub fn reason(objections: &[Objection]) -> String {
    let length = |text: &str| text.chars().count();
    let mut parts: Vec<&str> = objections.iter().map(|objection| objection.brief.as_str()).collect();
    let mut total = length(&parts.join(SEPARATOR));
    for (part, objection) in parts.iter_mut().zip(objections).rev() {
        let total_in_full = total - length(part) + length(&objection.reason);
        if total_in_full <= LONGEST_REASON {
            *part = &objection.reason;
            total = total_in_full;
        }
    }
    parts.join(SEPARATOR)
}

/// When they will all have ended. None if that is not known of every one.
pub fn last_end(objections: &[Objection]) -> Option<Timestamp> {
    objections.iter().try_fold(0, |latest: Timestamp, objection| Some(latest.max(objection.until?)))
}
