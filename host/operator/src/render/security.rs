//! The part of a Pod that TLS and authentication decide.

use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use quorate_api::cluster::EtcdClusterSpec;
use quorate_api::keys;
use quorate_core::ledger::{Ledger, Template};
use quorate_core::names::{CLIENT_PORT, Names, PEER_PORT, url};
use quorate_core::step::PodOrder;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::BTreeSet;

const TLS: &str = "/etc/etcd/tls";
const JWT: &str = "/etc/etcd/jwt";

/// It is part of the Pod template, and so holds nothing secret and nothing that a renewal changes.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Security {
    pub peer: PeerMode,
    #[serde(rename = "clientTLS")]
    pub client_tls: bool,
    pub client_certificates: bool,
    pub also_plaintext: bool,
    /// A hash of the CAs that a member loads as it starts, and of which of them signs.
    pub stage: String,
    /// The Secret, its key, and the options.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jwt: Option<(String, String, String)>,
}

/// Members of neighbouring modes can talk, in the order Plain, Dialing, Mutual, Presenting, Auto.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PeerMode {
    #[default]
    Plain,
    /// It listens in plaintext, but can dial a peer that listens with TLS.
    Dialing,
    Mutual,
    /// It verifies nobody, but shows a certificate that others can verify.
    Presenting,
    Auto,
}

impl PeerMode {
    /// The mode nearest to the one wanted that every running member can talk to.
    pub fn next(wanted: Self, running: &BTreeSet<Self>) -> Result<Self, String> {
        const ORDER: [PeerMode; 5] =
            [PeerMode::Plain, PeerMode::Dialing, PeerMode::Mutual, PeerMode::Presenting, PeerMode::Auto];
        let (Some(lowest), Some(highest)) = (running.first(), running.last()) else { return Ok(wanted) };
        if matches!((*lowest, wanted, *highest), (Self::Plain, Self::Auto, _) | (_, Self::Plain, Self::Auto)) {
            return Err("peers cannot move between plaintext and auto directly: use tls.peer.managed".into());
        }
        Ok(ORDER[(wanted as usize).min(*lowest as usize + 1).max((*highest as usize).saturating_sub(1))])
    }
}

impl Security {
    pub fn of(template: &Template) -> Self {
        Self::deserialize(&template.pod["security"]).unwrap_or_default()
    }

    /// How the member in a Pod runs. None for a Pod that is no member's.
    pub fn of_pod(pod: &Pod, ledger: Option<&Ledger>) -> Option<Self> {
        let revision = pod.annotations().get(keys::REVISION)?;
        let recorded = || serde_json::from_str(pod.annotations().get(keys::SECURITY)?).ok();
        Some(ledger.and_then(|it| it.templates.get(revision)).map(Self::of).or_else(recorded).unwrap_or_default())
    }

    /// With no stage yet.
    pub fn asked_for(spec: &EtcdClusterSpec) -> Self {
        let (client, peer) = spec.tls.as_ref().map_or((None, None), |tls| (tls.client.as_ref(), tls.peer.as_ref()));
        Self {
            peer: peer
                .map_or(PeerMode::Plain, |peer| if peer.auto.is_some() { PeerMode::Auto } else { PeerMode::Mutual }),
            client_tls: client.is_some(),
            client_certificates: client.is_some_and(|it| {
                let by_cert_manager =
                    it.cert_manager.as_ref().is_some_and(|it| it.operator_client_issuer_ref.is_some());
                it.managed.is_some() || it.operator_client_secret_ref.is_some() || by_cert_manager
            }),
            also_plaintext: client.is_some_and(|client| client.allow_plaintext),
            stage: String::new(),
            jwt: spec.auth.jwt.clone().map(|jwt| (jwt.secret_name, jwt.key, jwt.options)),
        }
    }

    pub fn is_plain(&self) -> bool {
        *self == Self::default()
    }

    pub fn peer_tls(&self) -> bool {
        self.peer >= PeerMode::Mutual
    }

    /// Each flag that names a file, and the file's key in the cluster's Secret.
    fn files(&self) -> Vec<(&'static str, &'static str)> {
        let peer =
            [("peer-cert-file", "peer.crt"), ("peer-key-file", "peer.key"), ("peer-trusted-ca-file", "peer-ca.crt")];
        let peer = peer.into_iter().filter(|_| self.verifies_peers());
        let server = [("cert-file", "server.crt"), ("key-file", "server.key")].into_iter().filter(|_| self.client_tls);
        peer.chain(server).chain(self.client_certificates.then_some(("trusted-ca-file", "client-ca.crt"))).collect()
    }

    fn verifies_peers(&self) -> bool {
        matches!(self.peer, PeerMode::Dialing | PeerMode::Mutual)
    }

    pub(super) fn arguments(&self, order: &PodOrder) -> Vec<String> {
        let plaintext =
            if self.also_plaintext { format!(",{}", url(false, "0.0.0.0", CLIENT_PORT)) } else { String::new() };
        let mut arguments = vec![
            format!("--initial-advertise-peer-urls={}", url(self.peer_tls(), &order.host, PEER_PORT)),
            format!("--advertise-client-urls={}", url(self.client_tls, &order.host, CLIENT_PORT)),
            format!("--listen-peer-urls={}", url(self.peer_tls(), "0.0.0.0", PEER_PORT)),
            format!("--listen-client-urls={}{plaintext}", url(self.client_tls, "0.0.0.0", CLIENT_PORT)),
        ];
        arguments.extend(self.files().iter().map(|(flag, key)| format!("--{flag}={TLS}/{key}")));
        arguments.extend(self.client_certificates.then(|| "--client-cert-auth=true".into()));
        arguments.extend((self.peer > PeerMode::Mutual).then(|| "--peer-auto-tls=true".into()));
        arguments.extend(
            self.jwt.iter().map(|(_, key, options)| format!("--auth-token=jwt,priv-key={JWT}/{key},{options}")),
        );
        if self.verifies_peers() {
            // etcd would look a caller's IP address up in reverse DNS, which lags and has several answers. Members
            // share one certificate, so the caller's must instead be valid for this member's own name.
            let prefix = if order.template.version.minor == 5 { "experimental-" } else { "" };
            arguments.push(format!("--{prefix}peer-skip-client-san-verification=true"));
            arguments.extend([
                format!("--peer-cert-allowed-hostname={}", order.host),
                "--peer-client-cert-auth=true".into(),
            ]);
        }
        arguments
    }

    /// Volumes, and their mounts.
    pub(super) fn volumes(&self, names: &Names, order: &PodOrder) -> (Vec<Value>, Vec<Value>) {
        let (mut volumes, mut mounts) = (Vec::new(), Vec::new());
        let mut keys: Vec<_> = self.files().into_iter().map(|(_, key)| key).collect();
        if self.peer == PeerMode::Presenting {
            // Auto-TLS takes the files that it finds here, if it can write to their folder. Mounting the data
            // folder itself has the kubelet make it for a new member, where the runtime would make it root's.
            let data = super::pod::data_dir(&order.data);
            keys.extend(["peer.crt", "peer.key"]);
            volumes.push(json!({"name": "fixtures", "emptyDir": {}}));
            mounts.extend(
                (!order.data.folder.is_empty())
                    .then(|| json!({"name": "data", "mountPath": data, "subPath": order.data.folder})),
            );
            mounts.push(json!({"name": "fixtures", "mountPath": format!("{data}/fixtures/peer")}));
            for (key, file) in [("peer.crt", "cert.pem"), ("peer.key", "key.pem")] {
                mounts.push(json!({"name": "tls", "mountPath": format!("{data}/fixtures/peer/{file}"), "subPath": key, "readOnly": true}));
            }
        }
        if !keys.is_empty() {
            let items: Vec<_> = keys.iter().map(|key| json!({"key": key, "path": key})).collect();
            volumes.push(json!({"name": "tls", "secret": {"secretName": names.credentials_secret(), "items": items}}));
            mounts.push(json!({"name": "tls", "mountPath": TLS, "readOnly": true}));
        }
        if let Some((secret, key, _)) = &self.jwt {
            volumes
                .push(json!({"name": "jwt", "secret": {"secretName": secret, "items": [{"key": key, "path": key}]}}));
            mounts.push(json!({"name": "jwt", "mountPath": JWT, "readOnly": true}));
        }
        (volumes, mounts)
    }
}

#[cfg(test)]
mod tests {
    use super::PeerMode::{self, *};

    #[test]
    fn peers_change_mode_only_to_one_that_all_can_talk_to() {
        let next = |wanted, running: &[PeerMode]| PeerMode::next(wanted, &running.iter().copied().collect());
        assert_eq!(next(Mutual, &[]), Ok(Mutual));
        assert_eq!([next(Mutual, &[Plain]), next(Mutual, &[Plain, Dialing])], [Ok(Dialing), Ok(Dialing)]);
        assert_eq!([next(Mutual, &[Dialing]), next(Mutual, &[Dialing, Mutual])], [Ok(Mutual), Ok(Mutual)]);
        assert_eq!([next(Mutual, &[Auto, Presenting]), next(Mutual, &[Presenting])], [Ok(Presenting), Ok(Mutual)]);
        assert_eq!([next(Plain, &[Dialing, Mutual]), next(Plain, &[Dialing])], [Ok(Dialing), Ok(Plain)]);
        assert!(next(Auto, &[Plain]).is_err() && next(Plain, &[Auto]).is_err());
    }
}
