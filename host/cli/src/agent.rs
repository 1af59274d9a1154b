//! `quorate agent`: one task, in a Pod. However it ends, it leaves a report of one line.

use crate::output::{Verdict, emit, note};
use crate::waiting::interruption;
use anyhow::{Context, Result};
use quorate_api::agent::Task;
use quorate_archive::Mounts;
use std::path::{Path, PathBuf};

/// Stands in for the Pod's root folder, to run a task outside a Pod.
const ROOT_VARIABLE: &str = "QUORATE_AGENT_ROOT";
/// The kubelet puts this file in the Pod's status, where the operator reads it.
const TERMINATION_LOG: &str = "/dev/termination-log";
/// The kubelet keeps only the end of a report that is over 4 KiB, and the cause is at the start.
const LONGEST_REPORT: usize = 4000;

pub fn run(task: &str) -> Result<Verdict> {
    let root = std::env::var_os(ROOT_VARIABLE).map_or(PathBuf::from("/"), PathBuf::from);
    let is_in_pod = root == Path::new("/");
    std::panic::set_hook(Box::new(move |panic| {
        let place = panic.location().map(|place| format!(" at {place}")).unwrap_or_default();
        let message = panic.payload_as_str().unwrap_or("no message");
        die(is_in_pod, &format!("the agent crashed{place}, which is a bug in Quorate: {message}"));
    }));
    match work(task, &Mounts::under(&root), is_in_pod) {
        Ok(report) if is_in_pod => std::fs::write(TERMINATION_LOG, one_line(&report)).context("write the report")?,
        Ok(report) if report.is_empty() => {}
        Ok(report) => emit(report)?,
        Err(error) => die(is_in_pod, &format!("{error:#}")),
    }
    Ok(Verdict::Yes)
}

fn work(task: &str, mounts: &Mounts, is_in_pod: bool) -> Result<String> {
    let task: Task = serde_json::from_str(task).context("the task is for another release than this image's")?;
    if matches!(task, Task::Ship { .. }) {
        // Handing each event from one thread to another would cost more than the work on it.
        let runtime = tokio::runtime::Builder::new_current_thread().max_blocking_threads(16).enable_all().build()?;
        let result = runtime.block_on(async { quorate_archive::run(task, mounts, interruption()?).await });
        runtime.shutdown_background();
        return result;
    }
    crate::block_on(async {
        let stop = interruption()?;
        // A container's first process ignores the signals that it does not handle, and this thread may be busy with a file.
        tokio::spawn(async move {
            stop.await;
            die(is_in_pod, "the agent was stopped before it had finished");
        });
        quorate_archive::run(task, mounts, std::future::pending()).await
    })
}

fn die(is_in_pod: bool, why: &str) -> ! {
    let report = one_line(why);
    if is_in_pod {
        // Without this file, the kubelet reports the end of the log.
        _ = std::fs::write(TERMINATION_LOG, &report);
    }
    note(format!("error: {report}"));
    std::process::exit(1)
}

fn one_line(report: &str) -> String {
    report[..report.floor_char_boundary(LONGEST_REPORT)].replace(['\n', '\r'], " ")
}

#[cfg(test)]
mod tests {
    use super::one_line;

    #[test]
    fn a_report_is_one_line_that_the_kubelet_keeps_whole() {
        assert_eq!(one_line("no such\nbucket"), "no such bucket");
        assert_eq!(one_line(&"€".repeat(2000)), "€".repeat(1333));
    }
}
