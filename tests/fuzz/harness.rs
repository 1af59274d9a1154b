//! Running one target's cases in a process of its own, whose allocator counts.
//!
//! The worker prints each seed before it tries it. So however it ends, even by a failed allocation or a stack
//! overflow, its parent can make that input again and print it.

use base64::prelude::{BASE64_STANDARD, Engine};
use cap::Cap;
use fastrand::Rng;
use std::alloc::System;
use std::fmt::{self, Display};
use std::io::{BufRead, BufReader};
use std::ops::Range;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

#[global_allocator]
static ALLOCATOR: Cap<System> = Cap::new(System, usize::MAX);
/// The allocator's running total past which the present case has done too much work.
static END_OF_WORK: AtomicUsize = AtomicUsize::new(usize::MAX);

pub const MIB: usize = 1 << 20;
/// Allocation fails beyond this, so that a fault cannot take the machine's memory.
const HARD_LIMIT: usize = 1024 * MIB;
/// Only for a loop that allocates nothing, which no count shows. It turns a test that would hang into one that fails.
const PATIENCE: Duration = Duration::from_secs(600);

const IS_WORKER: &str = "QUORATE_FUZZ_WORKER";
const TRYING: &str = "trying seed ";
const FINISHED: &str = "finished: ";

pub struct Target {
    /// The path of the test's function, by which the worker is started.
    pub test: &'static str,
    /// In a plain `cargo test`.
    pub cases: u64,
    /// The bytes that a case may hold at once.
    pub memory: usize,
    /// The bytes that it may allocate in all, which measures its work the same on any machine.
    pub work: usize,
}

/// An input that is no text. It is printed in base64.
pub struct Binary(pub Vec<u8>);

impl Display for Binary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&BASE64_STANDARD.encode(&self.0))
    }
}

impl Target {
    /// `mutate` must depend only on its dice. `parse` says whether it has accepted the input.
    pub fn fuzz<Input: Display>(&self, mutate: impl Fn(&mut Rng) -> Input, parse: impl Fn(&Input) -> bool) {
        let input_of = |seed| mutate(&mut Rng::with_seed(seed));
        if std::env::var_os(IS_WORKER).is_some() {
            return self.work_through(input_of, parse);
        }
        match self.supervise() {
            Ok(summary) => println!("{}: {summary}", self.test),
            Err((Some(seed), why)) => panic!(
                "{why}, at seed {seed}. QUORATE_FIRST_SEED={seed} starts with it again. The input:\n{}",
                input_of(seed)
            ),
            Err((None, why)) => panic!("{why}, outside any case"),
        }
    }

    fn seeds(&self) -> Range<u64> {
        let setting = |variable, default| std::env::var(variable).map_or(default, |number| number.parse().unwrap());
        let first = setting("QUORATE_FIRST_SEED", 0);
        first..first + self.cases * setting("QUORATE_FUZZ", 1)
    }

    /// Gives the worker's summary, or the seed at which it ended and how.
    fn supervise(&self) -> Result<String, (Option<u64>, String)> {
        let errors = tempfile::NamedTempFile::new().unwrap();
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args([self.test, "--exact", "--nocapture", "--quiet"]).env(IS_WORKER, "true");
        let mut worker = command.stdout(Stdio::piped()).stderr(errors.reopen().unwrap()).spawn().unwrap();
        let output = BufReader::new(worker.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        let mut seed = None;
        let mut summary = None;
        let ending = loop {
            match lines.recv_timeout(PATIENCE) {
                Ok(line) if line.starts_with(TRYING) => seed = line[TRYING.len()..].parse().ok(),
                Ok(line) if line.starts_with(FINISHED) => {
                    seed = None;
                    summary = Some(line[FINISHED.len()..].to_owned());
                }
                Ok(_) => {}
                Err(RecvTimeoutError::Disconnected) => break "the worker ended",
                Err(RecvTimeoutError::Timeout) => {
                    worker.kill().unwrap();
                    break "the worker hung";
                }
            }
        };
        let status = worker.wait().unwrap();
        match summary {
            Some(summary) if status.success() => Ok(summary),
            Some(_) | None => Err((seed, format!("{}{ending} ({status})", std::fs::read_to_string(errors).unwrap()))),
        }
    }

    fn work_through<Input>(&self, input_of: impl Fn(u64) -> Input, parse: impl Fn(&Input) -> bool) {
        watch_for_endless_work();
        // The allocator's peak never falls, so what the seeds took to make must leave room to see a case's.
        let at_rest = ALLOCATOR.allocated();
        let most_memory = at_rest + self.memory;
        assert!(ALLOCATOR.max_allocated() < most_memory, "making the seeds took {} bytes", ALLOCATOR.max_allocated());
        ALLOCATOR.set_limit(at_rest + HARD_LIMIT).unwrap();
        let mut accepted = 0;
        let mut most_work = 0;
        for seed in self.seeds() {
            println!("{TRYING}{seed}");
            let input = input_of(seed);
            let before = ALLOCATOR.total_allocated();
            END_OF_WORK.store(before + self.work, SeqCst);
            accepted += usize::from(parse(&input));
            END_OF_WORK.store(usize::MAX, SeqCst);
            most_work = most_work.max(ALLOCATOR.total_allocated() - before);
            assert!(most_work <= self.work, "it allocated {most_work} bytes in all");
            assert!(ALLOCATOR.max_allocated() <= most_memory, "it held {} bytes", ALLOCATOR.max_allocated() - at_rest);
        }
        let cases = self.seeds().count();
        let peak = (ALLOCATOR.max_allocated() - at_rest) >> 10;
        println!(
            "{FINISHED}{cases} cases, {accepted} accepted, at most {peak} KiB held and {} KiB in all",
            most_work >> 10
        );
        assert!(accepted >= cases / 20, "only {accepted} of {cases} were accepted, so the mutations do not reach deep");
        assert!(accepted < cases, "every case was accepted, so the mutations do no damage");
    }
}

fn watch_for_endless_work() {
    // Printing a backtrace takes much memory, and is no work of the case's.
    let report_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        END_OF_WORK.store(usize::MAX, SeqCst);
        report_panic(panic);
    }));
    std::thread::spawn(|| {
        // The total is read first, so that it is never held against an earlier case's limit.
        while ALLOCATOR.total_allocated() <= END_OF_WORK.load(SeqCst) {
            std::thread::sleep(Duration::from_millis(100));
        }
        eprintln!("it went on allocating, past the limit on its work");
        std::process::exit(1);
    });
}
