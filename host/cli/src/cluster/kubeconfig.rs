//! Turning a kubeconfig into a connection, as kubectl would.
//!
//! kube can do that too, but then applies its own rules for proxies, and fails on a NO_PROXY that kubectl accepts.

use super::{oidc, proxy};
use anyhow::{Context, Result, anyhow};
use kube::Config;
use kube::config::{ExecAuthCluster, Kubeconfig, KubeconfigError};
use rustls::pki_types::{CertificateDer, pem::PemObject};
use std::path::Path;

/// `file` and `context` are the flags. With neither, and no kubeconfig, it is the Pod's own service account.
pub async fn load(file: Option<&Path>, context: Option<&str>) -> Result<Config> {
    let config = match read(file, context) {
        Ok(config) => config,
        // This is never reached through a proxy.
        Err(why) if file.is_none() && context.is_none() => {
            return Config::incluster()
                .map_err(|_| anyhow!("found no Kubernetes cluster: set KUBECONFIG or pass --kubeconfig ({why:#})"));
        }
        Err(why) => return Err(why),
    };
    if !oidc::has_expired(&config.auth_info) {
        return Ok(config);
    }
    oidc::have_kubectl_refresh(file, context).await;
    read(file, context)
}

fn read(file: Option<&Path>, context: Option<&str>) -> Result<Config> {
    let kubeconfig = open(file)?;
    let name = context.or(kubeconfig.current_context.as_deref());
    let name = name.context("the kubeconfig has no current context: name one with --context")?;
    let context = kubeconfig.contexts.iter().find(|named| named.name == name).and_then(|named| named.context.as_ref());
    let context = context
        .with_context(|| format!("the kubeconfig has no context {name}: `kubectl config get-contexts` lists them"))?;
    let cluster = kubeconfig.clusters.iter().find(|named| named.name == context.cluster);
    let cluster = cluster.and_then(|named| named.cluster.as_ref());
    let cluster = cluster.with_context(|| format!("the kubeconfig has no cluster {}", context.cluster))?;
    let user = kubeconfig.auth_infos.iter().find(|named| Some(&named.name) == context.user.as_ref());
    let server = cluster.server.as_ref().with_context(|| format!("the cluster {} has no server", context.cluster))?;
    // This form has the CA itself, even if the kubeconfig names a file.
    let resolved = ExecAuthCluster::try_from(cluster)?;

    let mut config = Config::new(server.parse().context("read the kubeconfig's server")?);
    config.proxy_url =
        proxy::choose(&config.cluster_url, cluster.proxy_url.as_deref(), |name| std::env::var(name).ok())?;
    config.default_namespace = context.namespace.clone().unwrap_or(config.default_namespace);
    config.root_cert = resolved.certificate_authority_data.as_deref().map(certificates).transpose()?;
    config.accept_invalid_certs = cluster.insecure_skip_tls_verify.unwrap_or(false);
    config.tls_server_name = cluster.tls_server_name.clone();
    config.auth_info = user.and_then(|named| named.auth_info.clone()).unwrap_or_default();
    if let Some(plugin) = &mut config.auth_info.exec
        && plugin.provide_cluster_info
    {
        plugin.cluster = Some(resolved);
    }
    Ok(config)
}

fn open(file: Option<&Path>) -> Result<Kubeconfig> {
    let kubeconfig = match file {
        Some(file) => Kubeconfig::read_from(file),
        None => Kubeconfig::read(),
    };
    kubeconfig.map_err(|error| match error {
        // kube's own message gives the cause twice.
        KubeconfigError::ReadConfig(cause, path) => anyhow!("read the kubeconfig {}: {cause}", path.display()),
        other => other.into(),
    })
}

fn certificates(pem: &[u8]) -> Result<Vec<Vec<u8>>> {
    CertificateDer::pem_slice_iter(pem)
        .map(|certificate| Ok(certificate.context("read the kubeconfig's certificate authority")?.to_vec()))
        .collect()
}
