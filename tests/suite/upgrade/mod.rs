//! The last release makes clusters of each kind, and Helm then upgrades it to this checkout.

mod release;
mod rollout;
mod schedule;
mod state;

use crate::support::*;
use crate::together::tls::{secure, user_supplied};
use rollout::HeldRollout;
use schedule::Schedule;
use state::State;

/// Longer than the time between two looks at a cluster at rest, and than a rollout waits for members to settle.
const SECONDS_TO_WATCH: u64 = 15;

fn single(space: &Space, spec: Value) -> Cluster<'_> {
    space.create("demo", merged(spec, json!({"replicas": 1})))
}

#[test]
fn an_upgrade_from_the_last_release_disturbs_no_cluster() {
    release::install();
    let spaces = ["managed-tls", "user-tls", "backups", "policy", "rollout", "adopted"].map(Space::new);
    let [managed_tls, user_tls, backups, policy, rollout, adopted] = &spaces;
    let managed_tls = managed_tls.create("demo", merged(secure(managed_tls, json!({})), json!({"replicas": 2})));
    let user_tls = single(user_tls, user_supplied(user_tls, &Ca::new()));
    let backed_up = single(backups, json!({}));
    let customized = single(policy, json!({}));
    let rolling = rollout.create("demo", json!({}));
    let source = Source::stateful_set(adopted, 1);
    release::run_quorate(&source.command("--apply"));
    let adopted = source.cluster();

    let at_rest = [&managed_tls, &user_tls, &backed_up, &customized, &adopted];
    let all = [&managed_tls, &user_tls, &backed_up, &customized, &adopted, &rolling];
    all.iter().for_each(|cluster| cluster.ready());
    let schedule = Schedule::begin(&backed_up);
    let policy = release::policy(policy, "discovery", "same-zone");
    until("the policy serves", || customized.serving("discovery")["name"] == policy);
    let serving = customized.serving("discovery");
    let held_rollout = HeldRollout::begin(&rolling);
    let released_snapshots = schedule.completed();
    let clients = [managed_tls.client(), user_tls.client(), backed_up.client(), source.client(), rolling.client()];
    let writers = clients.map(|client| Writer::start(client, 200));
    // Whatever the release still had to write is written before the state is noted.
    all.iter().for_each(|cluster| cluster.reconcile());
    let states_at_rest = at_rest.map(State::of);
    let held_state = State::of(&rolling);

    release::upgrade();
    for cluster in all {
        // An operator keeps its decisions in memory, so these are the new one's.
        until("the new operator has decided for it", || !cluster.quorate("decisions").out.is_empty());
        cluster.reconcile();
    }
    at_rest.iter().for_each(|cluster| cluster.ready());
    throughout(SECONDS_TO_WATCH, "the clusters are Ready", || at_rest.iter().all(|cluster| cluster.holds("Ready")));
    states_at_rest.iter().for_each(State::assert_unchanged);
    held_state.assert_unchanged();
    all.into_iter().for_each(gitops::assert_protected);
    assert_eq!(customized.serving("discovery"), serving);

    held_rollout.finish();
    schedule.takes_another_snapshot();
    states_at_rest.iter().for_each(State::assert_unchanged);
    schedule.restores(&released_snapshots[0]);
    schedule.prunes(&released_snapshots);
    for writer in writers {
        writer.finish();
    }
}
