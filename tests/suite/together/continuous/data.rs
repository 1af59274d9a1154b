//! Reading all that an etcd holds, and restoring an archive into one that needs no Pod.

use crate::support::*;
use etcd_client::GetOptions;
use std::process::Command;
use std::time::Duration;

pub const LATEST: i64 = 0;

#[derive(Debug, PartialEq)]
pub struct Key {
    pub name: String,
    value_digest: String,
    create_revision: i64,
    mod_revision: i64,
    version: i64,
    pub lease: i64,
}

pub fn keys_at(client: &mut Client, revision: i64) -> Vec<Key> {
    let everything = GetOptions::new().with_all_keys().with_revision(revision);
    let read = async |client: &mut etcd_client::Client| {
        client.kv_client().max_decoding_message_size(usize::MAX).get("", Some(everything.clone())).await
    };
    let answer = found(&format!("revision {revision} is read"), || client.call(read).ok());
    let key = |stored: &etcd_client::KeyValue| Key {
        name: stored.key_str().unwrap().into(),
        value_digest: quorate_sandbox::digest(stored.value()),
        create_revision: stored.create_revision(),
        mod_revision: stored.mod_revision(),
        version: stored.version(),
        lease: stored.lease(),
    };
    answer.kvs().iter().map(key).collect()
}

#[track_caller]
pub fn assert_same(restored: &[Key], source: &[Key], revision: i64) {
    let missing: Vec<_> = source.iter().filter(|key| !restored.contains(key)).collect();
    let extra: Vec<_> = restored.iter().filter(|key| !source.contains(key)).collect();
    assert!(restored == source, "revision {revision} lacks {missing:#?}, and has {extra:#?}");
}

/// An etcd on loopback, with the data that the agent and etcdutl have restored.
pub struct LocalCopy {
    pub client: Client,
    _etcd: Daemon,
    _root: tempfile::TempDir,
}

impl LocalCopy {
    /// The revision is not raised, so the target can still be read after a lease has run out.
    pub fn restore(archive: Value, revision: i64) -> Self {
        let root = tempfile::tempdir().unwrap();
        S3::write_credentials(&root.path().join("store"));
        let folder = root.path().join("restoring").display().to_string();
        let source = json!({"archive": {"archive": archive, "target": {"revision": revision}, "optional": false}});
        let task = json!({"prepare": {"folder": folder, "restoration": {"source": source, "needsPassword": false}}});
        let mut agent = Command::new(binary());
        agent.env_clear().env("QUORATE_AGENT_ROOT", root.path()).args(["agent", &task.to_string()]);
        Ran::from(&mut agent).exited(0);
        let file: Value =
            serde_json::from_str(&run(&format!("etcdutl snapshot status {folder}/snapshot.db -w json"))).unwrap();
        assert!(file["revision"].as_i64() <= Some(revision), "the file goes beyond revision {revision}: {file}");
        run(&format!("etcdutl snapshot restore {folder}/snapshot.db --data-dir {folder}/data"));

        let address = format!("127.88.{}.{}", fastrand::u8(..), fastrand::u8(1..255));
        let etcd = Daemon::start(
            &format!(
                "etcd --data-dir {folder}/data --listen-peer-urls http://{address}:2380 --listen-client-urls \
                 http://{address}:2379 --advertise-client-urls http://{address}:2379 --unsafe-no-fsync \
                 --heartbeat-interval 20 --election-timeout 200 --log-level warn"
            ),
            "local-etcd",
        );
        Self { client: Client::new(&address).within(Duration::from_secs(30)), _etcd: etcd, _root: root }
    }

    pub fn granted_ttl(&mut self, lease: i64) -> i64 {
        self.client.call(async |client| client.lease_time_to_live(lease, None).await).unwrap().granted_ttl()
    }
}
