//! One connection per member, by Pod IP, so that neither DNS nor a balancer decides who answers.

use super::Sighting;
use quorate_core::names::CLIENT_PORT;
use quorate_core::observation::{Membership, Probe};
use quorate_etcd::Connection;
use std::{collections::BTreeMap, net::SocketAddr};

#[derive(Default)]
pub struct Dialer {
    connections: BTreeMap<String, (SocketAddr, Connection)>,
}

impl Dialer {
    /// Asks all members at once, each within its own deadline. Those that do not answer are left out.
    pub async fn probe(&mut self, sighting: &Sighting) -> BTreeMap<String, Probe> {
        let mut kept = std::mem::take(&mut self.connections);
        let connect = |name: &String| {
            let pod = sighting.objects.pods.iter().find(|pod| pod.metadata.name.as_ref() == Some(name))?;
            let address = SocketAddr::new(pod.status.as_ref()?.pod_ip.as_ref()?.parse().ok()?, CLIENT_PORT);
            let kept = kept.remove(name).filter(|(was, _)| *was == address);
            Some((name.clone(), kept.or_else(|| Some((address, Connection::new(address).ok()?)))?))
        };
        self.connections = sighting.seen.pods_to_probe().map(|pod| &pod.object.name).filter_map(connect).collect();
        let probes = self.connections.iter().map(|(name, (_, connection))| async move {
            let probe = connection.probe().await.inspect_err(|error| tracing::debug!("probe {name}: {error}"));
            Some((name.clone(), probe.ok()?))
        });
        let probes: BTreeMap<_, _> = futures::future::join_all(probes).await.into_iter().flatten().collect();
        // A connection that has gone silent may never notice by itself.
        self.connections.retain(|name, _| probes.contains_key(name));
        probes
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
}
