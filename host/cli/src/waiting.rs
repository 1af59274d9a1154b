//! Waits that end at Ctrl-C or at `--timeout`. Writes are never cut short, so that a command can clean up after them.

use crate::cluster::failure::{describe, may_pass};
use crate::cluster::shown;
use crate::output::note;
use anyhow::{Result, bail};
use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use kube::Api;
use quorate_operator::kubernetes::timely;
use serde::de::DeserializeOwned;
use std::{fmt::Debug, time::Duration};

const POLL_INTERVAL: Duration = Duration::from_millis(400);

#[derive(clap::Args)]
pub struct Timeout {
    /// How long each wait may take, in seconds or with a unit, as in 10m.
    #[arg(long, value_name = "SECONDS", default_value_t = 3600, value_parser = seconds)]
    timeout: u64,
}

pub fn seconds(text: &str) -> Result<u64, &'static str> {
    let with_unit = || u64::try_from(text.parse::<jiff::SignedDuration>().ok()?.as_secs()).ok();
    text.parse().ok().or_else(with_unit).ok_or("write a number of seconds, or a duration such as 90s or 10m")
}

/// From when one is made, a signal no longer kills the process, and ends every wait that is to come.
pub struct Waiter {
    interruption: Shared<BoxFuture<'static, ()>>,
    seconds: u64,
}

/// Says what is being waited for, each time that it changes.
#[derive(Default)]
pub struct Narrator {
    last: String,
}

impl Waiter {
    pub fn new(timeout: &Timeout) -> Result<Self> {
        Self::for_seconds(timeout.timeout)
    }

    pub fn for_seconds(seconds: u64) -> Result<Self> {
        Ok(Self { interruption: interruption()?.boxed().shared(), seconds })
    }

    pub async fn wait<T>(&self, done: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            biased;
            () = self.interruption.clone() => bail!("interrupted"),
            result = done => result,
            () = tokio::time::sleep(Duration::from_secs(self.seconds)) => {
                bail!("gave up after {}s: --timeout allows longer", self.seconds)
            }
        }
    }

    /// To be called before a write, which must not follow a Ctrl-C.
    pub async fn go_on(&self) -> Result<()> {
        self.wait(async { Ok(()) }).await
    }

    /// Reads an object again and again, until `outcome` makes something of it.
    pub async fn poll<Object: Clone + Debug + DeserializeOwned, T>(
        &self,
        api: &Api<Object>,
        name: &str,
        mut outcome: impl FnMut(&Object) -> Result<Option<T>>,
    ) -> Result<T> {
        let mut narrator = Narrator::default();
        self.wait(async {
            loop {
                match timely(api.get(name)).await {
                    Ok(object) => {
                        if let Some(result) = outcome(&object)? {
                            return Ok(result);
                        }
                    }
                    Err(error) if may_pass(&error) => narrator.say(format!("read {name}: {}", describe(&error))),
                    Err(error) => bail!("read {name}: {}", describe(&error)),
                }
                tokio::time::sleep(POLL_INTERVAL).await;
            }
        })
        .await
    }
}

impl Narrator {
    pub fn say(&mut self, text: String) {
        if text != self.last && !text.is_empty() {
            note(shown(&text));
            self.last = text;
        }
    }
}

/// Completes at SIGINT or SIGTERM. From this call on, neither kills the process.
#[cfg(unix)]
pub fn interruption() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
pub fn interruption() -> Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
