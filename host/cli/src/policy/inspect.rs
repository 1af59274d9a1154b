//! `quorate policy inspect`.

use super::load::{ModuleFile, metadata_of};
use super::remote::{KeyFlag, Pin};
use crate::output::{Output, Verdict, table};
use anyhow::Result;
use quorate_core::{model::Hook, text::printable};
use quorate_sandbox::Sandbox;
use quorate_sandbox::metadata::{MOST_BYTES, MOST_TEXT_BYTES, Metadata};
use serde::Serialize;

/// Shows a module's hook, interface version, digest and size, and what it says about itself.
#[derive(clap::Args)]
pub struct Inspect {
    #[command(flatten)]
    file: ModuleFile,
    #[command(flatten)]
    key: KeyFlag,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Inspected {
    hooks: Vec<Hook>,
    interface: String,
    digest: String,
    size: u64,
    metadata: Metadata,
    /// Whether a signature was asked for, and so has been checked.
    verified: bool,
    #[serde(flatten)]
    pin: Option<Pin>,
}

impl Inspect {
    pub fn run(self) -> Result<Verdict> {
        let keys = self.key.keys()?;
        let (bytes, pin) = self.file.signed_by(&keys)?;
        let module = self.file.compile_bytes(&Sandbox::new()?, &bytes)?;
        let inspected = Inspected {
            hooks: module.hooks.into_iter().collect(),
            interface: format!("quorate:policy@{}", module.interface),
            digest: module.digest,
            size: module.size,
            metadata: metadata_of(&bytes).unwrap_or_default(),
            verified: !keys.is_empty(),
            pin,
        };
        self.output.emit(&inspected, || inspected.text()).map(|()| Verdict::Yes)
    }
}

impl Inspected {
    fn text(&self) -> String {
        let hooks: Vec<_> = self.hooks.iter().map(|hook| hook.as_str()).collect();
        let mut rows = vec![
            ("hook", hooks.join(", ")),
            ("interface", self.interface.clone()),
            ("digest", self.digest.clone()),
            ("size", format!("{} bytes", self.size)),
        ];
        rows.extend(self.metadata.texts().map(|(field, text)| (field, printable(text, MOST_TEXT_BYTES))));
        rows.extend(self.pin.as_ref().map(|pin| ("manifest", pin.reference.clone())));
        if self.verified {
            rows.push(("signature", "good".into()));
        }
        let mut text = table(rows.into_iter().map(|(label, value)| vec![format!("{label}:"), value]));
        if let Some(schema) = &self.metadata.settings_schema {
            text += "settings schema:\n";
            for line in format!("{schema:#}").lines() {
                text += &format!("  {}\n", printable(line, MOST_BYTES));
            }
        }
        text
    }
}
