//! One connection per member, by Pod IP, so that neither DNS nor a balancer decides who answers.

use k8s_openapi::api::core::v1::Pod;
use quorate_core::names::CLIENT_PORT;
use quorate_core::observation::{Membership, Probe};
use quorate_etcd::{Connection, Error, Session, Tls};
use std::{collections::BTreeMap, net::SocketAddr};

#[derive(PartialEq)]
pub struct Route {
    address: SocketAddr,
    tls: Option<Tls>,
}

#[derive(Default)]
pub struct Dialer {
    connections: BTreeMap<String, (Route, Connection)>,
    session: Session,
}

impl Route {
    /// None until the Pod has an address.
    pub fn to(pod: &Pod, tls: Option<Tls>) -> Option<Self> {
        Some(Self { address: SocketAddr::new(pod.status.as_ref()?.pod_ip.as_ref()?.parse().ok()?, CLIENT_PORT), tls })
    }
}

impl Dialer {
    /// Asks all members at once, each within its own deadline, and logs in if one wants that.
    pub async fn probe(
        &mut self,
        routes: BTreeMap<String, Route>,
        passwords: &[&String],
    ) -> BTreeMap<String, Result<Probe, Error>> {
        let mut kept = std::mem::take(&mut self.connections);
        let connect = |(name, route): (String, Route)| {
            let kept = kept.remove(&name).filter(|(was, _)| *was == route).map(|(_, connection)| connection);
            let connection =
                kept.or_else(|| Connection::new(route.address, route.tls.clone(), self.session.clone()).ok())?;
            Some((name, (route, connection)))
        };
        self.connections = routes.into_iter().filter_map(connect).collect();
        let mut probes = self.ask(self.connections.keys()).await;
        let refused: Vec<_> = probes
            .iter()
            .filter(|(_, it)| it.as_ref().is_err_and(Error::needs_login))
            .map(|(name, _)| name.clone())
            .collect();
        if !refused.is_empty() {
            // A learner cannot give a token, so those that have answered as voters are asked first.
            let voters = probes.iter().filter(|(_, it)| it.as_ref().is_ok_and(|it| it.read)).map(|(name, _)| name);
            self.log_in(voters.chain(&refused).collect(), passwords).await;
            probes.extend(self.ask(refused.iter()).await);
        }
        // A connection that has gone silent may never notice by itself.
        self.connections.retain(|name, _| probes.get(name).is_some_and(Result::is_ok));
        probes
    }

    async fn ask(&self, members: impl Iterator<Item = &String>) -> BTreeMap<String, Result<Probe, Error>> {
        let connections = members.filter_map(|name| Some((name.clone(), self.connection(name)?)));
        let probes: Vec<_> =
            connections.map(|(name, connection)| async move { (name, connection.probe().await) }).collect();
        futures::future::join_all(probes).await.into_iter().collect()
    }

    async fn log_in(&self, members: Vec<&String>, passwords: &[&String]) {
        self.session.log_out();
        for connection in members.into_iter().take(2).filter_map(|name| self.connection(name)).collect::<Vec<_>>() {
            for password in passwords {
                match connection.log_in(password).await {
                    Err(error) if !error.is_timeout() => tracing::debug!("log in to etcd: {error}"),
                    _ => return,
                }
            }
        }
    }

    /// The first answer from these members, asked in turn.
    pub async fn membership(&self, dial: &[String]) -> Option<Membership> {
        for (name, connection) in dial.iter().filter_map(|name| Some((name, self.connection(name)?))).take(3) {
            match connection.members().await {
                Ok((cluster_id, peers)) => return Some(Membership { cluster_id, from: name.clone(), peers }),
                Err(error) => tracing::debug!("list members through {name}: {error}"),
            }
        }
        None
    }

    pub fn connection(&self, member: &str) -> Option<&Connection> {
        self.connections.get(member).map(|(_, connection)| connection)
    }

    /// A member's address, and the name in its certificate if it has one.
    pub fn route(&self, member: &str) -> Option<(SocketAddr, Option<String>)> {
        self.connections.get(member).map(|(route, _)| (route.address, route.tls.as_ref().map(|tls| tls.host.clone())))
    }
}
