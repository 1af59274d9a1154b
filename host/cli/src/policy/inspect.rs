//! `quorate policy inspect`.

use super::load::ModuleFile;
use crate::output::{Output, Verdict, table};
use anyhow::Result;
use quorate_sandbox::Sandbox;

/// Shows a module's hook, interface version, digest and size.
#[derive(clap::Args)]
pub struct Inspect {
    #[command(flatten)]
    file: ModuleFile,
    #[command(flatten)]
    output: Output,
}

impl Inspect {
    pub fn run(self) -> Result<Verdict> {
        let module = self.file.compile(&Sandbox::new()?)?;
        let interface = format!("quorate:policy@{}", module.interface);
        let json = serde_json::json!({"hooks": module.hooks, "interface": interface, "digest": module.digest, "size": module.size});
        let hooks: Vec<_> = module.hooks.iter().map(|hook| hook.as_str()).collect();
        let rows = [
            ("hook:", hooks.join(", ")),
            ("interface:", interface),
            ("digest:", module.digest),
            ("size:", format!("{} bytes", module.size)),
        ];
        self.output.emit(&json, || table(rows.map(|(label, value)| vec![label.into(), value]))).map(|()| Verdict::Yes)
    }
}
