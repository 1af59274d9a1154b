use super::NOTHING;
use crate::model::*;
use crate::testing::{ALIAS_ADDRESSES, settled};

fn planned(observed: &Observation) -> Vec<Aliases> {
    let aliases = |write| if let Write::StoreAliases { aliases, .. } = write { Some(aliases) } else { None };
    observed.writes().into_iter().filter_map(aliases).collect()
}

fn with_aliases() -> Observation {
    let mut observed = settled();
    observed.replace_demo_1();
    observed.store_network_objects();
    observed
}

#[test]
fn a_replaced_members_name_leads_to_the_service_in_each_family() {
    let mut observed = settled();
    observed.replace_demo_1();
    let leading_to = |address| Aliases {
        service: "demo-headless".into(),
        port_name: "client".into(),
        hostnames: ["demo-1".into()].into(),
        address,
    };
    assert_eq!(planned(&observed), ALIAS_ADDRESSES.map(leading_to));
    observed.store_network_objects();
    assert_eq!(observed.steps(), NOTHING);

    observed.service("demo-aliases").addresses.remove(0);
    assert_eq!(observed.steps(), ["delete EndpointSlice demo-aliases-ipv4"]);
}

#[test]
fn names_are_kept_with_no_quorum() {
    let mut observed = settled();
    observed.replace_demo_1();
    observed.probes.clear();
    observed.membership = None;
    assert_eq!(planned(&observed).len(), 2);
}

#[test]
fn the_service_is_made_only_for_a_name_that_lasts() {
    let makes_service = |member| {
        let mut observed = settled();
        observed.add_member(Role::Voter);
        observed.disown(member);
        observed.steps().contains(&"create Service demo-aliases".into())
    };
    assert_eq!(["demo-1", "demo-3"].map(makes_service), [true, false]);
}

#[test]
fn a_name_that_a_member_is_yet_to_get_is_no_alias() {
    let mut observed = settled();
    observed.replace_demo_1();
    observed.ledger_mut().goal.replicas = 7;
    assert_eq!(planned(&observed)[0].hostnames, ["demo-1".into()].into());
}

#[test]
fn aliases_go_with_the_service_that_they_lead_to() {
    let deletions = ["delete EndpointSlice demo-aliases-ipv4", "delete EndpointSlice demo-aliases-ipv6"];
    let mut observed = with_aliases();
    observed.service("demo-aliases").object.give_away();
    assert_eq!(observed.steps(), deletions);
    observed.services.remove("demo-aliases");
    assert_eq!(observed.steps()[1..], deletions);
}

#[test]
fn someone_elses_slice_is_reported_and_left_alone() {
    let mut observed = with_aliases();
    let slice = observed.alias_slices.get_mut(&Family::V4).unwrap();
    slice.object.give_away();
    slice.aliases = None;
    assert_eq!(observed.steps(), NOTHING);
    assert_eq!(observed.report(Ok(())).stalled.reason, "NameTaken");
}

#[test]
fn the_adopted_names_in_a_released_ledger_are_those_of_the_sources_members_that_remain() {
    let mut observed = settled();
    for (member, folder) in [("demo-0", "default.etcd"), ("demo-2", "demo-2.this")] {
        let data = DataPath { claim: Names::volume(member), folder: folder.into() };
        let host = format!("{member}.demo-headless.default.svc");
        observed.recorded(member).origin = Some(Origin { host, data, hooked_pod: None });
    }
    assert_eq!(observed.plan().ledger.adopted, ["demo-0"]);
}

#[test]
fn an_adopted_name_lasts_whatever_its_form_and_the_replica_count() {
    let mut observed = settled();
    observed.replace_demo_1();
    observed.ledger_mut().adopted = vec!["demo-x7k2p".into(), "demo-0".into()];
    assert_eq!(planned(&observed)[0].hostnames, ["demo-1".into(), "demo-x7k2p".into()].into());
}

#[test]
fn certificates_cover_the_names_with_and_without_the_dns_domain() {
    for domain in ["peers.default.svc", "peers.default.svc.cluster.local"] {
        let mut observed = settled();
        observed.take_over();
        observed.ledger_mut().source.as_mut().unwrap().domain = domain.into();
        observed.ask_for_managed(Side::Server, 0);
        observed.write_secrets();
        let hosts = &observed.installed().chains[&Side::Server].leaves[&Purpose::Server].subject.hosts;
        for host in ["*.peers.default.svc", "*.peers.default.svc.cluster.local"] {
            assert!(hosts.contains(host), "{host} is not among {hosts:?}");
        }
    }
}
