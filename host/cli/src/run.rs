//! `quorate run`: the operator's flags and logging.

use crate::cluster::Access;
use crate::document;
use crate::output::{Format, Usage, Verdict, note};
use crate::policy::remote::{Logins, RegistryFlags, add_keys, reference_in};
use crate::waiting::interruption;
use anyhow::Result;
use kube::core::{Expression, Selector};
use quorate_core::model::Hook;
use quorate_operator::trust::{Keys, Prefix, Trust};
use quorate_operator::{Options, policies::Override};
use quorate_sandbox::Limits;
use std::path::{Path, PathBuf};
use std::{io::IsTerminal, net::SocketAddr, num::NonZeroUsize};
use tracing_subscriber::{EnvFilter, filter::LevelFilter};

/// Runs the operator, with the in-cluster config or a kubeconfig. It must be able to reach Pod IPs.
///
/// --namespace is its own, which holds its Lease, its cached modules and the registries' pull secrets.
#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    access: Access,
    /// Replaces a built-in policy for every cluster, or with gate=FILE adds a gate. May be repeated.
    ///
    /// FILE may be a reference in a registry, which is pulled once, at the start.
    #[arg(long = "policy", value_name = "HOOK=FILE", value_parser = hook_and_file)]
    policies: Vec<(Hook, PathBuf)>,
    #[command(flatten)]
    registry: RegistryFlags,
    /// Loads only modules that cosign has signed with this public key: a file, or the PEM itself. May be repeated.
    #[arg(long = "trusted-key", value_name = "FILE", allow_hyphen_values = true)]
    trusted_keys: Vec<PathBuf>,
    /// Loads only modules from this host, or from under this host and path. May be repeated.
    #[arg(long = "allowed-registry", value_name = "HOST[/PATH]")]
    allowed_registries: Vec<Prefix>,
    /// A folder in which to cache policy modules. Without it, only those that fit a ConfigMap are cached.
    #[arg(long, value_name = "DIR")]
    module_cache: Option<PathBuf>,
    /// The Lease that replicas of this operator elect their leader on.
    #[arg(long, default_value = "quorate")]
    lease: String,
    /// Runs only the clusters in this namespace. Default: all.
    #[arg(long, value_name = "NAMESPACE")]
    watch_namespace: Option<String>,
    /// Runs only the clusters with these labels, such as shard=a,tier!=test.
    #[arg(long, value_name = "LABELS", value_parser = selector, default_value = "")]
    cluster_selector: Selector,
    /// How many clusters may restart healthy members at once. A repair never waits for this.
    #[arg(long, value_name = "COUNT", default_value = "10")]
    max_concurrent_rollouts: NonZeroUsize,
    /// With more clusters than this, each that is at rest gets a quick check every 10 s, and a full look every minute.
    #[arg(long, value_name = "COUNT", default_value = "200")]
    large_fleet: usize,
    /// This program's own image, in which it saves and restores snapshots.
    #[arg(long, value_name = "IMAGE")]
    agent_image: Option<String>,
    /// The Kubernetes cluster's DNS domain, for the names in certificates.
    #[arg(long, value_name = "DOMAIN", default_value = "cluster.local")]
    cluster_domain: String,
    /// Where to serve /metrics and /healthz, such as 0.0.0.0:8080, or `[::]:8080` for both IP families. Default: nowhere.
    #[arg(long, value_name = "ADDRESS")]
    metrics_address: Option<SocketAddr>,
    /// Also appends each decision record to this file, or with - to standard output.
    #[arg(long, value_name = "FILE")]
    decision_log: Option<PathBuf>,
    /// The form of the log, on standard error.
    #[arg(long, value_name = "FORMAT", value_enum, default_value_t)]
    log_format: Format,
    /// How much to log: error, warn, info or debug, or a filter such as info,quorate_operator=debug.
    #[arg(long, value_name = "LEVEL", env = "RUST_LOG", default_value = "info")]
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

fn selector(text: &str) -> Result<Selector, String> {
    text.split(',').map(str::trim).filter(|term| !term.is_empty()).map(requirement).collect()
}

fn requirement(term: &str) -> Result<Expression, String> {
    let (key, value, expression) = if let Some((key, value)) = term.split_once("!=") {
        (key, value, Expression::NotEqual(key.into(), value.into()))
    } else if let Some((key, value)) = term.split_once("==").or(term.split_once('=')) {
        (key, value, Expression::Equal(key.into(), value.into()))
    } else if let Some(key) = term.strip_prefix('!') {
        (key, "", Expression::DoesNotExist(key.into()))
    } else {
        (term, "", Expression::Exists(term.into()))
    };
    let is_word = |word: &str| word.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_./".contains(letter));
    if key.is_empty() || !is_word(key) || !is_word(value) {
        return Err(format!("`{term}` is not one of KEY=VALUE, KEY!=VALUE, KEY and !KEY"));
    }
    Ok(expression)
}

/// A lone word that is no level is taken for the name of a crate, and all else is then left out of the log.
fn is_mistyped_level(filter: &str) -> bool {
    let is_lone_word = !filter.contains(['=', ',', '_', ':']);
    is_lone_word && filter != "quorate" && filter.parse::<LevelFilter>().is_err()
}

impl Run {
    pub async fn run(self) -> Result<Verdict> {
        self.start_logging()?;
        #[cfg(unix)]
        allow_more_open_files();
        let trust = self.trust()?;
        let overrides = self.overrides(&trust).await?;
        let config = self.access.config().await?;
        let options = Options {
            namespace: config.default_namespace.clone(),
            lease: self.lease,
            pod: self.pod_name,
            node: self.node_name,
            overrides,
            trust,
            module_cache: self.module_cache,
            metrics_address: self.metrics_address,
            decision_log: self.decision_log,
            agent_image: self.agent_image,
            cluster_domain: self.cluster_domain,
            watch_namespace: self.watch_namespace,
            cluster_selector: self.cluster_selector,
            most_rolling: self.max_concurrent_rollouts.get(),
            large_fleet: self.large_fleet,
        };
        quorate_operator::run(config, options, interruption()?).await.map(|()| Verdict::Yes)
    }

    fn trust(&self) -> Result<Trust, Usage> {
        let mut keys = Keys::default();
        for argument in &self.trusted_keys {
            match argument.to_str().filter(|text| text.contains("-----BEGIN")) {
                Some(pem) => keys.add(pem).map_err(|why| Usage(format!("--trusted-key: {why}")))?,
                None => add_keys(&mut keys, argument)?,
            }
        }
        Ok(Trust { keys, registries: self.allowed_registries.clone() })
    }

    async fn overrides(&self, trust: &Trust) -> Result<Vec<Override>> {
        let mut overrides: Vec<Override> = Vec::new();
        for &(hook, ref path) in &self.policies {
            let name = crate::policy::name_of(path);
            if hook == Hook::Gate && overrides.iter().any(|earlier| earlier.hook == hook && earlier.name == name) {
                return Err(Usage(format!("--policy names two gates {name}: rename one of the files")).into());
            }
            if hook != Hook::Gate && overrides.iter().any(|earlier| earlier.hook == hook) {
                return Err(Usage(format!("--policy names the {hook} hook twice: keep one")).into());
            }
            let bytes = self.module(path, trust).await?;
            overrides.push(Override { hook, name, bytes });
        }
        Ok(overrides)
    }

    /// A file is a part of the installation, and is trusted as it is. A registry is not.
    async fn module(&self, argument: &Path, trust: &Trust) -> Result<Vec<u8>> {
        let limit = Limits::default().module_bytes;
        let Some(reference) = reference_in(argument)? else { return Ok(document::bytes(argument, limit)?) };
        trust.check_reference(&reference.whole())?;
        let (bytes, _pin) = self.registry.pull(&reference, Logins::ConfigOnly, limit, &trust.keys).await?;
        Ok(bytes)
    }

    fn start_logging(&self) -> Result<()> {
        let filter = EnvFilter::try_new(&self.log_level).map_err(|why| Usage(format!("--log-level: {why}")))?;
        if is_mistyped_level(&self.log_level) {
            let level = &self.log_level;
            note(format!("warning: `{level}` is no log level, so little is logged: use error, warn, info or debug"));
        }
        // This crate logs a registry's tokens.
        let filter = filter.add_directive("oci_client=off".parse()?);
        let logs = tracing_subscriber::fmt().with_env_filter(filter).with_target(false).with_writer(std::io::stderr);
        match self.log_format {
            Format::Text => logs.with_ansi(std::io::stderr().is_terminal()).init(),
            Format::Json => logs.json().flatten_event(true).with_span_list(false).init(),
        }
        Ok(())
    }
}

/// Each member can take a connection, and some container runtimes start a process with room for only 1,024.
#[cfg(unix)]
fn allow_more_open_files() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let maximum = getrlimit(Resource::Nofile).maximum;
    if let Err(error) = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }) {
        tracing::debug!("raise the limit on open files: {error}");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_selector_is_read_as_kubectl_reads_it() {
        let read = selector("a=1, b==2,c!=3,example.com/d,!e,f=").unwrap();
        assert_eq!(read.to_string(), "a=1,b=2,c!=3,example.com/d,!e,f=");
    }

    #[test]
    fn a_selector_that_no_label_could_match_is_refused() {
        for text in ["!shard=a", "=a", "!", "sha!rd", "a=b=c", "a in (b)"] {
            assert!(selector(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_mistyped_level_is_told_from_a_filter() {
        assert!(is_mistyped_level("warning"));
        for filter in ["WARN", "", "info,kube=debug", "quorate_operator"] {
            assert!(!is_mistyped_level(filter), "{filter}");
        }
    }
}
