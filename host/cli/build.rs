//! `include_dir!` does not tell cargo about a file that is added to one of its folders.

fn main() {
    for folder in ["sdk", "templates", "languages", "examples/freeze"] {
        println!("cargo::rerun-if-changed=../../policies/{folder}");
    }
}
