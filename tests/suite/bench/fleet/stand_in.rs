//! Stand-ins for kubelets and for etcd, so that one machine can hold thousands of clusters.
//!
//! Member `m` of the cluster `c<n>` answers on a loopback address of its own.

use crate::support::{Value, json};
use base64::prelude::{BASE64_STANDARD, Engine};
use etcd_client::proto::{PbMember, PbMemberListResponse, PbRangeResponse, PbResponseHeader, PbStatusResponse};
use futures::StreamExt;
use hyper::body::{Bytes, Frame, Incoming};
use kube::api::{ApiResource, DynamicObject, Patch};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Client, ResourceExt};
use parking_lot::Mutex;
use prost::Message;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use rustls::server::WebPkiClientVerifier;
use std::collections::BTreeMap;
use std::{convert::Infallible, net::IpAddr, sync::Arc};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::OnceCell;
use tokio_rustls::TlsAcceptor;

pub const CLUSTERS_IN_A_NAMESPACE: u16 = 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    NoQuorum,
    Unreachable,
}

/// By the cluster's number.
pub type Faults = Arc<Mutex<BTreeMap<u16, Fault>>>;
type Acceptors = Arc<Mutex<BTreeMap<u16, Arc<OnceCell<TlsAcceptor>>>>>;

pub fn namespace(cluster: u16) -> String {
    format!("team-{}", cluster / CLUSTERS_IN_A_NAMESPACE)
}

/// Marks each new Pod as running, and each new claim as bound.
pub async fn kubelet(client: Client, kind: ApiResource) {
    let api = Api::<DynamicObject>::all_with(client.clone(), &kind);
    let objects =
        watcher(api, Default::default()).default_backoff().applied_objects().filter_map(async |event| event.ok());
    let new = objects.filter(|object| std::future::ready(object.data["status"]["phase"] == "Pending"));
    new.for_each_concurrent(8, async |object| {
        let name = object.name_any();
        let status: Value = match name.strip_prefix('c').and_then(|rest| rest.split_once('-')) {
            Some((cluster, member)) => {
                let [high, low] = cluster.parse::<u16>().unwrap().to_be_bytes();
                let container = json!({"name": "etcd", "image": "etcd", "imageID": "", "ready": true, "restartCount": 0, "state": {"running": {}}});
                let address = format!("127.{}.{low}.{}", high + 1, member.parse::<u8>().unwrap() + 1);
                json!({"phase": "Running", "podIP": address, "conditions": [{"type": "Ready", "status": "True"}], "containerStatuses": [container]})
            }
            None => json!({"phase": "Bound", "capacity": {"storage": "1Gi"}}),
        };
        let api = Api::<DynamicObject>::namespaced_with(client.clone(), &object.namespace().unwrap(), &kind);
        api.patch_status(&name, &Default::default(), &Patch::Merge(json!({"status": status}))).await.unwrap();
    })
    .await;
}

pub async fn etcd(client: Client, faults: Faults) {
    let listener = TcpListener::bind("0.0.0.0:2379").await.unwrap();
    let acceptors = Acceptors::default();
    while let Ok((stream, _)) = listener.accept().await {
        tokio::spawn(serve(stream, client.clone(), acceptors.clone(), faults.clone()));
    }
}

/// The metrics port. etcd's `/health` makes a linearizable read, so with no quorum it does not answer in time.
pub async fn health(faults: Faults) {
    let listener = TcpListener::bind("0.0.0.0:2381").await.unwrap();
    while let Ok((stream, _)) = listener.accept().await {
        let (cluster, _) = dialed_member(&stream);
        let is_silent = faults.lock().contains_key(&cluster);
        let service = hyper::service::service_fn(move |_: hyper::Request<Incoming>| async move {
            if is_silent {
                std::future::pending::<()>().await;
            }
            hyper::Response::builder().body(json!({"health": "true", "reason": ""}).to_string())
        });
        let server = hyper::server::conn::http1::Builder::new();
        tokio::spawn(server.serve_connection(hyper_util::rt::TokioIo::new(stream), service));
    }
}

/// The cluster's number, and the member's ID.
fn dialed_member(stream: &TcpStream) -> (u16, u8) {
    let IpAddr::V4(address) = stream.local_addr().unwrap().ip() else { panic!("it listens on IPv4") };
    let [_, high, low, member] = address.octets();
    (u16::from_be_bytes([high - 1, low]), member)
}

async fn serve(stream: TcpStream, client: Client, acceptors: Acceptors, faults: Faults) {
    let (cluster, member) = dialed_member(&stream);
    stream.set_nodelay(true).unwrap();

    let acceptor = acceptors.lock().entry(cluster).or_default().clone();
    let acceptor = acceptor.get_or_init(|| mutual_tls(client, cluster)).await;
    let Ok(stream) = acceptor.accept(stream).await else { return };
    let service = hyper::service::service_fn(move |request: hyper::Request<Incoming>| {
        let method = request.uri().path().rsplit('/').next().unwrap().to_owned();
        let is_silent = match faults.lock().get(&cluster) {
            Some(Fault::Unreachable) => true,
            Some(Fault::NoQuorum) => method != "Status",
            None => false,
        };
        async move {
            if is_silent {
                std::future::pending::<()>().await;
            }
            let message = answer(&method, cluster, member.into());
            let body = Bytes::from([&[0][..], &(message.len() as u32).to_be_bytes(), &message].concat());
            let trailers = [("grpc-status".parse().unwrap(), 0.into())].into_iter().collect();
            let frames = futures::stream::iter([Frame::data(body), Frame::trailers(trailers)].map(Ok::<_, Infallible>));
            hyper::Response::builder()
                .header("content-type", "application/grpc")
                .body(http_body_util::StreamBody::new(frames))
        }
    });
    let server = hyper::server::conn::http2::Builder::new(hyper_util::rt::TokioExecutor::new());
    // The operator may hang up at any time.
    let _ = server.serve_connection(hyper_util::rt::TokioIo::new(stream), service).await;
}

/// With the files that the cluster's members would mount.
async fn mutual_tls(client: Client, cluster: u16) -> TlsAcceptor {
    let secrets = Api::<DynamicObject>::namespaced_with(client, &namespace(cluster), &super::core_kind("Secret"));
    let secret = secrets.get(&format!("c{cluster}-credentials")).await.unwrap();
    let file = |name: &str| BASE64_STANDARD.decode(secret.data["data"][name].as_str().unwrap()).unwrap();
    let certificates = |name: &str| CertificateDer::pem_slice_iter(&file(name)).flatten().collect::<Vec<_>>();

    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(certificates("client-ca.crt"));
    let clients = WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone()).build().unwrap();
    let builder = rustls::ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
    let key = PrivateKeyDer::from_pem_slice(&file("server.key")).unwrap();
    let mut config =
        builder.with_client_cert_verifier(clients).with_single_cert(certificates("server.crt"), key).unwrap();
    config.alpn_protocols = vec![b"h2".into()];
    Arc::new(config).into()
}

/// What a healthy member of three says, where the first leads.
fn answer(method: &str, cluster: u16, member_id: u64) -> Vec<u8> {
    let header = Some(PbResponseHeader { cluster_id: u64::from(cluster) + 1, member_id, ..Default::default() });
    match method {
        "Status" => {
            PbStatusResponse { header, version: "3.6.17".into(), db_size: 20_480, leader: 1, ..Default::default() }
                .encode_to_vec()
        }
        "MemberList" => {
            PbMemberListResponse { header, members: (1..=3).map(|id| member(cluster, id)).collect() }.encode_to_vec()
        }
        // Each of etcd's responses starts with the header, so this also acknowledges any other request.
        _ => PbRangeResponse { header, ..Default::default() }.encode_to_vec(),
    }
}

fn member(cluster: u16, id: u64) -> PbMember {
    let host = format!("c{cluster}-{}.c{cluster}-headless.{}.svc", id - 1, namespace(cluster));
    PbMember {
        id,
        peer_ur_ls: vec![format!("https://{host}:2380")],
        client_ur_ls: vec![format!("https://{host}:2379")],
        ..Default::default()
    }
}
