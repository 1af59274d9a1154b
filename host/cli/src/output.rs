//! What every command prints with, and how it ends.

use anyhow::Result;
use quorate_core::{Timestamp, record::Record};
use std::io::{ErrorKind, Write};
use std::{fmt::Display, path::Path, process::ExitCode};
use tempfile::NamedTempFile;

/// The answer of a command that ran to its end.
pub enum Verdict {
    Yes,
    No,
    /// The exit code of another program, which the command ran for its user.
    Code(u8),
}

impl From<bool> for Verdict {
    fn from(yes: bool) -> Self {
        if yes { Self::Yes } else { Self::No }
    }
}

/// A mistake in the command line, or in a file that it names.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(pub String);

pub fn usage(why: impl Into<String>) -> anyhow::Error {
    Usage(why.into()).into()
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

#[derive(clap::Args)]
pub struct Output {
    /// The form of the output.
    #[arg(short = 'o', long = "output", value_enum, default_value_t)]
    pub format: Format,
}

impl Output {
    pub fn emit(&self, json: &impl serde::Serialize, text: impl FnOnce() -> String) -> Result<()> {
        match self.format {
            Format::Json => emit(serde_json::to_string_pretty(json)?),
            Format::Text => emit(text().trim_end()),
        }
    }

    /// For a command whose text is all notes on stderr.
    pub fn emit_if_json(&self, json: &impl serde::Serialize) -> Result<()> {
        match self.format {
            Format::Json => emit(serde_json::to_string_pretty(json)?),
            Format::Text => Ok(()),
        }
    }

    /// Prints text that comes before the result. JSON is one document, so there it goes to stderr.
    pub fn preface(&self, text: &str) -> Result<()> {
        match self.format {
            Format::Json => note(text.trim_end()),
            Format::Text => emit(text.trim_end())?,
        }
        Ok(())
    }
}

/// Prints a line. A reader that has gone, such as `head`, is no error and does not change the exit code.
pub fn emit(line: impl Display) -> Result<()> {
    emit_to_reader(line).map(drop)
}

/// The same, and tells whether the reader is still there.
pub fn emit_to_reader(line: impl Display) -> Result<bool> {
    match writeln!(std::io::stdout(), "{line}") {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(error.into()),
    }
}

/// A file that only this user can read, and that is removed unless it is given that path.
pub fn file_beside(path: &Path) -> Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    NamedTempFile::new_in(folder).map_err(|error| usage(format!("write to {}: {}", folder.display(), error.kind())))
}

/// Prints a line to stderr, if anything still reads it. Ctrl-C also ends a `tee` that does, and a panic here would
/// skip the work that the command still has to do.
pub fn note(line: impl Display) {
    _ = writeln!(std::io::stderr(), "{line}");
}

pub fn exit_code(result: Result<Verdict>) -> ExitCode {
    match result {
        Ok(Verdict::Yes) => ExitCode::SUCCESS,
        Ok(Verdict::No) => ExitCode::FAILURE,
        Ok(Verdict::Code(code)) => ExitCode::from(code),
        Err(error) => {
            note(format!("error: {error:#}"));
            ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
        }
    }
}

/// Columns with no borders, as kubectl prints them.
pub fn table(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = comfy_table::Table::new();
    table.load_preset(comfy_table::presets::NOTHING).add_rows(rows);
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    table.trim_fmt() + "\n"
}

pub fn size(bytes: u64) -> String {
    indicatif::HumanBytes(bytes).to_string()
}

pub fn time(seconds: Timestamp) -> String {
    let time = i64::try_from(seconds).ok().and_then(|seconds| jiff::Timestamp::from_second(seconds).ok());
    time.map_or(seconds.to_string(), |time| time.to_string())
}

/// A recorded answer, with the end of a hold, and marked if it was about a made-up snapshot.
pub fn answer(record: &Record) -> String {
    let mut text = record.answer();
    if let Some(until) = record.decision.as_ref().and_then(|decision| decision.until) {
        text += &format!(" [until {}]", time(until));
    }
    if record.input.is_hypothetical() {
        text += " [hypothetical]";
    }
    text
}
