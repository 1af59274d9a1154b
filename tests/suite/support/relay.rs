//! A relay between a program and the API server, which can kill the program at a write, or delay its watches.

use super::*;
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

#[derive(Clone, Copy, PartialEq)]
pub enum Kill {
    BeforeWrite,
    AfterWrite,
}

/// How a command's run behind the relay ended.
#[derive(Debug, PartialEq)]
pub enum Ending {
    Killed,
    Exited(Option<i32>),
    Stopped,
}

/// Dropping it kills the process.
struct Victim {
    process: Daemon,
    when: Kill,
}

#[derive(Default)]
struct State {
    victim: Mutex<Option<Victim>>,
    watch_delay: AtomicU64,
}

pub struct Relay {
    state: Arc<State>,
    pub kubeconfig: String,
    listener: tokio::task::AbortHandle,
    _proxy: Daemon,
}

/// Status, events and the Lease are written whenever an operator starts, so they would never let it get further.
fn is_write(request: &str) -> bool {
    let line = request.lines().next().unwrap_or_default();
    ["POST ", "PATCH ", "PUT ", "DELETE "].iter().any(|verb| line.starts_with(verb))
        && !["dryRun", "/status", "/events", "/leases"].iter().any(|words| line.contains(words))
}

impl Relay {
    /// With the operator's own rights, and so in the audit log, or else with the admin's.
    pub fn start(as_operator: bool) -> Self {
        let token =
            as_operator.then(|| format!("--token {}", run("kubectl -n quorate create token quorate --duration 2h")));
        let behind = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let proxy =
            Daemon::start(&format!("kubectl proxy --port {} {}", behind.port(), token.unwrap_or_default()), "relay");
        until("the proxy listens", || std::net::TcpStream::connect(behind).is_ok());
        let listener = block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let state = Arc::<State>::default();
        let address = listener.local_addr().unwrap();
        let kubeconfig = in_lab(&format!("relay-{}", behind.port()));
        let config = json!({
            "clusters": [{"name": "it", "cluster": {"server": format!("http://{address}")}}],
            "contexts": [{"name": "it", "context": {"cluster": "it"}}],
            "current-context": "it",
        });
        std::fs::write(&kubeconfig, config.to_string()).unwrap();
        let shared = state.clone();
        let accept = RUNTIME.spawn(async move {
            while let (Ok((front, _)), Ok(back)) = (listener.accept().await, TcpStream::connect(behind).await) {
                tokio::spawn(carry(front, back, shared.clone()));
            }
        });
        Self { state, kubeconfig, listener: accept.abort_handle(), _proxy: proxy }
    }

    pub fn delay_watches(&self, seconds: u64) {
        self.state.watch_delay.store(seconds, Relaxed);
    }

    /// Runs a command until its first write, unless it exits or `stop` is set before that.
    pub fn run_until(&self, line: &str, when: Kill, stop: &AtomicBool) -> Ending {
        let mut slot = self.state.victim.lock();
        let process = Daemon::start(&format!("{line} --kubeconfig {}", self.kubeconfig), "relayed");
        *slot = Some(Victim { process, when });
        drop(slot);
        loop {
            std::thread::sleep(Duration::from_millis(20));
            let mut slot = self.state.victim.lock();
            let Some(victim) = slot.as_mut() else { return Ending::Killed };
            let ending = match victim.process.0.try_wait().unwrap() {
                Some(status) => Ending::Exited(status.code()),
                None if stop.load(Relaxed) => Ending::Stopped,
                None => continue,
            };
            *slot = None;
            return ending;
        }
    }

    /// Does the work under an operator that is killed just before, and then just after, each of its writes. Gives
    /// how often it was killed.
    pub fn with_a_dying_operator(&self, work: impl FnOnce()) -> u32 {
        let stop = AtomicBool::new(false);
        let kills = AtomicU32::new(0);
        let outcome = std::thread::scope(|scope| {
            scope.spawn(|| {
                // Under one Pod's name, a successor takes the Lease at once.
                let operator = "quorate run -n quorate --pod-name dying";
                for kill in [Kill::BeforeWrite, Kill::AfterWrite].iter().cycle().take_while(|_| !stop.load(Relaxed)) {
                    if self.run_until(operator, *kill, &stop) == Ending::Killed {
                        kills.fetch_add(1, Relaxed);
                    }
                }
            });
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
            stop.store(true, Relaxed);
            outcome
        });
        operator::free_lease();
        outcome.map(|()| kills.into_inner()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.listener.abort();
    }
}

/// HTTP/1.1, on which a connection has one request at a time.
async fn carry(mut front: TcpStream, mut back: TcpStream, state: Arc<State>) -> std::io::Result<()> {
    let mut asked = vec![0; 1 << 16];
    let mut answered = vec![0; 1 << 20];
    let mut writing = false;
    let mut watching = false;
    let kill_if_due = |when| state.victim.lock().take_if(|victim| victim.when == when).is_some();
    [&front, &back].iter().try_for_each(|stream| stream.set_nodelay(true))?;
    loop {
        tokio::select! {
            read = front.read(&mut asked) => {
                let request = &asked[..read?];
                if request.is_empty() {
                    return Ok(());
                }
                let text = String::from_utf8_lossy(request);
                writing |= is_write(&text);
                watching |= text.contains("watch=true");
                if writing && kill_if_due(Kill::BeforeWrite) {
                    return Ok(());
                }
                back.write_all(request).await?;
            }
            read = back.read(&mut answered) => {
                let response = &answered[..read?];
                if response.is_empty() {
                    return Ok(());
                }
                let write_succeeded = writing && response.starts_with(b"HTTP/1.1 2");
                writing = false;
                if write_succeeded && kill_if_due(Kill::AfterWrite) {
                    return Ok(());
                }
                if watching {
                    tokio::time::sleep(Duration::from_secs(state.watch_delay.load(Relaxed))).await;
                }
                front.write_all(response).await?;
            }
        }
    }
}
