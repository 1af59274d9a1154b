//! `quorate run`: the operator's flags, logging and signals.

use crate::cluster::Access;
use crate::document;
use crate::output::{Format, Usage, Verdict};
use anyhow::Result;
use quorate_core::decision::Hook;
use quorate_operator::{Options, policies::Override};
use quorate_sandbox::Limits;
use std::{io::IsTerminal, net::SocketAddr, path::PathBuf};
use tracing_subscriber::EnvFilter;

/// Runs the operator, with the in-cluster config or a kubeconfig. It must be able to reach Pod IPs.
///
/// It watches every namespace. Its own namespace holds its Lease and the registries' pull secrets.
#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    access: Access,
    /// Replaces a built-in policy for every cluster. May be repeated.
    #[arg(long = "policy", value_name = "HOOK=FILE", value_parser = hook_and_file)]
    policies: Vec<(Hook, PathBuf)>,
    /// The Lease that replicas of this operator elect their leader on.
    #[arg(long, default_value = "quorate")]
    lease: String,
    /// Where to serve /metrics and /healthz, such as 0.0.0.0:8080. Default: nowhere.
    #[arg(long, value_name = "ADDRESS")]
    metrics_address: Option<SocketAddr>,
    /// Also appends each decision record to this file, or with - to standard output.
    #[arg(long, value_name = "FILE")]
    decision_log: Option<PathBuf>,
    /// The form of the log, on standard error.
    #[arg(long, value_enum, default_value_t)]
    log_format: Format,
    /// error, warn, info or debug, or a filter such as info,quorate_operator=debug.
    #[arg(long, env = "RUST_LOG", default_value = "info")]
    log_level: String,
    /// The operator's own Pod, when it runs in one.
    #[arg(long, env = "POD_NAME")]
    pod_name: Option<String>,
    /// That Pod's node, which gives policies the fact operator.zone.
    #[arg(long, env = "NODE_NAME")]
    node_name: Option<String>,
}

fn hook_and_file(text: &str) -> Result<(Hook, PathBuf), String> {
    let (hook, file) = text.split_once('=').ok_or("write it as HOOK=FILE, such as disowning=policy.wasm")?;
    Ok((hook.parse()?, file.into()))
}

impl Run {
    pub async fn run(self) -> Result<Verdict> {
        self.start_logging()?;
        let mut overrides: Vec<Override> = Vec::new();
        for (hook, path) in self.policies {
            if overrides.iter().any(|earlier| earlier.hook == hook) {
                return Err(Usage(format!("--policy names the {hook} hook twice: keep one")).into());
            }
            let bytes = document::bytes(&path, Limits::default().module_bytes)?;
            overrides.push(Override { hook, name: crate::policy::name_of(&path), bytes });
        }
        let config = self.access.config().await?;
        let options = Options {
            namespace: config.default_namespace.clone(),
            lease: self.lease,
            pod: self.pod_name,
            node: self.node_name,
            overrides,
            metrics_address: self.metrics_address,
            decision_log: self.decision_log,
        };
        quorate_operator::run(config, options, interruption()?).await.map(|()| Verdict::Yes)
    }

    fn start_logging(&self) -> Result<()> {
        let filter = EnvFilter::try_new(&self.log_level).map_err(|why| Usage(format!("--log-level: {why}")))?;
        let logs = tracing_subscriber::fmt().with_env_filter(filter).with_target(false).with_writer(std::io::stderr);
        match self.log_format {
            Format::Text => logs.with_ansi(std::io::stderr().is_terminal()).init(),
            Format::Json => logs.json().flatten_event(true).with_span_list(false).init(),
        }
        Ok(())
    }
}

/// Completes at SIGINT or SIGTERM. From this call on, neither kills the process.
#[cfg(unix)]
pub fn interruption() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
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
