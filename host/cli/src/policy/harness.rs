//! The runner that cargo calls for a test binary built for wasm32. It takes and prints what the usual harness does.

use crate::document;
use crate::output::{Verdict, emit};
use anyhow::{Result, ensure};
use quorate_core::text::printable;
use quorate_sandbox::Sandbox;
use quorate_sandbox::unit_tests::{Suite, Test, TestRun};
use std::{path::PathBuf, time::Instant};

const MOST_BINARY_BYTES: u64 = 512 << 20;
/// cargo passes the exit code on, and this is the one that it gives for failed tests.
const TESTS_FAILED: i32 = 101;

/// Runs the tests in a binary that cargo has built for wasm32.
#[derive(clap::Args)]
pub struct RunTests {
    binary: PathBuf,
    /// Runs only the tests whose names contain one of these.
    filters: Vec<String>,
    /// Leaves out the tests whose names contain this.
    #[arg(long)]
    skip: Vec<String>,
    /// Matches whole names.
    #[arg(long)]
    exact: bool,
    /// Runs only the ignored tests.
    #[arg(long)]
    ignored: bool,
    /// Runs the ignored tests too.
    #[arg(long)]
    include_ignored: bool,
    /// Lists the tests, and runs none.
    #[arg(long)]
    list: bool,
    /// Prints only failures and the summary.
    #[arg(short, long)]
    quiet: bool,
    /// Prints what the tests that pass have logged too.
    #[arg(long, aliases = ["no-capture", "show-output"])]
    nocapture: bool,
    /// Changes nothing, since they run one at a time.
    #[arg(long, aliases = ["color", "format"], value_name = "VALUE")]
    test_threads: Vec<String>,
}

impl RunTests {
    pub fn run(self) -> Result<Verdict> {
        let suite = Suite::load(&Sandbox::new()?, &document::bytes(&self.binary, MOST_BINARY_BYTES)?)?;
        ensure!(
            !suite.has_plain_tests,
            "some tests use the standard #[test], which cannot report on wasm32: start the crate with \
             `#[macro_use] extern crate quorate_policy;`"
        );
        let chosen: Vec<_> = suite.tests.iter().filter(|test| self.chooses(test)).collect();
        if self.list {
            return chosen.iter().try_for_each(|test| emit(format_args!("{}: test", test.name))).map(|()| Verdict::Yes);
        }
        let started = Instant::now();
        let mut failures = Vec::new();
        let mut ignored = 0;
        let runs_ignored = self.ignored || self.include_ignored;
        emit(format_args!("\nrunning {} test{}", chosen.len(), if chosen.len() == 1 { "" } else { "s" }))?;
        for test in &chosen {
            let result = if test.ignored && !runs_ignored {
                ignored += 1;
                "ignored"
            } else if let Some(report) = self.run_one(&suite, test)? {
                failures.push((&test.name, report));
                "FAILED"
            } else {
                "ok"
            };
            if !self.quiet {
                emit(format_args!("test {} ... {result}", test.name))?;
            }
        }
        report(&failures)?;
        emit(format_args!(
            "\ntest result: {}. {} passed; {} failed; {ignored} ignored; 0 measured; {} filtered out; finished in {:.2}s\n",
            if failures.is_empty() { "ok" } else { "FAILED" },
            chosen.len() - ignored - failures.len(),
            failures.len(),
            suite.tests.len() - chosen.len(),
            started.elapsed().as_secs_f64(),
        ))?;
        if !failures.is_empty() {
            std::process::exit(TESTS_FAILED);
        }
        Ok(Verdict::Yes)
    }

    /// Gives what it logged and why it failed, or None if it passed.
    fn run_one(&self, suite: &Suite, test: &Test) -> Result<Option<String>> {
        let TestRun { failure, mut log } = suite.run(test);
        if let Some(failure) = failure {
            log.push(failure);
            return Ok(Some(log.join("\n")));
        }
        if self.nocapture {
            log.iter().try_for_each(emit)?;
        }
        Ok(None)
    }

    fn chooses(&self, test: &Test) -> bool {
        let matches = |filter: &String| if self.exact { test.name == *filter } else { test.name.contains(filter) };
        let is_selected = self.filters.is_empty() || self.filters.iter().any(matches);
        let is_skipped = self.skip.iter().any(matches);
        let is_of_wanted_kind = test.ignored || !self.ignored;
        is_selected && !is_skipped && is_of_wanted_kind
    }
}

fn report(failures: &[(&String, String)]) -> Result<()> {
    if failures.is_empty() {
        return Ok(());
    }
    emit("\nfailures:")?;
    for (name, report) in failures {
        emit(format_args!("\n---- {name} stdout ----"))?;
        report.lines().try_for_each(|line| emit(printable(line, 4000)))?;
    }
    emit("\nfailures:")?;
    failures.iter().try_for_each(|(name, _)| emit(format_args!("    {name}")))
}
