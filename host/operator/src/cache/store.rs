//! The objects of one kind, kept current by a watch.

use futures::StreamExt;
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Resource, ResourceExt};
use parking_lot::RwLock;
use quorate_api::keys;
use quorate_core::names::Names;
use serde::{Serialize, de::DeserializeOwned};
use std::{collections::BTreeMap, fmt::Debug, marker::PhantomData, sync::Arc};
use tokio::sync::watch;

pub trait Cached: Resource + Clone + Debug + Serialize + DeserializeOwned + Send + Sync + 'static {
    /// Drops what nothing reads from a cache.
    fn trim(&mut self) {}

    /// The cluster that it belongs to.
    fn parent(&self) -> Option<&str> {
        labelled_parent(self)
    }
}

pub fn labelled_parent(object: &impl Resource) -> Option<&str> {
    object.labels().get(keys::CLUSTER).map(String::as_str)
}

/// Objects in order of namespace and name, so that those of one cluster can be found by prefix.
pub struct Cache<K> {
    objects: RwLock<BTreeMap<(String, String), Packed<K>>>,
    pub(super) filled: watch::Sender<bool>,
}

/// An object as JSON. Decoded, it would take several times the room, and it is read for only a moment in each pass.
#[derive(Clone)]
struct Packed<K> {
    parent: Option<Box<str>>,
    json: Arc<str>,
    kind: PhantomData<K>,
}

impl<K: Cached> Packed<K> {
    fn new(object: &K) -> Self {
        let json = serde_json::to_string(object).unwrap_or_default().into();
        Self { parent: object.parent().map(Box::from), json, kind: PhantomData }
    }

    fn unpack(&self) -> Option<K> {
        serde_json::from_str(&self.json).ok()
    }
}

impl<K> Default for Cache<K> {
    fn default() -> Self {
        Self { objects: RwLock::default(), filled: watch::Sender::new(false) }
    }
}

impl<K: Cached> Cache<K> {
    pub fn get(&self, namespace: &str, name: &str) -> Option<K> {
        self.objects.read().get(&(namespace.into(), name.into()))?.unpack()
    }

    pub fn all(&self) -> Vec<K> {
        self.objects.read().values().filter_map(Packed::unpack).collect()
    }

    /// The cluster's objects whose names start with the prefix.
    pub fn children(&self, names: &Names, prefix: &str) -> Vec<K> {
        let objects = self.objects.read();
        let from_prefix = objects.range((names.namespace.clone(), prefix.into())..);
        let matching =
            from_prefix.take_while(|((space, name), _)| *space == names.namespace && name.starts_with(prefix));
        let children = matching.map(|(_, it)| it).filter(|it| it.parent.as_deref() == Some(&names.cluster));
        children.filter_map(Packed::unpack).collect()
    }

    /// Never returns. `changed` gets each object's old and new state, after the cache holds the new.
    pub(super) async fn follow(&self, api: Api<K>, selector: &str, changed: impl Fn(Option<&K>, Option<&K>)) {
        let key = |object: &K| (object.namespace().unwrap_or_default(), object.name_any());
        let pack = |mut object: K| {
            object.meta_mut().managed_fields = None;
            object.trim();
            (key(&object), Packed::new(&object))
        };
        let report = |old: Option<Packed<K>>, new: Option<Packed<K>>| {
            changed(old.and_then(|it| it.unpack()).as_ref(), new.and_then(|it| it.unpack()).as_ref())
        };
        let path = api.resource_url().to_owned();
        let mut events =
            watcher(api, watcher::Config::default().labels(selector).page_size(200)).default_backoff().boxed();
        let mut relisted = BTreeMap::new();
        while let Some(event) = events.next().await {
            match event {
                Ok(watcher::Event::Init) => relisted.clear(),
                Ok(watcher::Event::InitApply(object)) => relisted.extend([pack(object)]),
                Ok(watcher::Event::InitDone) => {
                    let new = std::mem::take(&mut relisted);
                    let mut old = std::mem::replace(&mut *self.objects.write(), new.clone());
                    self.filled.send_replace(true);
                    new.into_iter().for_each(|(key, object)| report(old.remove(&key), Some(object)));
                    old.into_values().for_each(|object| report(Some(object), None));
                }
                Ok(watcher::Event::Apply(object)) => {
                    let (key, new) = pack(object);
                    let old = self.objects.write().insert(key, new.clone());
                    report(old, Some(new));
                }
                Ok(watcher::Event::Delete(object)) => {
                    self.objects.write().remove(&key(&object));
                    changed(Some(&object), None);
                }
                Err(error) => tracing::warn!("watch {path}: {error}"),
            }
        }
    }
}
