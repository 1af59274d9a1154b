//! The cases that would misdirect a name, cut members off, or take away what protects them.

use super::case::*;
use crate::model::*;
use crate::testing::{ALIAS_ADDRESSES, object};

/// Keeps the name of demo-1, which has been replaced, but for the change.
fn alias(name: &'static str, change: impl FnOnce(&mut Observation, &mut Metadata, &mut Aliases)) -> Case {
    write(name, |observed| {
        observed.replace_demo_1();
        let controller = Some(observed.service("demo-aliases").object.reference());
        let mut metadata = Metadata { controller, ..Metadata::default() };
        let mut aliases = Aliases {
            service: "demo-headless".into(),
            port_name: "client".into(),
            hostnames: ["demo-1".into()].into(),
            address: ALIAS_ADDRESSES[0],
        };
        change(observed, &mut metadata, &mut aliases);
        Write::StoreAliases { name: "demo-aliases-ipv4".into(), existing: None, metadata, aliases }
    })
}

fn store_policy(existing: Option<Object>) -> Write {
    let ingress = Ingress { cluster: "demo".into(), operator_namespace: "quorate".into(), callers: Callers::default() };
    Write::StoreNetworkPolicy { name: "demo-members".into(), existing, metadata: Metadata::default(), ingress }
}

pub fn alias_is_no_members_name() -> Vec<Case> {
    vec![
        alias("a voter's name is made an alias", |_, _, aliases| _ = aliases.hostnames.insert("demo-0".into())),
        alias("the next member's name is made an alias", |_, _, aliases| _ = aliases.hostnames.insert("demo-4".into())),
    ]
}

pub fn alias_leads_to_own_service() -> Vec<Case> {
    vec![
        alias("an alias leads to a Pod", |observed, _, aliases| {
            aliases.address = observed.endpoints["demo-0"].address.ip()
        }),
        alias("an alias could outlive its address", |_, metadata, _| metadata.controller = None),
        alias("an alias is put under another Service", |_, _, aliases| aliases.service = "other".into()),
        alias("an alias leads to someone else's Service", |observed, _, _| {
            observed.service("demo-aliases").object.give_away();
        }),
    ]
}

pub fn rewrites_only_its_own() -> Vec<Case> {
    let owned_by = |kind: Kind, name: &str| {
        let controller = Some(object(kind, name, Metadata::default()).reference());
        object(Kind::EndpointSlice, "demo-aliases-ipv4", Metadata { controller, ..Metadata::default() })
    };
    vec![
        write("a NetworkPolicy that someone made by hand is replaced", |_| {
            store_policy(Some(object(Kind::NetworkPolicy, "demo-members", Metadata::default())))
        }),
        write("another Service's slice is deleted", |_| Write::DeleteUnwanted(owned_by(Kind::Service, "other"))),
        write("another cluster's slice is deleted", |_| Write::DeleteUnwanted(owned_by(Kind::Cluster, "other"))),
    ]
}

pub fn network_policy_waits_for_takeover() -> Vec<Case> {
    vec![write("a NetworkPolicy is made during a takeover", |observed| {
        observed.take_over();
        store_policy(None)
    })]
}

pub fn deleted_is_unwanted() -> Vec<Case> {
    vec![
        write("a budget that is on is deleted", |observed| Write::DeleteUnwanted(observed.budget().object.clone())),
        write("a Service is deleted", |observed| Write::DeleteUnwanted(observed.service("demo").object.clone())),
        write("a NetworkPolicy is deleted while the spec cannot be read", |observed| {
            observed.cluster.spec.network = None;
            let metadata = Metadata::clone(&observed.budget().object.metadata);
            Write::DeleteUnwanted(object(Kind::NetworkPolicy, "demo-members", metadata))
        }),
    ]
}

pub fn settings_are_for_clients() -> Vec<Case> {
    vec![write("the headless Service is given a type", |observed| {
        let patch = SettingsPatch { fields: [(Field::Type, "NodePort".into())].into(), ..SettingsPatch::default() };
        Write::Configure { object: observed.service("demo-headless").object.clone(), patch }
    })]
}
