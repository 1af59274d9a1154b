//! `quorate policy`: from an empty folder to a module in a registry.

mod build;
mod cache;
mod check;
mod dates;
mod eval;
mod harness;
mod input;
mod inspect;
mod list;
mod load;
mod new;
mod project;
mod pull;
mod push;
mod records;
pub mod remote;
mod replay;
mod sdk;
mod toolchain;
mod upgrade;

pub use load::name_of;

use crate::output::Verdict;

#[derive(clap::Subcommand)]
pub enum Command {
    New(new::New),
    Build(build::Build),
    Test(build::Test),
    Upgrade(upgrade::Upgrade),
    Inspect(inspect::Inspect),
    Eval(eval::Eval),
    Check(Box<check::Check>),
    Replay(replay::Replay),
    Push(push::Push),
    Pull(pull::Pull),
    List(list::List),
    #[command(hide = true)]
    RunTests(harness::RunTests),
}

impl Command {
    pub fn run(self) -> anyhow::Result<Verdict> {
        match self {
            Self::New(command) => command.run(),
            Self::Build(command) => command.run(),
            Self::Test(command) => command.run(),
            Self::Upgrade(command) => command.run(),
            Self::Inspect(command) => command.run(),
            Self::Eval(command) => command.run(),
            Self::Check(command) => command.run(),
            Self::Replay(command) => command.run(),
            Self::Push(command) => command.run(),
            Self::Pull(command) => crate::block_on(command.run()),
            Self::List(command) => crate::block_on(command.run()),
            Self::RunTests(command) => command.run(),
        }
    }
}
