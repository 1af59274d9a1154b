//! Stand-ins for kubelets and for etcd, so that one machine can hold a thousand clusters.
//!
//! Member `m` of the cluster `c<n>` answers on a loopback address of its own.

use crate::support::{Value, json};
use etcd_client::proto::{PbMember, PbMemberListResponse, PbRangeResponse, PbResponseHeader, PbStatusResponse};
use futures::StreamExt;
use hyper::body::{Bytes, Frame, Incoming};
use kube::api::{ApiResource, DynamicObject, Patch};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Client, ResourceExt};
use parking_lot::Mutex;
use prost::Message;
use std::collections::BTreeMap;
use std::{convert::Infallible, net::IpAddr, sync::Arc};

#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    NoQuorum,
    Unreachable,
}

/// By the cluster's number.
pub type Faults = Arc<Mutex<BTreeMap<u16, Fault>>>;

pub fn namespace(cluster: u16) -> String {
    format!("team-{}", cluster / 10)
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

pub async fn etcd(faults: Faults) {
    let listener = tokio::net::TcpListener::bind("0.0.0.0:2379").await.unwrap();
    while let Ok((stream, _)) = listener.accept().await {
        let (IpAddr::V4(address), faults) = (stream.local_addr().unwrap().ip(), faults.clone()) else { continue };
        let [_, high, low, member] = address.octets();
        let cluster = u16::from_be_bytes([high - 1, low]);
        let service = hyper::service::service_fn(move |request: hyper::Request<Incoming>| {
            let method = request.uri().path().rsplit('/').next().unwrap().to_owned();
            let fault = faults.lock().get(&cluster).copied();
            async move {
                if fault == Some(Fault::Unreachable) || fault.is_some() && method != "Status" {
                    std::future::pending::<()>().await;
                }
                let message = answer(&method, cluster, member.into());
                let body = Bytes::from([&[0][..], &(message.len() as u32).to_be_bytes(), &message].concat());
                let trailers = [("grpc-status".parse().unwrap(), 0.into())].into_iter().collect();
                let frames =
                    futures::stream::iter([Frame::data(body), Frame::trailers(trailers)].map(Ok::<_, Infallible>));
                hyper::Response::builder()
                    .header("content-type", "application/grpc")
                    .body(http_body_util::StreamBody::new(frames))
            }
        });
        stream.set_nodelay(true).unwrap();
        let server = hyper::server::conn::http2::Builder::new(hyper_util::rt::TokioExecutor::new());
        tokio::spawn(server.serve_connection(hyper_util::rt::TokioIo::new(stream), service));
    }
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
        peer_ur_ls: vec![format!("http://{host}:2380")],
        client_ur_ls: vec![format!("http://{host}:2379")],
        ..Default::default()
    }
}
