//! The simulator's model of etcd membership, held against real etcd processes on loopback.

use crate::support::*;
use quorate_core::model::{EtcdId, Request};
use quorate_etcd::Connection;
use quorate_simulator::raft::{Link, Raft};
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

/// A real cluster and its model. Members go by number.
struct Twins {
    model: Raft,
    version: &'static str,
    /// Each pair of twins has a loopback address range to itself.
    subnet: u8,
    folder: tempfile::TempDir,
    running: BTreeMap<u8, Daemon>,
    /// Each member's ID in the model and in etcd.
    ids: BTreeMap<u8, (EtcdId, EtcdId)>,
}

impl Twins {
    fn new(version: &'static str, voters: u8) -> Self {
        static SUBNETS: std::sync::atomic::AtomicU8 = std::sync::atomic::AtomicU8::new(1);
        let subnet = SUBNETS.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        let folder = tempfile::tempdir().unwrap();
        let mut twins =
            Self { model: Raft::default(), version, subnet, folder, running: BTreeMap::new(), ids: BTreeMap::new() };
        twins.model = Raft::found((1..=voters).map(|number| twins.url(number, 2380)));
        (1..=voters).for_each(|number| twins.spawn(number, "new"));
        twins.settle();
        twins
    }

    fn url(&self, number: u8, port: u16) -> String {
        format!("http://127.77.{}.{number}:{port}", self.subnet)
    }

    fn connect(&self, number: u8) -> Connection {
        block_on(async {
            Connection::new(self.url(number, 2379)["http://".len()..].parse().unwrap(), None, Default::default())
                .unwrap()
        })
    }

    fn spawn(&mut self, number: u8, state: &str) {
        let client = self.url(number, 2379);
        let peer = self.url(number, 2380);
        let members = self.model.peers.iter().map(|member| {
            format!("{}={}", if member.url == peer { number.into() } else { 100 + member.id.0 }, member.url)
        });
        let line = format!(
            "{} --name {number} --data-dir {}/{number} --listen-client-urls {client} --advertise-client-urls {client} \
             --listen-peer-urls {peer} --initial-advertise-peer-urls {peer} --initial-cluster {} --initial-cluster-state {state}",
            in_cache(&format!("etcd/{}/etcd", self.version)),
            self.folder.path().display(),
            members.collect::<Vec<_>>().join(","),
        );
        self.running.insert(number, Daemon::start(&line, "conformance"));
    }

    /// Waits until every process answers and etcd trusts every link, and tells the model what is running.
    fn settle(&mut self) {
        let numbers: Vec<_> = self.running.keys().copied().collect();
        let urls: Vec<_> = numbers.iter().map(|number| self.url(*number, 2380)).collect();
        for peer in &mut self.model.peers {
            let is_up = urls.contains(&peer.url);
            peer.link = if is_up { Link::Steady } else { Link::Down };
            peer.started |= is_up;
            peer.matched |= is_up;
        }
        self.model.elect();
        let mut steady_since = Instant::now();
        let mut leader = None;
        until("etcd's five seconds have passed under one leader", || {
            let probes: Vec<_> = numbers.iter().map(|number| block_on(self.connect(*number).probe()).ok()).collect();
            let agreed = probes.iter().all(|probe| probe.as_ref().is_some_and(|probe| probe.leader == leader));
            if !agreed || leader.is_some() != self.model.leader.is_some() {
                steady_since = Instant::now();
                leader = probes[0].as_ref().and_then(|probe| probe.leader);
            }
            steady_since.elapsed() > Duration::from_secs(6)
        });
        if leader.is_some() {
            self.learn_ids();
            // Who wins an election is chance, which no model can foresee.
            self.model.leader = self.ids.values().find(|(_, real)| Some(*real) == leader).map(|(model, _)| *model);
        }
    }

    fn learn_ids(&mut self) {
        let via = *self.running.keys().next().unwrap();
        let (_, peers) = block_on(self.connect(via).members()).unwrap();
        let real: Vec<_> = peers.iter().map(|peer| (peer.urls[0].clone(), peer.learner, peer.started)).collect();
        for modelled in &self.model.peers {
            let index =
                real.iter().position(|member| *member == (modelled.url.clone(), modelled.learner, modelled.started));
            let number = modelled.url.rsplit(['.', ':']).nth(1).unwrap().parse().unwrap();
            self.ids.insert(
                number,
                (modelled.id, peers[index.unwrap_or_else(|| panic!("{modelled:?} is not in {real:?}"))].id),
            );
        }
        assert_eq!(real.len(), self.model.peers.len());
    }

    /// A member does not stand for election while it has a change of membership to apply, and the model knows no
    /// such lag. After one read etcd has applied everything, and after a second its raft has been told so.
    fn catch_up(&self, number: u8) {
        let connection = self.connect(number);
        for _ in 0..2 {
            until("it has caught up", || block_on(connection.probe()).is_ok_and(|probe| probe.read || probe.learner));
        }
    }

    /// A member by number, or `leader` or `follower`.
    fn number(&self, word: &str) -> u8 {
        let leads = |number: &&u8| Some(self.ids[*number].0) == self.model.leader;
        word.parse()
            .unwrap_or_else(|_| *self.running.keys().find(|number| leads(number) == (word == "leader")).unwrap())
    }

    /// Plays `VERB MEMBER [via MEMBER]` on both, and gives their common answer.
    fn play(&mut self, line: &str) -> String {
        let words: Vec<_> = line.split(' ').collect();
        let target = self.number(words[1]);
        let via = self.number(words.get(3).unwrap_or(&"1"));
        let (modelled, real) = self.ids.get(&target).copied().unwrap_or((EtcdId(99), EtcdId(99)));
        let at = self.ids[&via].0;
        let url = self.url(target, 2380);
        let (expected, request) = match words[0] {
            "start" => {
                self.spawn(target, "existing");
                self.settle();
                return "ok".into();
            }
            "stop" => {
                self.running.remove(&target);
                self.settle();
                return "ok".into();
            }
            "list" => (self.model.list(at).map(drop), None),
            "add" => (self.model.add_learner(at, &url).map(drop), Some(Request::AddLearner { peer_url: url })),
            "promote" => (self.model.promote(at, modelled), Some(Request::Promote(real))),
            "remove" => (self.model.remove(at, modelled), Some(Request::Remove(real))),
            "lead" => {
                self.catch_up(target);
                (self.model.move_leader(at, modelled), Some(Request::MoveLeader(real)))
            }
            verb => panic!("no verb {verb}"),
        };
        let connection = self.connect(via);
        let answer = match &request {
            Some(request) => block_on(connection.request(request)),
            None => block_on(connection.members()).map(drop),
        };
        // etcd has longer ways to say that a request timed out. And it makes an ID of the URL and the second, so
        // adding a URL twice is refused in one of two ways.
        let answer = answer.map_err(|error| {
            error
                .to_string()
                .split(", ")
                .next()
                .unwrap_or_default()
                .replace("member ID already exist", "Peer URLs already exists")
        });
        assert_eq!(answer, expected.map_err(String::from), "{line}, on {}", self.version);
        if answer.is_ok() {
            if words[0] == "remove" {
                self.running.remove(&target);
            }
            self.learn_ids();
        }
        answer.err().unwrap_or("ok".into())
    }
}

fn agree(voters: u8, script: &[(&str, &str)]) {
    std::thread::scope(|scope| {
        for version in ["3.6.17", "3.7.4"] {
            scope.spawn(move || {
                let mut twins = Twins::new(version, voters);
                script.iter().for_each(|(line, answer)| assert_eq!(twins.play(line), *answer, "{line}"));
            });
        }
    });
}

#[test]
fn the_model_agrees_with_etcd_on_learners() {
    agree(
        1,
        &[
            ("remove 1", "re-configuration failed due to not enough started members"),
            ("add 2", "ok"),
            ("add 2", "Peer URLs already exists"),
            ("add 3", "too many learner members in cluster"),
            ("promote 2", "can only promote a learner member which is in sync with leader"),
            ("start 2", "ok"),
            ("list 1 via 2", "rpc not supported for learner"),
            ("add 3 via 2", "rpc not supported for learner"),
            ("lead 2", "bad leader transferee"),
            ("promote 2", "ok"),
            ("promote 2", "can only promote a learner member"),
            ("promote 9", "member not found"),
            ("add 3", "ok"),
            ("remove 3", "ok"),
            ("remove 3", "member not found"),
            ("lead 2", "ok"),
            ("lead 1", "not leader"),
        ],
    );
}

#[test]
fn the_model_agrees_with_etcd_on_dead_voters() {
    agree(
        3,
        &[
            ("stop 3", "ok"),
            ("add 4", "unhealthy cluster"),
            ("remove 2", "unhealthy cluster"),
            ("list 1", "ok"),
            ("remove 3", "ok"),
            ("add 4", "ok"),
            ("stop 2", "ok"),
            ("list 1", "request timed out"),
            ("remove 4", "request timed out"),
        ],
    );
}

/// As when the leader's Pod is evicted. Were all probes to fail at that instant, status would report an outage.
#[test]
fn the_model_agrees_with_etcd_that_a_handover_fails_no_probe() {
    let twins = Twins::new("3.6.17", 3);
    std::thread::scope(|scope| {
        let handovers = scope.spawn(|| {
            let first = twins.number("leader");
            for leader in (0..20).map(|round| (first + round - 1) % 3 + 1) {
                let connection = twins.connect(leader);
                let successor = twins.ids[&(leader % 3 + 1)].1;
                // On a busy machine, an election may have got there first.
                let _ = block_on(connection.request(&Request::MoveLeader(successor)));
            }
        });
        let connection = twins.connect(1);
        let mut leaders = BTreeSet::new();
        while !handovers.is_finished() {
            let started = Instant::now();
            let probe = block_on(connection.probe());
            let read = probe.is_ok_and(|probe| {
                leaders.extend(probe.leader);
                probe.read
            });
            assert!(read || started.elapsed() >= quorate_etcd::READ_DEADLINE, "it gave up before its deadline");
        }
        assert!(leaders.len() > 1);
    });
}
