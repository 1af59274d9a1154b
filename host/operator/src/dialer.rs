//! One connection per member, by Pod IP, so that neither DNS nor a balancer decides who answers.

use k8s_openapi::api::core::v1::Pod;
use quorate_core::model::{CLIENT_PORT, Endpoint, Membership, Probe, Reads};
use quorate_etcd::{Connection, Error, READ_DEADLINE, Session, Tls};
use quorate_pki::ClientTls;
use std::{collections::BTreeMap, net::SocketAddr};

/// How many members are asked for a token.
const MOST_LOGINS: usize = 2;

/// How to reach one member.
#[derive(PartialEq)]
pub struct Route {
    address: SocketAddr,
    tls: Option<Tls>,
}

#[derive(Default)]
pub struct Dialer {
    /// Those of the members that answered their last probe.
    connections: BTreeMap<String, (Route, Connection)>,
    session: Session,
}

pub type Probes = BTreeMap<String, Result<Probe, Error>>;

impl Route {
    /// None until the Pod has an address.
    pub fn to(pod: &Pod, tls: Option<ClientTls>) -> Option<Self> {
        let ip = pod.status.as_ref()?.pod_ip.as_ref()?.parse().ok()?;
        let tls = tls.map(|tls| Tls {
            host: tls.server_name,
            ca: tls.ca,
            identity: tls.identity.map(|identity| (identity.certificate, identity.key)),
        });
        Some(Self { address: SocketAddr::new(ip, CLIENT_PORT), tls })
    }
}

impl Dialer {
    /// Asks all members at once, each within its own deadline, and logs in if one wants that.
    pub async fn probe(&mut self, routes: BTreeMap<String, Route>, passwords: &[&str]) -> Probes {
        self.connect(routes);
        let everyone: Vec<_> = self.connections.keys().cloned().collect();
        let mut probes = self.ask(&everyone).await;
        if !wanting_a_login(&probes).is_empty() {
            Box::pin(self.log_in_and_ask_again(&mut probes, passwords)).await;
        }
        // A connection that has gone silent may never notice by itself.
        self.connections.retain(|name, _| probes.get(name).is_some_and(Result::is_ok));
        probes
    }

    /// Closes every connection. The next probe opens them again, and needs no new login.
    pub fn hang_up(&mut self) {
        self.connections.clear();
    }

    /// Keeps each connection whose route is unchanged.
    fn connect(&mut self, routes: BTreeMap<String, Route>) {
        self.connections.retain(|name, (route, _)| routes.get(name) == Some(route));
        for (name, route) in routes {
            if self.connections.contains_key(&name) {
                continue;
            }
            match Connection::new(route.address, route.tls.clone(), self.session.clone()) {
                Ok(connection) => _ = self.connections.insert(name, (route, connection)),
                Err(error) => tracing::debug!("connect to {name}: {error}"),
            }
        }
    }

    async fn ask(&self, members: &[String]) -> Probes {
        let mut probes = Vec::new();
        for name in members {
            if let Some(connection) = self.connection(name) {
                probes.push(async move { (name.clone(), connection.probe().await) });
            }
        }
        futures::future::join_all(probes).await.into_iter().collect()
    }

    async fn log_in_and_ask_again(&self, probes: &mut Probes, passwords: &[&str]) {
        let refused = wanting_a_login(probes);
        refused.iter().filter_map(|name| self.connection(name)).for_each(Connection::log_out);
        // A learner cannot give a token, so those that have answered as voters are asked first.
        let mut candidates = voters(probes);
        candidates.extend(refused.clone());
        let password = self.log_in(&candidates, passwords).await;
        probes.extend(self.ask(&refused).await);

        // While a new JWT key is rolled out, members turn down each other's tokens.
        let Some(password) = password else { return };
        let logged_in = self.log_in_at_each(wanting_a_login(probes), password).await;
        probes.extend(self.ask(&logged_in).await);
    }

    /// Gives those that let it in. One that is cut off from its peers would take so long that the pass could not act.
    async fn log_in_at_each(&self, members: Vec<String>, password: &str) -> Vec<String> {
        let log_in = |name: String| async move {
            let login = tokio::time::timeout(READ_DEADLINE, self.connection(&name)?.log_in_alone(password)).await;
            login.ok()?.inspect_err(|error| tracing::debug!("log in to {name}: {error}")).ok()?;
            Some(name)
        };
        futures::future::join_all(members.into_iter().map(log_in)).await.into_iter().flatten().collect()
    }

    /// Gives the password that worked.
    async fn log_in<'a>(&self, members: &[String], passwords: &[&'a str]) -> Option<&'a str> {
        for name in members.iter().take(MOST_LOGINS) {
            let Some(connection) = self.connection(name) else { continue };
            for password in passwords {
                match connection.log_in(password).await {
                    Ok(()) => return Some(password),
                    // There is no quorum, so no other member would answer either.
                    Err(error) if error.is_timeout() => return None,
                    Err(error) => tracing::debug!("log in to etcd: {error}"),
                }
            }
        }
        None
    }

    pub async fn list_members(&self, via: &str, reads: Reads) -> Option<Membership> {
        let connection = self.connection(via)?;
        let listed = match reads {
            Reads::Live => Box::pin(connection.members()).await,
            // Only a healthy voter is asked, so its probe has just made that read. And nothing is done on this answer.
            Reads::Cached => connection.members_as_of_last_read().await,
        };
        match listed {
            Ok((cluster_id, peers)) => Some(Membership { cluster_id, from: via.into(), peers }),
            Err(error) => {
                tracing::debug!("list members through {via}: {error}");
                None
            }
        }
    }

    pub fn connection(&self, member: &str) -> Option<&Connection> {
        self.connections.get(member).map(|(_, connection)| connection)
    }

    pub fn endpoints(&self) -> BTreeMap<String, Endpoint> {
        let endpoint = |route: &Route| Endpoint {
            address: route.address,
            server_name: route.tls.as_ref().map(|tls| tls.host.clone()),
        };
        self.connections.iter().map(|(name, (route, _))| (name.clone(), endpoint(route))).collect()
    }
}

/// The members through which a linearizable read succeeded.
pub fn voters(probes: &Probes) -> Vec<String> {
    members_where(probes, |probe| probe.as_ref().is_ok_and(|probe| probe.read))
}

fn wanting_a_login(probes: &Probes) -> Vec<String> {
    members_where(probes, |probe| probe.as_ref().is_err_and(Error::needs_login))
}

fn members_where(probes: &Probes, test: impl Fn(&Result<Probe, Error>) -> bool) -> Vec<String> {
    probes.iter().filter(|(_, probe)| test(probe)).map(|(name, _)| name.clone()).collect()
}
