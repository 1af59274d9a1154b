//! Running this machine's etcdctl.
//!
//! It talks to a socket for each member, in a folder that only this user can enter. This process adds TLS, so no key is
//! ever in a file. A password goes in etcdctl's environment.

use super::login::ROOT;
use super::members::Member;
use super::tunnel::{Tunnel, relay};
use super::{Call, INTERRUPTED};
use crate::waiting::{Narrator, interruption};
use anyhow::{Context, Result};
use std::fs::{Metadata, Permissions};
use std::os::unix::{fs::PermissionsExt, process::ExitStatusExt};
use std::path::{Path, PathBuf};
use std::{env, time::Duration};
use tempfile::TempDir;
use tokio::{net::UnixListener, process::Command};

/// Left over from work on another cluster, these would override ours, or make etcdctl refuse to start.
const OVERRIDDEN: [&str; 10] = [
    "ETCDCTL_API",
    "ETCDCTL_CACERT",
    "ETCDCTL_CERT",
    "ETCDCTL_CLUSTER",
    "ETCDCTL_DEBUG",
    "ETCDCTL_DISCOVERY_SRV",
    "ETCDCTL_INSECURE_SKIP_TLS_VERIFY",
    "ETCDCTL_INSECURE_TRANSPORT",
    "ETCDCTL_KEY",
    "ETCDCTL_USER",
];
/// Some versions of gRPC would ask a proxy for the socket.
const PROXIES: [&str; 2] = ["HTTPS_PROXY", "https_proxy"];
/// A socket's path takes about a hundred bytes, of which a member's name may need sixty.
const LONGEST_TEMPORARY_FOLDER: usize = 24;
/// A terminal sends Ctrl-C to etcdctl too, which then gives up a lock that it holds.
const TIME_TO_END: Duration = Duration::from_secs(2);
const EXECUTABLE_BITS: u32 = 0o111;
/// A shell reports a command that a signal has ended as this plus the signal's number.
const SIGNALLED: i32 = 128;

pub fn program() -> Option<PathBuf> {
    let is_executable = |file: Metadata| file.is_file() && file.permissions().mode() & EXECUTABLE_BITS != 0;
    let can_run = |path: &PathBuf| path.metadata().is_ok_and(is_executable);
    // A relative entry could hand root's password to a file in whatever folder the user is in.
    let path = env::var_os("PATH")?;
    env::split_paths(&path).filter(|folder| folder.is_absolute()).map(|folder| folder.join("etcdctl")).find(can_run)
}

/// Gives its exit code.
pub async fn run(program: &Path, call: &Call) -> Result<u8> {
    let to_member = |member: &Member| Tunnel::to(&call.subject, member, member.tls.clone());
    let tunnels: Vec<_> = call.members.iter().map(to_member).collect();
    // Tried first, so that a missing right is reported as such, and not by etcdctl as a timeout.
    futures::future::select_ok(tunnels.iter().map(|tunnel| Box::pin(tunnel.open()))).await?;
    let interrupted = interruption()?;
    let folder = private_folder().context("make a folder for sockets")?;
    let mut endpoints = Vec::new();
    for (member, tunnel) in call.members.iter().zip(tunnels) {
        let socket = folder.path().join(&member.name);
        let listener = UnixListener::bind(&socket).with_context(|| format!("listen on {}", socket.display()))?;
        tokio::spawn(serve(listener, tunnel));
        endpoints.push(format!("unix://{}", socket.display()));
    }
    let mut etcdctl =
        command(program, call, &endpoints).spawn().with_context(|| format!("run {}", program.display()))?;
    let status = tokio::select! {
        status = etcdctl.wait() => status?,
        () = interrupted => match tokio::time::timeout(TIME_TO_END, etcdctl.wait()).await {
            Ok(status) => status?,
            Err(_elapsed) => {
                etcdctl.kill().await?;
                return Ok(INTERRUPTED);
            }
        },
    };
    let code = status.code().or(status.signal().map(|signal| SIGNALLED + signal));
    Ok(code.and_then(|code| u8::try_from(code).ok()).unwrap_or(1))
}

fn private_folder() -> std::io::Result<TempDir> {
    let usual = env::temp_dir();
    let will_do = usual.is_absolute() && usual.as_os_str().len() <= LONGEST_TEMPORARY_FOLDER;
    let parent = if will_do { usual } else { "/tmp".into() };
    tempfile::Builder::new().prefix("quorate-").permissions(Permissions::from_mode(0o700)).tempdir_in(parent)
}

fn command(program: &Path, call: &Call, endpoints: &[String]) -> Command {
    let mut command = Command::new(program);
    command.args(&call.arguments.passed_on).env("ETCDCTL_ENDPOINTS", endpoints.join(","));
    for variable in OVERRIDDEN.iter().chain(&PROXIES) {
        command.env_remove(variable);
    }
    if let Some(password) = &call.password {
        command.env("ETCDCTL_USER", ROOT).env("ETCDCTL_PASSWORD", &password.text);
    } else if !call.arguments.has_own_login {
        command.env_remove("ETCDCTL_PASSWORD");
    }
    command
}

async fn serve(listener: UnixListener, tunnel: Tunnel) {
    let mut narrator = Narrator::default();
    while let Ok((client, _)) = listener.accept().await {
        match tunnel.open().await {
            Ok(stream) => _ = tokio::spawn(relay(client, stream)),
            Err(error) => narrator.say(format!("note: {error:#}")),
        }
    }
}
