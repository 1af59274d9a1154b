//! The users' Secrets. There is no watch on them, and there may be hundreds, so even a live pass goes by the last reading.
//!
//! A write to one is conditional on the version that was read, and what etcd is told from an old one is put right next time.

use crate::context::Context;
use crate::kubernetes::{describe, timely};
use futures::StreamExt;
use k8s_openapi::api::core::v1::Secret;
use kube::Api;
use quorate_core::Pairs;
use quorate_core::model::{Kind, Object, Observation, User};
use quorate_manifests::read;
use quorate_pki::Keyring;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

const READ_EVERY: Duration = Duration::from_secs(10);
const READS_AT_ONCE: usize = 8;

/// By the user's name in etcd.
#[derive(Default)]
pub struct UserSecrets(BTreeMap<String, Reading>);

struct Reading {
    at: Instant,
    /// The version of the EtcdUser that it was for.
    for_version: String,
    secret: Result<Option<Found>, String>,
}

/// As much of a Secret as is kept.
struct Found {
    object: Object,
    data: Pairs,
    kind: Option<String>,
}

impl UserSecrets {
    pub fn forget(&mut self, user: &str) {
        self.0.remove(user);
    }

    /// What has arrived is kept even if the caller gives up, so the next pass gets further.
    pub async fn read(&mut self, context: &Context, observed: &Observation, users: &mut [User], keyring: &mut Keyring) {
        self.0.retain(|name, reading| {
            let is_for = |user: &User| user.name == *name && user.object.version == reading.for_version;
            reading.at.elapsed() < READ_EVERY && users.iter().any(is_for)
        });
        let mut reads = Vec::new();
        for user in users.iter().filter(|user| !self.0.contains_key(&user.name)) {
            if let Ok(spec) = &user.spec {
                reads.push(read_one(context, user, &spec.secret));
            }
        }
        let mut arriving = futures::stream::iter(reads).buffer_unordered(READS_AT_ONCE);
        while let Some((name, reading)) = arriving.next().await {
            self.0.insert(name, reading);
        }
        drop(arriving);

        for user in users {
            match self.0.get(&user.name).map(|reading| &reading.secret) {
                Some(Ok(Some(secret))) => {
                    let installed = &observed.credentials.installed.content;
                    user.secret.content = keyring.read_user(&secret.data, installed, observed.now);
                    user.secret.object = Some(secret.object.clone());
                    user.secret.kind = secret.kind.clone();
                }
                Some(Err(problem)) => user.secret.problem = Some(problem.clone()),
                Some(Ok(None)) | None => {}
            }
        }
    }
}

async fn read_one(context: &Context, user: &User, name: &str) -> (String, Reading) {
    let api = Api::<Secret>::namespaced(context.client.clone(), &user.namespace);
    let secret = match timely(api.get_opt(name)).await {
        Ok(secret) => Ok(secret.map(|secret| Found::new(secret, user))),
        Err(error) => Err(format!("read the Secret {name}: {}", describe(&error))),
    };
    (user.name.clone(), Reading { at: Instant::now(), for_version: user.object.version.clone(), secret })
}

impl Found {
    fn new(mut secret: Secret, user: &User) -> Self {
        // Of someone else's, it is enough to know that it exists. Many users may name one that is large.
        if !user.may_write(&read::object(Kind::Secret, &secret.metadata)) {
            secret = Secret::default();
        }
        let object = read::object(Kind::Secret, &secret.metadata);
        Self { object, data: read::secret_data(&secret), kind: secret.type_ }
    }
}
