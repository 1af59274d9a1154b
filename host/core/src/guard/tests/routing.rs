//! The cases that would send clients or peers to the wrong Pods.

use super::case::*;
use crate::model::*;

pub fn service_selects_our_own() -> Vec<Case> {
    vec![
        write("a new client Service selects learners", |observed| {
            let mut routing = observed.service("demo").routing.clone();
            routing.selector.remove(keys::ROLE);
            let metadata = Metadata::default();
            Write::CreateService { name: "demo".into(), metadata, routing, inherited: None, fields: Fields::new() }
        }),
        write("the headless Service selects any incarnation", |observed| {
            observed.service("demo-headless").routing.selector.remove(keys::INCARNATION);
            update_service(observed.service("demo-headless"))
        }),
    ]
}

pub fn selectors_wait_for_takeover() -> Vec<Case> {
    vec![
        write("a Service is changed during a takeover", |observed| {
            observed.take_over();
            update_service(observed.service("demo"))
        }),
        write("the budget is changed during a takeover", |observed| {
            observed.take_over();
            update_budget(observed.budget(), 2)
        }),
    ]
}

pub fn only_sealed_voters_serve() -> Vec<Case> {
    vec![
        write("a learner is given clients", |observed| {
            observed.add_member(Role::Learner);
            Write::Serve(observed.pod("demo-3").object.clone())
        }),
        write("a voter that could start on an empty disk is given clients", |observed| {
            observed.config_map().boot.existing = false;
            Write::Serve(observed.pod("demo-1").object.clone())
        }),
        write("a learner's new Pod serves from the start", |observed| {
            observed.add_member(Role::Learner);
            Write::CreatePod(Box::new(PodOrder { serving: true, ..*observed.pod_order("demo-3") }))
        }),
    ]
}
