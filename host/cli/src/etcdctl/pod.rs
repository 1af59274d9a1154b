//! Running the etcdctl of the cluster's image, in a Pod that lasts for one command.
//!
//! The kubelet gives that Pod the credentials, so none passes through an exec. The command is no part of the Pod's spec,
//! and its output no part of the Pod's log.

use super::arguments::Arguments;
use super::members::Member;
use super::{Call, INTERRUPTED};
use crate::backup::pods::Pods;
use crate::cluster::failure::{Failure, may_pass};
use crate::cluster::shown;
use crate::output::{note, usage};
use crate::waiting::{Narrator, Waiter, interruption};
use anyhow::{Context, Result, bail, ensure};
use k8s_openapi::api::core::v1::{HostAlias, Pod};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Status;
use kube::ResourceExt;
use kube::api::{AttachParams, PostParams};
use quorate_core::model::{CLIENT_PORT, Progress, url};
use quorate_manifests::read;
use quorate_manifests::render::{self, ETCDCTL_CONTAINER};
use quorate_operator::kubernetes::timely;
use std::io::{BufRead, Read, Write};
use std::time::{Duration, Instant};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

const SLOW_START: Duration = Duration::from_secs(10);
const LONGEST_START_SECONDS: u64 = 300;
const CHUNK: usize = 32 << 10;
/// Far more than etcd takes in one request.
const MOST_HELD_BACK: u64 = 64 << 20;
/// As a shell reports a command whose reader has gone.
const BROKEN_PIPE: u8 = 141;

/// Gives etcdctl's exit code.
pub async fn run(call: &Call) -> Result<u8> {
    let command = command(call)?;
    let pods = Pods::of(&call.subject, Some(render::etcd_image(&call.subject.template()?)?))?;
    let password_key = call.password.as_ref().map(|password| password.key);
    let pod = render::etcdctl_pod(&pods.names, &pods.order(None).await, password_key, aliases(&call.members)?)?;
    let name = pod.name_any();
    let interrupted = interruption()?;
    if let Err(error) = timely(pods.api().create(&PostParams::default(), &pod)).await {
        if may_pass(&error) {
            pods.delete(&name).await;
        }
        let failure = Failure::new("create", "pods", &pods.names.namespace, &error);
        return Err(failure).context("start a Pod for etcdctl, which one on your PATH would do without");
    }
    let result = tokio::select! {
        biased;
        () = interrupted => Ok(INTERRUPTED),
        result = run_in(&pods, &name, command, &call.arguments) => result,
    };
    pods.delete(&name).await;
    // etcdctl would have failed on it, and a script may be asking whether every member is healthy.
    let left_a_member_out = call.members.iter().any(|member| member.address.is_none());
    match result? {
        0 if left_a_member_out => Ok(1),
        code => Ok(code),
    }
}

fn command(call: &Call) -> Result<Vec<String>> {
    let mut endpoints = Vec::new();
    for member in &call.members {
        // By its name, root's password could go to a stranger's Pod.
        match member.address {
            Some(_) => endpoints.push(endpoint(member)),
            None => note(format!("note: {} is left out, since etcd is not running in its Pod", member.name)),
        }
    }
    let tls = call.members[0].tls.as_ref();
    let is_alike = call.members.iter().all(|member| member.tls.is_some() == tls.is_some());
    ensure!(is_alike, "only some members have TLS yet: name one with --member, or put etcdctl on your PATH");
    let mut command = render::etcdctl_command(&endpoints, tls.is_some(), tls.is_some_and(|tls| tls.identity.is_some()));
    for argument in &call.arguments.passed_on {
        let text = argument.to_str().ok_or_else(|| usage("an argument is not UTF-8, so it cannot be sent to a Pod"))?;
        command.push(text.into());
    }
    Ok(command)
}

/// etcdctl checks a certificate against the name that it dials.
fn dialled_host(member: &Member) -> &str {
    member.tls.as_ref().map_or(&member.host, |tls| &tls.host)
}

fn endpoint(member: &Member) -> String {
    url(member.tls.is_some(), dialled_host(member), CLIENT_PORT)
}

/// Each name leads to just its member, whatever DNS says, and even if it is the Service's.
fn aliases(members: &[Member]) -> Result<Vec<HostAlias>> {
    if let [first, second, ..] = members
        && dialled_host(first) == dialled_host(second)
    {
        bail!("the certificate does not tell the members apart: name one with --member, or put etcdctl on your PATH");
    }
    let alias = |member: &Member| {
        Some(HostAlias { ip: member.address.clone()?, hostnames: Some(vec![dialled_host(member).into()]) })
    };
    Ok(members.iter().filter_map(alias).collect())
}

async fn run_in(pods: &Pods, name: &str, command: Vec<String>, arguments: &Arguments) -> Result<u8> {
    until_running(pods, name).await?;
    let api = pods.api();
    let streams = || AttachParams::default().container(ETCDCTL_CONTAINER);
    // The container ends when this closes, even if this process is killed. Without the right, its deadline ends it.
    let _held_open = timely(api.attach(name, &streams().stdin(true))).await;

    let streams = streams().stdin(arguments.reads_stdin()).max_stdin_buf_size(CHUNK).max_stdout_buf_size(CHUNK);
    let process = timely(api.exec(name, command, &streams)).await;
    let mut process =
        process.map_err(|error| Failure::new("get and create", "pods/exec", &pods.names.namespace, &error))?;
    let stdin = send_stdin(process.stdin(), arguments.is_interactive);
    let status = process.take_status().context("the exec has no status")?;
    let stdout = copy(process.stdout(), std::io::stdout());
    let stderr = copy(process.stderr(), std::io::stderr());
    let copied = tokio::select! {
        copied = futures::future::try_join(stdout, stderr) => copied,
        Err(error) = stdin => return Err(error).context("read standard input"),
    };
    match copied {
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(BROKEN_PIPE),
        Err(error) => Err(error).context("print etcdctl's output"),
        Ok(_) => exit_code(status.await.context("the connection to etcdctl broke before it had ended")?),
    }
}

async fn until_running(pods: &Pods, name: &str) -> Result<()> {
    let created = Instant::now();
    let mut narrator = Narrator::default();
    let outcome = |pod: &Pod| {
        let mut containers = pod.status.iter().flat_map(|status| status.container_statuses.iter().flatten());
        if containers.any(|container| container.name == ETCDCTL_CONTAINER && container.ready) {
            return Ok(Some(()));
        }
        match read::agent_pod(pod).progress {
            Progress::Done(why) | Progress::Failed(why) => bail!("it has ended: {}", shown(&why)),
            Progress::Waiting(why) if created.elapsed() > SLOW_START => {
                narrator.say(format!("the Pod {name} has not started: {why}"));
            }
            Progress::Waiting(_) | Progress::Running => {}
        }
        Ok(None)
    };
    let started = Waiter::for_seconds(LONGEST_START_SECONDS)?.poll(&pods.api(), name, outcome).await;
    started.with_context(|| format!("start the Pod {name} for etcdctl"))
}

/// etcdctl would take a broken connection for the end of its input. So a value is sent only once it is whole.
async fn send_stdin(pod: Option<impl AsyncWrite + Unpin>, is_interactive: bool) -> std::io::Result<()> {
    let Some(mut pod) = pod else { return Ok(()) };
    let read_some = move || {
        let mut input = std::io::stdin().lock().take(MOST_HELD_BACK);
        let mut chunk = Vec::new();
        if is_interactive {
            input.read_until(b'\n', &mut chunk)?;
        } else {
            input.read_to_end(&mut chunk)?;
        }
        std::io::Result::Ok(chunk)
    };
    loop {
        let chunk = tokio::task::spawn_blocking(read_some).await??;
        pod.write_all(&chunk).await?;
        let is_whole = !is_interactive && (chunk.len() as u64) < MOST_HELD_BACK;
        if is_whole || chunk.is_empty() {
            return pod.shutdown().await;
        }
    }
}

async fn copy(from: Option<impl AsyncRead + Unpin>, mut to: impl Write) -> std::io::Result<()> {
    let Some(mut from) = from else { return Ok(()) };
    let mut chunk = vec![0; CHUNK];
    loop {
        let length = from.read(&mut chunk).await?;
        if length == 0 {
            return Ok(());
        }
        to.write_all(&chunk[..length])?;
        to.flush()?;
    }
}

fn exit_code(status: Status) -> Result<u8> {
    if status.status.as_deref() == Some("Success") {
        return Ok(0);
    }
    let mut causes = status.details.into_iter().flat_map(|details| details.causes).flatten();
    let code = causes.find(|cause| cause.reason.as_deref() == Some("ExitCode")).and_then(|cause| cause.message);
    let code = code.and_then(|code| code.parse().ok());
    code.with_context(|| format!("run etcdctl in its Pod: {}", shown(&status.message.unwrap_or_default())))
}
