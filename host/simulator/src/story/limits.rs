//! What a line of a story may ask for. Policy authors write stories too, so each line must end soon, whatever it says.

pub const LONGEST_LINE: usize = 1000;
/// Each second is simulated. `skip to` goes further at no cost.
const LONGEST_EVENT: u64 = 24 * 3600;
const CENTURY: u64 = 100 * 365 * 24 * 3600;

/// The highest value of each field that has one. Where the CRD has a limit, it is that.
const HIGHEST: [(&str, u64); 10] = [
    ("replicas", 15),
    ("budget", 100),
    ("pdb", 15),
    ("size", 1 << 20),
    ("size-back", 1 << 20),
    ("annotations", 256),
    ("lifetime", CENTURY),
    ("ca-lifetime", CENTURY),
    ("retain-for", CENTURY),
    ("backup", 1000),
];

/// How long an event lasts.
pub fn duration(seconds: &str) -> Option<u64> {
    seconds.parse().ok().filter(|seconds| *seconds <= LONGEST_EVENT)
}

/// How long a certificate lasts.
pub fn lifetime(seconds: &str) -> Option<u64> {
    seconds.parse().ok().filter(|seconds| *seconds <= CENTURY)
}

/// Whether a field of the manifest may have this value, if it is of the right type.
pub fn allows(field: &str, value: &str) -> bool {
    let Some((_, highest)) = HIGHEST.iter().find(|(limited, _)| *limited == field) else { return true };
    let Ok(number) = value.parse::<u64>() else { return true };
    number <= *highest
}

#[cfg(test)]
mod tests {
    use crate::{Setup, Simulation};

    #[test]
    fn a_line_past_a_limit_is_refused() {
        let mut simulation = Simulation::new(Setup::default());
        simulation.play("create").unwrap();
        let long = format!("annotate note={}", "x".repeat(1000));
        let lines = ["run 86401", "sleep 99999999999", "edit replicas=16", "edit version=3.100.0", "edit size=9999999"];
        for line in lines.into_iter().chain([long.as_str()]) {
            assert_eq!(simulation.play(line), None, "{line}");
        }
        assert_eq!(simulation.play("edit replicas=15"), Some(()));
    }

    #[test]
    fn a_history_has_one_opening_which_comes_first() {
        let mut simulation = Simulation::new(Setup::default());
        let lines = ["run 1", "edit replicas=5", "skip to 2025-01-01T00:00:00Z", "create", "adopt", "run 1"];
        assert_eq!(lines.map(|line| simulation.play(line).is_some()), [false, false, true, true, false, true]);
    }
}
