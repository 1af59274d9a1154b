//! The cases that would make members distrust each other, or lock the operator out.

use super::case::*;
use crate::model::*;
use crate::testing::{CLUSTER_ID, NEW_PASSWORD, OLD_PASSWORD, certificate, chain, object};

fn new_secret() -> SecretTarget {
    SecretTarget { name: "secret".into(), existing: None, kind: None, metadata: Metadata::default() }
}

/// Installs what applications need, and gives what they should get of it.
fn install_for_applications(observed: &mut Observation) -> Published {
    let leaves = [(Purpose::Application, certificate("app"))].into();
    observed.installed().chains.insert(Side::Client, Chain { leaves, ..chain(&["ca"], "ca") });
    observed.installed().chains.insert(Side::Server, chain(&["ca"], "ca"));
    observed.situation().to_publish().unwrap()
}

pub fn secret_is_ours() -> Vec<Case> {
    let unlabelled = || object(Kind::Secret, "secret", Metadata::default());
    let secret = || SecretTarget { existing: Some(unlabelled()), ..new_secret() };
    vec![
        write("CAs are stored over a user's Secret", |_| Write::StoreAuthorities {
            secret: secret(),
            authorities: Default::default(),
        }),
        write("a certificate is published over a user's Secret", |observed| Write::Publish {
            secret: secret(),
            content: install_for_applications(observed),
        }),
        write("a Secret has the cluster's label and another controller", |observed| {
            let existing = observed.credentials.installed.object.insert(unlabelled());
            existing.set_label(keys::CLUSTER, "demo");
            existing.give_away();
            install(observed, |_| {})
        }),
    ]
}

pub fn used_chain_stays() -> Vec<Case> {
    vec![write("the peers' certificates are taken away", |observed| {
        observed.run_peers_with(chain(&["old"], "old"));
        install(observed, |order| order.chains.clear())
    })]
}

/// Installs `next` for peers that have loaded one chain, while the same or a later one is installed.
fn change(name: &'static str, loaded: Chain, installed: Chain, next: Chain) -> Case {
    write(name, |observed| {
        observed.run_peers_with(loaded);
        observed.installed().chains.insert(Side::Peer, installed);
        install(observed, |order| order.chains = [(Side::Peer, next.unchanged())].into())
    })
}

fn only_old() -> Chain {
    chain(&["old"], "old")
}

/// Both CAs are trusted, and this one signs.
fn both(signer: &str) -> Chain {
    chain(&["old", "new"], signer)
}

pub fn signer_is_trusted() -> Vec<Case> {
    vec![change("the CA that signs is dropped", both("old"), both("old"), chain(&["new"], "old"))]
}

pub fn new_signer_is_loaded_first() -> Vec<Case> {
    vec![
        change("a CA signs as soon as it is installed", only_old(), only_old(), both("new")),
        change("a CA signs before members have loaded it", only_old(), both("old"), both("new")),
    ]
}

pub fn old_ca_is_dropped_last() -> Vec<Case> {
    let only_new = || chain(&["new"], "new");
    vec![
        change("the old CA is dropped as the new one begins to sign", both("old"), both("old"), only_new()),
        change("the old CA is dropped before members have restarted", both("old"), both("new"), only_new()),
    ]
}

pub fn stage_is_not_repeated() -> Vec<Case> {
    vec![write("the old CA comes back under the stage that members had before it was dropped", |observed| {
        observed.run_peers_with(both("new"));
        observed.installed().chains.insert(Side::Peer, chain(&["new"], "new"));
        observed.credentials.supplied.insert(Side::Peer, Ok(only_old()));
        install(observed, |order| order.chains = [(Side::Peer, both("new").unchanged())].into())
    })]
}

pub fn signing_key_stays() -> Vec<Case> {
    let drop_old = |name, present| {
        write(name, |observed| {
            observed.run_peers_with(both("old"));
            observed.credentials.authorities.content.insert(AuthorityName::Peer, present);
            let next = Authority { newest: Some(certificate("new")), previous: None }.unchanged();
            Write::StoreAuthorities { secret: new_secret(), authorities: [(AuthorityName::Peer, next)].into() }
        })
    };
    let rotating = Authority { newest: Some(certificate("new")), previous: Some(certificate("old")) };
    vec![
        drop_old("the CA that signs is replaced", Authority { newest: Some(certificate("old")), previous: None }),
        drop_old("a rotation ends while the old CA signs", rotating),
    ]
}

pub fn publishes_what_is_installed() -> Vec<Case> {
    vec![write("applications get a certificate that is not installed", |observed| {
        let content = Published { certificate: Some("other".into()), ..install_for_applications(observed) };
        Write::Publish { secret: new_secret(), content }
    })]
}

pub fn password_is_recorded_first() -> Vec<Case> {
    vec![write("etcd is told of one password while another is recorded", |observed| {
        observed.installed().passwords.next = Some(OLD_PASSWORD);
        authenticate(AuthRequest::Enable(NEW_PASSWORD))
    })]
}

pub fn disabling_is_asked_for() -> Vec<Case> {
    vec![
        write("authentication that someone else turned on is turned off", |_| authenticate(AuthRequest::Disable)),
        write("authentication that the spec asks for is turned off", |observed| {
            observed.installed().passwords.current = Some((OLD_PASSWORD, CLUSTER_ID));
            observed.ask_for_password(OLD_PASSWORD);
            authenticate(AuthRequest::Disable)
        }),
        write("authentication is turned off while the spec cannot be read", |observed| {
            observed.installed().passwords.current = Some((OLD_PASSWORD, CLUSTER_ID));
            observed.cluster.spec.credentials = None;
            authenticate(AuthRequest::Disable)
        }),
    ]
}

pub fn possible_password_stays() -> Vec<Case> {
    let rotating = Passwords { current: Some((OLD_PASSWORD, CLUSTER_ID)), next: Some(NEW_PASSWORD) };
    let only = |password| Passwords { current: Some((password, CLUSTER_ID)), next: None };
    let keep_only = |name, new_one_works, password| {
        write(name, |observed| {
            observed.installed().passwords = rotating;
            observed.credentials.doubted_password_works = new_one_works;
            install(observed, |order| order.passwords = only(password))
        })
    };
    vec![
        keep_only("the old password is forgotten before etcd is told", None, NEW_PASSWORD),
        keep_only("the new password is forgotten though etcd may have it", None, OLD_PASSWORD),
        keep_only("the new password is forgotten though it works", Some(true), OLD_PASSWORD),
        keep_only("the old password is forgotten though the new does not work", Some(false), NEW_PASSWORD),
        step("the password that etcd was just told is forgotten", Cause::Authentication, |observed| {
            observed.installed().passwords = rotating;
            let forget = install(observed, |order| order.passwords = only(OLD_PASSWORD));
            vec![authenticate(AuthRequest::Enable(NEW_PASSWORD)), forget]
        }),
    ]
}
