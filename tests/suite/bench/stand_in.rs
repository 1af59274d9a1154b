//! Stand-ins for kubelets and for etcd, so that one machine can hold a thousand clusters.
//!
//! Member `m` of the cluster `c<n>` answers on a loopback address of its own.

use crate::support::{Value, json};
use futures::StreamExt;
use hyper::body::{Bytes, Frame, Incoming};
use kube::api::{ApiResource, DynamicObject, Patch};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Client, ResourceExt};
use parking_lot::Mutex;
use prost::Message;
use prost::encoding::{bytes, int64, string, uint64};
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
    let objects = watcher(api, Default::default()).default_backoff().applied_objects().filter_map(async |it| it.ok());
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
            let (method, fault) =
                (request.uri().path().rsplit('/').next().unwrap().to_owned(), faults.lock().get(&cluster).copied());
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

/// The numbers are those of the fields in etcd's messages.
fn answer(method: &str, cluster: u16, id: u64) -> Vec<u8> {
    let (mut header, mut message) = ((u64::from(cluster) + 1).encode_to_vec(), Vec::new());
    uint64::encode(2, &id, &mut header);
    bytes::encode(1, &header, &mut message);
    if method == "Status" {
        string::encode(2, &"3.6.17".into(), &mut message);
        int64::encode(3, &20_480, &mut message);
        uint64::encode(4, &1, &mut message);
    }
    for id in (1..=3u64).filter(|_| method == "MemberList") {
        let mut member = id.encode_to_vec();
        for (field, port) in [(3, 2380), (4, 2379)] {
            string::encode(
                field,
                &format!("http://c{cluster}-{}.c{cluster}-headless.{}.svc:{port}", id - 1, namespace(cluster)),
                &mut member,
            );
        }
        bytes::encode(2, &member, &mut message);
    }
    message
}
