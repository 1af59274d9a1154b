//! The objects of one kind, kept current by a watch.
//!
//! An object that cannot be decoded is logged and left out. It holds up no other.

use super::kinds::Cached;
use crate::raw::{RawObject, undecoded};
use futures::StreamExt;
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Resource, ResourceExt};
use parking_lot::{Mutex, RwLock};
use quorate_core::model::Names;
use std::time::{Duration, Instant};
use std::{collections::BTreeMap, marker::PhantomData, sync::Arc};
use tokio::sync::watch;

/// How many objects of a listing are held decoded at once.
const PAGE_SIZE: u32 = 200;
/// How long a listing may take, with its retries, before the operator is unhealthy.
pub(super) const FILL_WITHIN: Duration = Duration::from_secs(120);

/// The namespace, which is empty for an object that has none, and the name.
type Key = (String, String);

/// Objects in order of namespace and name, so that those of one cluster can be found by prefix.
pub struct Cache<K> {
    objects: RwLock<BTreeMap<Key, Packed<K>>>,
    is_filled: watch::Sender<bool>,
    /// Since when it has been trying to get a whole listing, whether the first or a later one.
    listing_since: Mutex<Option<Instant>>,
}

/// An object as JSON. Decoded, it would take several times the room, and it is read for only a moment in each pass.
#[derive(Clone)]
struct Packed<K> {
    parent: Option<Box<str>>,
    json: Arc<str>,
    kind: PhantomData<K>,
}

/// An object before and after. A new one has no `old`, and a deleted one no `new`.
pub struct Change<K> {
    pub old: Option<K>,
    pub new: Option<K>,
}

impl<K: Cached> Packed<K> {
    fn new(mut object: K) -> Self {
        object.meta_mut().managed_fields = None;
        object.trim();
        let json = serde_json::to_string(&object).unwrap_or_default();
        Self { parent: object.parent().map(Box::from), json: json.into(), kind: PhantomData }
    }

    fn unpack(&self) -> Option<K> {
        serde_json::from_str(&self.json).ok()
    }
}

impl<K> Default for Cache<K> {
    fn default() -> Self {
        Self { objects: RwLock::default(), is_filled: watch::Sender::new(false), listing_since: Mutex::default() }
    }
}

impl<K: Cached> Cache<K> {
    pub fn get(&self, namespace: &str, name: &str) -> Option<K> {
        self.objects.read().get(&(namespace.into(), name.into()))?.unpack()
    }

    pub fn contains(&self, namespace: &str, name: &str) -> bool {
        self.objects.read().contains_key(&(namespace.into(), name.into()))
    }

    pub fn count(&self) -> usize {
        self.objects.read().len()
    }

    pub fn all(&self) -> Vec<K> {
        self.objects.read().values().filter_map(Packed::unpack).collect()
    }

    /// In order of name. Each is decoded only when it is reached, and with no lock held.
    pub(super) fn in_namespace(&self, namespace: &str) -> impl Iterator<Item = K> {
        let objects = self.objects.read();
        let first: Key = (namespace.into(), String::new());
        let within = objects.range(first..).take_while(|(key, _)| key.0 == namespace);
        let packed: Vec<_> = within.map(|(_, object)| object.clone()).collect();
        packed.into_iter().filter_map(|object| object.unpack())
    }

    /// Every object, undecoded. Comparing two of these is a cheap way to learn whether anything has changed.
    pub fn texts(&self) -> Vec<Arc<str>> {
        self.objects.read().values().map(|object| object.json.clone()).collect()
    }

    /// The cluster's objects whose names start with the prefix.
    pub fn children(&self, names: &Names, prefix: &str) -> Vec<K> {
        let objects = self.objects.read();
        let first: Key = (names.namespace.clone(), prefix.into());
        let mut children = Vec::new();
        for ((namespace, name), object) in objects.range(first..) {
            if *namespace != names.namespace || !name.starts_with(prefix) {
                break;
            }
            if object.parent.as_deref() == Some(&names.cluster) {
                children.extend(object.unpack());
            }
        }
        children
    }

    /// Waits until the first listing is in.
    pub(super) async fn filled(&self) {
        // This fails only when the sender is gone, and the cache holds the sender.
        let _ = self.is_filled.subscribe().wait_for(|is_filled| *is_filled).await;
    }

    pub(super) fn is_overdue(&self, now: Instant) -> bool {
        self.listing_since.lock().is_some_and(|since| now.duration_since(since) >= FILL_WITHIN)
    }

    /// Never returns. `changed` hears of each change after the cache holds it.
    pub(super) async fn follow(&self, api: Api<K>, selector: &str, changed: impl Fn(Change<K>)) {
        self.watch(api, watcher::Config::default().labels(selector), changed).await;
    }

    /// The same, for the one object that has this name.
    pub(super) async fn follow_named(&self, api: Api<K>, name: &str, changed: impl Fn(Change<K>)) {
        self.watch(api, watcher::Config::default().fields(&format!("metadata.name={name}")), changed).await;
    }

    async fn watch(&self, api: Api<K>, config: watcher::Config, changed: impl Fn(Change<K>)) {
        let path = api.resource_url().to_owned();
        let mut events = watcher(undecoded(&api), config.page_size(PAGE_SIZE)).default_backoff().boxed();
        // Readers go on seeing the last listing until the next one is whole.
        let mut listing = BTreeMap::new();
        while let Some(event) = events.next().await {
            match event {
                Ok(watcher::Event::Init) => {
                    self.listing_since.lock().get_or_insert_with(Instant::now);
                    listing.clear();
                }
                Ok(watcher::Event::InitApply(raw)) => {
                    if let Some(object) = decode::<K>(&raw, &path) {
                        listing.insert(key(&object), Packed::new(object));
                    }
                }
                Ok(watcher::Event::InitDone) => self.replace_all(std::mem::take(&mut listing), &changed),
                Ok(watcher::Event::Apply(raw)) => match decode(&raw, &path) {
                    Some(object) => changed(self.insert(object)),
                    None => changed(self.remove(&raw)),
                },
                Ok(watcher::Event::Delete(raw)) => changed(self.remove(&raw)),
                Err(error) => tracing::warn!("watch {path}: {error}"),
            }
        }
    }

    /// Takes in a watch's word that the object is new or has changed.
    pub fn insert(&self, object: K) -> Change<K> {
        let key = key(&object);
        let new = Packed::new(object);
        let old = self.objects.write().insert(key, new.clone());
        Change { old: old.as_ref().and_then(Packed::unpack), new: new.unpack() }
    }

    /// Takes in a watch's word that the object is gone.
    pub fn remove(&self, object: &impl Resource) -> Change<K> {
        let old = self.objects.write().remove(&key(object));
        Change { old: old.as_ref().and_then(Packed::unpack), new: None }
    }

    fn replace_all(&self, listing: BTreeMap<Key, Packed<K>>, changed: impl Fn(Change<K>)) {
        let mut before = std::mem::replace(&mut *self.objects.write(), listing.clone());
        *self.listing_since.lock() = None;
        for (key, new) in listing {
            let old = before.remove(&key);
            // A watch that has to list again must not wake the whole fleet.
            let is_unchanged = old.as_ref().is_some_and(|old| old.json == new.json);
            if !is_unchanged {
                changed(Change { old: old.as_ref().and_then(Packed::unpack), new: new.unpack() });
            }
        }
        for deleted in before.into_values() {
            changed(Change { old: deleted.unpack(), new: None });
        }
        // Last, so that whatever `changed` works out is there for the first pass.
        self.is_filled.send_replace(true);
    }
}

impl<K: Resource> Change<K> {
    /// Whether the metadata is as it was. A change of spec shows there too, as a new generation.
    pub fn is_status_only(&self) -> bool {
        let (Some(old), Some(new)) = (&self.old, &self.new) else { return false };
        let mut old = old.meta().clone();
        old.resource_version = new.meta().resource_version.clone();
        old == *new.meta()
    }
}

fn decode<K: Cached>(raw: &RawObject, path: &str) -> Option<K> {
    match raw.decode() {
        Ok(object) => Some(object),
        Err(error) => {
            tracing::warn!(namespace = raw.namespace(), "watch {path}: {error}");
            K::placeholder(raw.metadata.clone())
        }
    }
}

fn key(object: &impl Resource) -> Key {
    (object.namespace().unwrap_or_default(), object.name_any())
}
