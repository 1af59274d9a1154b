//! Prepares what the command embeds for `quorate policy`.

use std::path::Path;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // `include_dir!` does not tell cargo about a file that is added to one of its folders.
    for folder in ["sdk", "templates", "languages", "examples/freeze"] {
        println!("cargo::rerun-if-changed=../../policies/{folder}");
    }
    let system = wat::parse_file("../../policies/languages/go/system.wat")?;
    Ok(std::fs::write(Path::new(&std::env::var("OUT_DIR")?).join("system.wasm"), system)?)
}
