//! The `quorate` command: the operator, the tools that read, back up and restore a cluster, and those for policies.

#![warn(clippy::print_stderr, reason = "it panics on a closed pipe: use `output::note`")]

mod adopt;
mod agent;
mod backup;
mod cluster;
mod document;
mod etcdctl;
mod output;
mod plan;
mod policy;
mod release;
mod report;
mod request;
mod restore;
mod run;
mod waiting;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use output::{Verdict, emit};
use std::process::ExitCode;

/// Runs etcd on Kubernetes, steered by sandboxed WebAssembly policies.
#[derive(Parser)]
#[command(name = "quorate", version, after_help = "Exit codes: 0 success, 1 a negative result, 2 wrong usage.")]
enum Command {
    Run(Box<run::Run>),
    /// Prints the CustomResourceDefinitions, for `kubectl apply --server-side -f -`.
    Crds,
    Status(cluster::Status),
    Explain(cluster::Explain),
    Decisions(cluster::Decisions),
    Plan(plan::Plan),
    Etcdctl(etcdctl::Etcdctl),
    #[command(flatten)]
    Request(request::Command),
    Report(report::Report),
    Adopt(adopt::Adopt),
    Release(release::Release),
    /// Takes, lists and verifies backups.
    #[command(subcommand)]
    Backup(backup::Command),
    Restore(Box<restore::Restore>),
    /// Writes, tests, ships and lists policies.
    #[command(subcommand)]
    Policy(policy::Command),
    /// Prints a completion script for a shell.
    Completions {
        shell: clap_complete::Shell,
    },
    /// Moves backups. The operator runs this in a Pod.
    #[command(hide = true)]
    Agent {
        task: String,
    },
}

fn main() -> ExitCode {
    output::exit_code(match Command::parse() {
        Command::Run(command) => block_on(command.run()),
        Command::Crds => crds(),
        Command::Status(command) => block_on(command.run()),
        Command::Explain(command) => block_on(command.run()),
        Command::Decisions(command) => block_on(command.run()),
        Command::Plan(command) => block_on(command.run()),
        Command::Etcdctl(command) => block_on(command.run()),
        Command::Request(command) => block_on(command.run()),
        Command::Report(command) => block_on(command.run()),
        Command::Adopt(command) => block_on(command.run()),
        Command::Release(command) => block_on(command.run()),
        Command::Backup(command) => block_on(command.run()),
        Command::Restore(command) => block_on(command.run()),
        Command::Agent { task } => agent::run(&task),
        Command::Policy(command) => command.run(),
        Command::Completions { shell } => completions(shell),
    })
}

fn block_on<T>(command: impl Future<Output = Result<T>>) -> Result<T> {
    // More threads would only cost memory: the work waits for I/O, and policies run on the blocking ones.
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).max_blocking_threads(16).enable_all().build()?;
    let result = runtime.block_on(command);
    runtime.shutdown_background();
    result
}

fn crds() -> Result<Verdict> {
    for crd in quorate_api::crds() {
        emit(format_args!("---\n{}", serde_saphyr::to_string(&crd)?.trim_end()))?;
    }
    Ok(Verdict::Yes)
}

fn completions(shell: clap_complete::Shell) -> Result<Verdict> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "quorate", &mut script);
    emit(String::from_utf8_lossy(&script)).map(|()| Verdict::Yes)
}
