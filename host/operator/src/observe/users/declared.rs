//! The EtcdUsers that a cluster serves. Those of a namespace that it does not allow are never even read.

use crate::context::Context;
use crate::kubernetes::dynamic;
use crate::observe::live::list_all;
use anyhow::Result;
use futures::future::try_join_all;
use kube::api::{DynamicObject, ListParams};
use quorate_api::EtcdUser;
use quorate_core::model::{Cluster, MOST_USERS, MOST_USERS_FROM_ELSEWHERE, Names, User};
use quorate_manifests::read;
use std::collections::BTreeSet;

pub fn cached(context: &Context, cluster: &Cluster) -> Vec<DynamicObject> {
    let mut found = Vec::new();
    for namespace in namespaces(context, cluster) {
        found.extend(context.caches.users.children(&Names::new(namespace, &cluster.names.cluster), ""));
    }
    found.retain(|user| is_of(user, cluster));
    found
}

pub async fn live(context: &Context, cluster: &Cluster) -> Result<Vec<DynamicObject>> {
    let lists = namespaces(context, cluster).into_iter().map(async |namespace| {
        list_all(&dynamic::<EtcdUser>(&context.client, Some(namespace)), &ListParams::default()).await
    });
    Ok(try_join_all(lists).await?.into_iter().flatten().filter(|user| is_of(user, cluster)).collect())
}

/// In each namespace, the oldest are served.
pub fn translate(cluster: &Cluster, objects: &[DynamicObject]) -> Vec<User> {
    let mut users: Vec<_> = objects.iter().map(|object| read::user(object, &cluster.names)).collect();
    users.sort_by_key(|user| (user.namespace.clone(), user.object.created, user.name.clone()));
    for of_namespace in users.chunk_by_mut(|one, next| one.namespace == next.namespace) {
        let is_own = of_namespace.iter().all(|user| user.namespace == cluster.names.namespace);
        let most = if is_own { MOST_USERS } else { MOST_USERS_FROM_ELSEWHERE };
        for user in of_namespace.iter_mut().skip(most) {
            user.spec = Err(format!("the cluster serves {most} EtcdUsers of this namespace already: delete some"));
        }
    }
    users
}

/// For each namespace that the cluster allows and this operator does not watch, the prefix of its users' names in etcd.
pub fn out_of_sight(context: &Context, cluster: &Cluster) -> Vec<String> {
    let seen = namespaces(context, cluster);
    let unseen = cluster.spec.consent.keys().filter(|namespace| !seen.contains(namespace.as_str()));
    unseen.map(|namespace| User::name_in_etcd(&cluster.names, namespace, "")).collect()
}

fn namespaces<'a>(context: &Context, cluster: &'a Cluster) -> BTreeSet<&'a str> {
    let only_watched = context.options.watch_namespace.as_ref();
    let allowed = cluster.spec.consent.keys().chain([&cluster.names.namespace]);
    allowed.filter(|namespace| only_watched.is_none_or(|only| only == *namespace)).map(String::as_str).collect()
}

/// One that is being deleted is revoked at once, whatever finalizer holds it.
fn is_of(user: &DynamicObject, cluster: &Cluster) -> bool {
    user.metadata.deletion_timestamp.is_none() && read::cluster_of_user(user).as_ref() == Some(&cluster.names)
}
