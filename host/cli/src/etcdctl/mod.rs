//! `quorate etcdctl`: etcd's own tool, with the endpoint and the credentials filled in.
//!
//! It cannot run in a member's Pod. That holds no client certificate, an exec takes no environment, and the image has no
//! shell, so a password could only go on the command line. It therefore runs on this machine, or in a Pod of its own.
//! Neither way asks the operator anything, or needs a quorum.

mod arguments;
mod direct;
#[cfg(unix)]
mod local;
mod login;
mod members;
mod pod;
mod tunnel;

use crate::backup::subject::Subject;
use crate::cluster::Access;
use crate::output::{Verdict, note, usage};
use anyhow::Result;
use arguments::Arguments;
use login::{Login, Password};
use members::Member;
use std::ffi::OsString;

/// As a shell reports a command that Ctrl-C has ended.
const INTERRUPTED: u8 = 130;

/// Runs etcdctl on a cluster, as root, and exits as it does.
///
/// It uses the etcdctl on your PATH, through a forwarded port. If there is none, it starts a Pod with the cluster's own.
#[derive(clap::Args)]
pub struct Etcdctl {
    /// The name of the EtcdCluster.
    cluster: String,
    /// The member to talk to. Default: a healthy voter.
    #[arg(long)]
    member: Option<String>,
    /// Uses the etcdctl of the cluster's image, in a Pod, even if this machine has one.
    #[arg(long)]
    in_pod: bool,
    #[command(flatten)]
    access: Access,
    /// For etcdctl, such as `get /app --prefix`.
    #[arg(last = true, required = true, value_name = "ARGS")]
    arguments: Vec<OsString>,
}

/// One run of etcdctl, wherever that is.
struct Call {
    subject: Subject,
    /// With `--cluster`, all of them. Otherwise one.
    members: Vec<Member>,
    password: Option<Password>,
    arguments: Arguments,
}

impl Etcdctl {
    pub async fn run(self) -> Result<Verdict> {
        let in_pod = self.in_pod;
        let call = self.prepare().await?;
        #[cfg(unix)]
        if !in_pod && let Some(program) = local::program() {
            return local::run(&program, &call).await.map(Verdict::Code);
        }
        match call.arguments.snapshot_file()? {
            // In a Pod, the file would be lost with it.
            Some(file) => direct::save_snapshot(&call, file).await.map(|()| Verdict::Yes),
            None => pod::run(&call).await.map(Verdict::Code),
        }
    }

    async fn prepare(self) -> Result<Call> {
        let arguments = Arguments::parse(self.arguments)?;
        if arguments.is_for_all_members && self.member.is_some() {
            return Err(usage("--member names one member, and --cluster all of them: leave one out"));
        }
        let subject = Subject::find(&self.access, &self.cluster).await?;
        let mut members = members::list(&subject).await?;
        let has_quorum = members.iter().any(|member| member.is_ready);
        if !arguments.is_for_all_members {
            members = vec![members::choose(&subject.name, members, self.member.as_deref())?];
        }
        let login = Login::read(&subject, &members).await?;
        for member in &mut members {
            member.tls = login.tls_for(&subject, member)?;
        }
        let mut password = None;
        if !arguments.has_own_login && !login.certificate_will_do(&members, has_quorum) {
            password = login.password(&subject, &members).await;
        }
        if password.is_some() && arguments.prints_its_password {
            return Err(usage("etcdctl's --debug would print root's password: leave it out"));
        }
        if password.is_some() && !has_quorum {
            note("note: no member is ready, and etcd checks a password only while it has a quorum");
        }
        Ok(Call { subject, members, password, arguments })
    }
}
