//! The events that make the simulated cluster like a real one, as far as a policy can tell.

use crate::told::Place;
use quorate_core::Pairs;
use quorate_core::model::{Alarm, Health, MemberView, Ownership, Problem, Role, Version, View};

/// The operator works these out from the state of the cluster, which the history changes.
const MODELLED_FACTS: [&str; 5] = ["allowance.", "edit.", "request.", "version.", "member."];
const MOST_MEMBERS: u32 = 9;

fn voters(view: &View) -> impl Iterator<Item = &MemberView> {
    let members = view.members.iter();
    members
        .filter(|member| member.role == Role::Voter && member.ownership != Ownership::Foreign)
        .take(MOST_MEMBERS as usize)
}

pub(super) fn opening(view: &View) -> String {
    let replicas = voters(view).count().max(1);
    let mut line = format!("cluster replicas={replicas}");
    if let Ok(version) = view.cluster.version.parse::<Version>() {
        line += &format!(" version={version}");
    }
    if !view.cluster.room_for_spare && replicas > 1 {
        line += " spare=false";
    }
    line
}

pub(super) fn events(view: &View) -> Vec<String> {
    let zones: Vec<_> = voters(view).map(|member| member.zone.as_deref().unwrap_or("-")).collect();
    let mut lines = vec![format!("tell namespace {}", view.cluster.namespace), format!("zones {}", zones.join(","))];
    let mut tell = |place: Place, member: &str, pairs: &Pairs| {
        lines.extend(pairs.iter().map(|(key, value)| place.event(member, key, Some(value))));
    };
    tell(Place::Label, "", &view.cluster.labels);
    tell(Place::Annotation, "", &view.cluster.annotations);
    let mut facts = view.facts.clone();
    facts.retain(|key, _| key != "hypothetical" && !MODELLED_FACTS.iter().any(|prefix| key.starts_with(prefix)));
    let mut troubles = Vec::new();
    for (number, member) in voters(view).enumerate() {
        let name = format!("demo-{number}");
        tell(Place::MemberLabel, &name, &without_own(&member.labels));
        tell(Place::MemberAnnotation, &name, &without_own(&member.annotations));
        for (key, value) in &view.facts {
            let own = key.strip_prefix(&format!("member.{}.", member.name));
            if let Some(own) = own.filter(|own| *own != "node.ready") {
                facts.insert(format!("member.{name}.{own}"), value.clone());
            }
        }
        troubles.extend(trouble(member).map(|event| format!("{event} {name}")));
    }
    tell(Place::Fact, "", &facts);
    if view.members.iter().any(|member| member.alarms.contains(&Alarm::NoSpace)) {
        lines.push("fill".into());
    }
    lines.extend(troubles);
    if view.members.iter().any(|member| member.outdated) {
        lines.push("edit flags=9".into());
    }
    if view.desired() != zones.len() {
        lines.push(format!("edit replicas={}", view.cluster.replicas.min(MOST_MEMBERS)));
    }
    lines
}

/// The operator's own name the real member.
fn without_own(pairs: &Pairs) -> Pairs {
    let mut pairs = pairs.clone();
    pairs.retain(|key, _| !key.starts_with("etcd.quorate.dev/"));
    pairs
}

fn trouble(member: &MemberView) -> Option<&'static str> {
    if member.problem.as_ref().is_some_and(Problem::means_data_is_gone) {
        Some("wipe")
    } else if member.problem == Some(Problem::NodeLost) {
        Some("lose")
    } else if member.health == Health::Unhealthy {
        Some("stop")
    } else if member.must_be_replaced() {
        Some("mark")
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use quorate_core::model::{Health, MemberView, View, example};

    #[test]
    fn members_are_renamed_and_keep_what_is_theirs() {
        let member = |name: &str, zone: Option<&str>| MemberView {
            name: name.into(),
            zone: zone.map(String::from),
            ..example::member()
        };
        let members = vec![member("etcd-4", Some("east")), member("etcd-7", None), member("etcd-9", Some("west"))];
        let mut view = View { members, ..example::view() };
        view.cluster.replicas = 5;
        view.cluster.annotations.insert("example.com/note".into(), "two\nlines".into());
        view.members[2].health = Health::Unhealthy;
        for key in ["member.etcd-7.node.cordoned", "member.etcd-7.node.ready", "edit.id", "platform.incident"] {
            view.facts.insert(key.into(), "true".into());
        }
        let expected = [
            "tell namespace default",
            "zones east,-,west",
            "tell annotation example.com/note=two lines",
            "tell fact member.demo-1.node.cordoned=true",
            "tell fact platform.incident=true",
            "stop demo-2",
            "edit replicas=5",
        ];
        assert_eq!(super::events(&view), expected);
    }
}
