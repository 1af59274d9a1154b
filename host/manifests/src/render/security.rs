//! The part of a member's Pod that TLS and authentication decide.

use super::pod_parts::{DATA_VOLUME, data_dir, mount, read_only_mount, secret_keys, secret_volume};
use k8s_openapi::api::core::v1::{EmptyDirVolumeSource, Volume, VolumeMount};
use quorate_core::model::{CLIENT_PORT, DataPath, Names, PEER_PORT, PeerMode, Security, Version, url};

const TLS_VOLUME: &str = "tls";
pub const TLS_MOUNT: &str = "/etc/etcd/tls";
const JWT_VOLUME: &str = "jwt";
pub const JWT_MOUNT: &str = "/etc/etcd/jwt";
const FIXTURES_VOLUME: &str = "fixtures";
const ANY_ADDRESS: &str = "0.0.0.0";

pub fn arguments(security: &Security, host: &str, version: Version) -> Vec<String> {
    let mut client_urls = vec![url(security.client_tls, ANY_ADDRESS, CLIENT_PORT)];
    if security.also_plaintext {
        client_urls.push(url(false, ANY_ADDRESS, CLIENT_PORT));
    }
    let mut arguments = vec![
        format!("--initial-advertise-peer-urls={}", url(security.peer_tls(), host, PEER_PORT)),
        format!("--advertise-client-urls={}", url(security.client_tls, host, CLIENT_PORT)),
        format!("--listen-peer-urls={}", url(security.peer_tls(), ANY_ADDRESS, PEER_PORT)),
        format!("--listen-client-urls={}", client_urls.join(",")),
    ];
    for (flag, key) in file_flags(security) {
        arguments.push(format!("--{flag}={TLS_MOUNT}/{key}"));
    }
    if security.client_certificates {
        arguments.push("--client-cert-auth=true".into());
    }
    if matches!(security.peer, PeerMode::Presenting | PeerMode::Auto) {
        arguments.push("--peer-auto-tls=true".into());
    }
    if let Some((_, key, options)) = &security.jwt {
        arguments.push(format!("--auth-token=jwt,priv-key={JWT_MOUNT}/{key},{options}"));
    }
    if verifies_peers(security) {
        // etcd would look a caller's IP address up in reverse DNS, which lags and has several answers. Members
        // share one certificate, so the caller's must instead be valid for this member's own name.
        let prefix = if version.minor == 5 { "experimental-" } else { "" };
        arguments.push(format!("--{prefix}peer-skip-client-san-verification=true"));
        arguments.push(format!("--peer-cert-allowed-hostname={host}"));
        arguments.push("--peer-client-cert-auth=true".into());
    }
    arguments
}

fn verifies_peers(security: &Security) -> bool {
    matches!(security.peer, PeerMode::Dialing | PeerMode::Mutual)
}

/// Each flag that names a file, and the file's key in the cluster's Secret.
fn file_flags(security: &Security) -> Vec<(&'static str, &'static str)> {
    let mut flags = Vec::new();
    if verifies_peers(security) {
        flags.push(("peer-cert-file", "peer.crt"));
        flags.push(("peer-key-file", "peer.key"));
        flags.push(("peer-trusted-ca-file", "peer-ca.crt"));
    }
    if security.client_tls {
        flags.push(("cert-file", "server.crt"));
        flags.push(("key-file", "server.key"));
    }
    if security.client_certificates {
        flags.push(("trusted-ca-file", "client-ca.crt"));
    }
    flags
}

/// What puts certificates and keys into the container.
#[derive(Default)]
pub struct Files {
    pub volumes: Vec<Volume>,
    pub mounts: Vec<VolumeMount>,
}

pub fn files(security: &Security, names: &Names, data: &DataPath) -> Files {
    let mut files = Files::default();
    let mut keys: Vec<&str> = file_flags(security).into_iter().map(|(_, key)| key).collect();
    if security.peer == PeerMode::Presenting {
        keys.extend(["peer.crt", "peer.key"]);
        let empty_dir = Some(EmptyDirVolumeSource::default());
        files.volumes.push(Volume { name: FIXTURES_VOLUME.into(), empty_dir, ..Default::default() });
        files.mounts.extend(auto_tls_mounts(data));
    }
    if !keys.is_empty() {
        files.volumes.push(secret_volume(TLS_VOLUME, secret_keys(&names.credentials_secret(), &keys)));
        files.mounts.push(read_only_mount(TLS_VOLUME, TLS_MOUNT));
    }
    if let Some((secret, key, _)) = &security.jwt {
        files.volumes.push(secret_volume(JWT_VOLUME, secret_keys(secret, &[key.as_str()])));
        files.mounts.push(read_only_mount(JWT_VOLUME, JWT_MOUNT));
    }
    files
}

/// Auto-TLS takes the certificate that it finds in the data folder, if it can write beside it.
fn auto_tls_mounts(data: &DataPath) -> Vec<VolumeMount> {
    let data_dir = data_dir(data);
    let fixtures = format!("{data_dir}/fixtures/peer");
    let mut mounts = Vec::new();
    if !data.folder.is_empty() {
        // This has the kubelet make the folder for a new member, where the runtime would make it root's.
        mounts.push(VolumeMount { sub_path: Some(data.folder.clone()), ..mount(DATA_VOLUME, &data_dir) });
    }
    mounts.push(mount(FIXTURES_VOLUME, &fixtures));
    for (key, file) in [("peer.crt", "cert.pem"), ("peer.key", "key.pem")] {
        let path = format!("{fixtures}/{file}");
        mounts.push(VolumeMount { sub_path: Some(key.into()), ..read_only_mount(TLS_VOLUME, &path) });
    }
    mounts
}
