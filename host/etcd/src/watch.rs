//! Following every change to every key.
//!
//! The messages are declared here because etcd-client does not say whether a response is a fragment.

use crate::{Connection, Error, WRITE_DEADLINE, within};
use bytes::Bytes;
use prost::Message;
use quorate_core::model::EtcdId;
use tonic::codegen::http::uri::PathAndQuery;
use tonic::metadata::MetadataValue;
use tonic_prost::ProstCodec;

/// As both ends of a range, it means every key.
const ALL_KEYS: &[u8] = b"\0";

/// How a response that is larger than the member's limit on requests is sent.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Delivery {
    /// Cutting it takes etcd time in the square of a fragment's events: many seconds for a deletion of 100,000 keys.
    #[default]
    InFragments,
    /// The watch fails at a response of more than this many bytes.
    Whole { limit: usize },
}

pub struct Watch {
    responses: tonic::Streaming<Response>,
    cluster_id: EtcdId,
}

pub enum Watched {
    Events(Events),
    /// The watch has ended, since history is compacted up to this revision.
    Compacted(u64),
}

/// The events of one response. They stay encoded until they are used, as that takes far less memory.
pub struct Events {
    encoded: Vec<Bytes>,
    /// Its last revision may go on in the next response.
    pub is_fragment: bool,
}

#[derive(Clone, PartialEq, Message)]
pub struct Event {
    /// It is an enumeration in etcd, where 0 is a put and 1 a deletion.
    #[prost(bool, tag = "1")]
    pub deleted: bool,
    #[prost(message, required, tag = "2")]
    pub entry: Entry,
}

#[derive(Clone, PartialEq, Message)]
pub struct Entry {
    #[prost(bytes = "bytes", tag = "1")]
    pub key: Bytes,
    #[prost(uint64, tag = "2")]
    pub create_revision: u64,
    #[prost(uint64, tag = "3")]
    pub mod_revision: u64,
    #[prost(uint64, tag = "4")]
    pub version: u64,
    #[prost(bytes = "bytes", tag = "5")]
    pub value: Bytes,
    #[prost(int64, tag = "6")]
    pub lease: i64,
}

#[derive(Message)]
struct Request {
    #[prost(message, required, tag = "1")]
    create: Create,
}

#[derive(Message)]
struct Create {
    #[prost(bytes = "vec", tag = "1")]
    key: Vec<u8>,
    #[prost(bytes = "vec", tag = "2")]
    range_end: Vec<u8>,
    #[prost(uint64, tag = "3")]
    start_revision: u64,
    #[prost(bool, tag = "8")]
    fragment: bool,
}

#[derive(Message)]
struct Response {
    #[prost(message, required, tag = "1")]
    header: Header,
    #[prost(bool, tag = "4")]
    canceled: bool,
    #[prost(uint64, tag = "5")]
    compact_revision: u64,
    #[prost(string, tag = "6")]
    cancel_reason: String,
    #[prost(bool, tag = "7")]
    fragment: bool,
    #[prost(bytes = "bytes", repeated, tag = "11")]
    events: Vec<Bytes>,
}

#[derive(Message)]
struct Header {
    #[prost(uint64, tag = "1")]
    cluster_id: u64,
}

impl Connection {
    /// Starts at this revision. It fails once the member has no leader, and at a response from another cluster.
    pub async fn watch_all(&self, cluster_id: EtcdId, start_revision: u64, delivery: Delivery) -> Result<Watch, Error> {
        let (fragment, limit) = match delivery {
            // A fragment is as large as the member's own limit, which is not known here.
            Delivery::InFragments => (true, usize::MAX),
            Delivery::Whole { limit } => (false, limit),
        };
        let create = Create { key: ALL_KEYS.into(), range_end: ALL_KEYS.into(), start_revision, fragment };
        let mut request = tonic::Request::new(Request { create });
        request.metadata_mut().insert("hasleader", MetadataValue::from_static("true"));
        let mut grpc = self.grpc().await?.max_decoding_message_size(limit);
        let path = PathAndQuery::from_static("/etcdserverpb.Watch/Watch");
        let responses = within(WRITE_DEADLINE, grpc.server_streaming(request, path, ProstCodec::default())).await?;
        let mut watch = Watch { responses: responses.into_inner(), cluster_id };
        // The first response only says whether the watch was created.
        within(WRITE_DEADLINE, watch.next()).await?;
        Ok(watch)
    }

    /// The seconds that a lease was granted for. None if it has expired or is revoked.
    pub async fn granted_ttl(&self, lease: i64) -> Result<Option<i64>, Error> {
        let mut leases = self.client().await?.lease_client();
        let granted = within(WRITE_DEADLINE, leases.time_to_live(lease, None)).await?.granted_ttl();
        Ok((granted > 0).then_some(granted))
    }
}

impl Watch {
    /// It has no deadline, and loses nothing if it is dropped while it waits.
    pub async fn next(&mut self) -> Result<Watched, Error> {
        let response = self.responses.message().await?.ok_or_else(|| Error::new("the member ended the watch"))?;
        let sender = EtcdId(response.header.cluster_id);
        if sender != self.cluster_id {
            return Err(Error::new(format!("the watch is of the cluster {sender}, and not of {}", self.cluster_id)));
        }
        if response.compact_revision > 0 {
            return Ok(Watched::Compacted(response.compact_revision));
        }
        if response.canceled {
            return Err(Error::new(format!("the member cancelled the watch: {}", response.cancel_reason)));
        }
        Ok(Watched::Events(Events { encoded: response.events, is_fragment: response.fragment }))
    }
}

impl Events {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Result<Event, Error>> {
        let damaged = |error| Error::new(format!("the watch has an event that cannot be read: {error}"));
        self.encoded.iter().map(move |bytes| Event::decode(bytes.clone()).map_err(damaged))
    }

    pub fn bytes(&self) -> usize {
        self.encoded.iter().map(Bytes::len).sum()
    }
}
