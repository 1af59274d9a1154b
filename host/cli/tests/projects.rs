//! `policy new` and `upgrade`, and what `build` and `test` say before any language's tools run.

#![allow(clippy::unwrap_used)]

use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

/// Runs `quorate policy` with no other program on PATH, and checks how it ends.
#[track_caller]
fn policy(folder: &Path, line: &str, code: i32, words: &str) {
    let mut quorate = Command::new(env!("CARGO_BIN_EXE_quorate"));
    let ran = quorate.arg("policy").args(line.split(' ')).current_dir(folder).env("PATH", folder).output().unwrap();
    let said = String::from_utf8(ran.stderr).unwrap();
    assert!(ran.status.code() == Some(code) && said.contains(words), "{}, and no `{words}` in:\n{said}", ran.status);
    assert!(ran.stdout.is_empty());
}

fn new(language: &str) -> (TempDir, PathBuf) {
    let parent = tempfile::tempdir().unwrap();
    policy(parent.path(), &format!("new mine --hook rollout --lang {language}"), 0, "Made the rollout policy mine");
    let project = parent.path().join("mine");
    (parent, project)
}

/// A copy of the crate that the first release made.
fn released() -> TempDir {
    let copy = tempfile::tempdir().unwrap();
    for (path, text) in files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/compatibility/0.1/scaffold")) {
        fs::create_dir_all(copy.path().join(&path).parent().unwrap()).unwrap();
        fs::write(copy.path().join(path), text).unwrap();
    }
    copy
}

fn files(folder: &Path) -> BTreeMap<PathBuf, String> {
    let mut found = BTreeMap::new();
    for entry in folder.read_dir().unwrap().map(Result::unwrap) {
        let name = PathBuf::from(entry.file_name());
        if entry.path().is_dir() {
            found.extend(files(&entry.path()).into_iter().map(|(path, text)| (name.join(path), text)));
        } else {
            found.insert(name, fs::read_to_string(entry.path()).unwrap());
        }
    }
    found
}

fn todays_rust_sdk() -> BTreeMap<PathBuf, String> {
    files(&new("rust").1.join("sdk"))
}

fn edit_inventory(sdk: &Path, edit: impl FnOnce(&mut Value)) {
    let mut inventory = serde_json::from_slice(&fs::read(sdk.join("inventory.json")).unwrap()).unwrap();
    edit(&mut inventory);
    fs::write(sdk.join("inventory.json"), inventory.to_string()).unwrap();
}

#[test]
fn new_overwrites_no_project_by_any_path() {
    let (parent, project) = new("rust");
    let before = files(&project);
    for path in ["mine", "missing/../mine"] {
        policy(parent.path(), &format!("new {path} --hook gate"), 2, "exists already");
    }
    assert!(files(&project) == before);
}

#[test]
fn upgrade_gives_a_released_crate_todays_sdk_and_touches_nothing_else() {
    let project = released();
    let mut expected = files(project.path());
    expected.extend(todays_rust_sdk().into_iter().map(|(path, text)| (Path::new("sdk").join(path), text)));
    for words in ["Updated", "is up to date"] {
        policy(&project.path().join("src"), "upgrade", 0, words);
        assert!(files(project.path()) == expected);
    }
}

#[test]
fn upgrade_never_loses_an_edit() {
    let project = released();
    let sdk = project.path().join("sdk");
    fs::write(sdk.join("src/lib.rs"), "an edit").unwrap();
    fs::write(sdk.join("src/log.rs"), "a file whose name the SDK has since taken").unwrap();
    fs::write(sdk.join("src/mine.rs"), "an added file").unwrap();
    let before = files(&sdk);
    policy(project.path(), "upgrade", 1, "have been edited: src/lib.rs, src/log.rs. Undo that, or add --set-aside");
    assert!(files(&sdk) == before);

    policy(project.path(), "upgrade --set-aside", 0, "src/lib.rs.edited");
    let mut expected = todays_rust_sdk();
    for (was, is) in [("lib.rs", "lib.rs.edited"), ("log.rs", "log.rs.edited"), ("mine.rs", "mine.rs")] {
        expected.insert(Path::new("src").join(is), before[&Path::new("src").join(was)].clone());
    }
    assert!(files(&sdk) == expected);

    fs::write(sdk.join("src/lib.rs"), "a second edit").unwrap();
    policy(project.path(), "upgrade --set-aside", 1, "lib.rs.edited exists already");
    assert_eq!(fs::read_to_string(sdk.join("src/lib.rs.edited")).unwrap(), "an edit");
}

#[test]
fn line_ends_and_a_byte_order_mark_are_no_edit() {
    let project = released();
    for (path, text) in files(project.path()) {
        fs::write(project.path().join(path), format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
    }
    policy(project.path(), "upgrade", 0, "Updated");
}

#[test]
fn an_upgrade_that_stopped_half_way_is_finished_by_the_next() {
    for path in ["src/lib.rs", "inventory.json"] {
        let project = released();
        let obstacle = project.path().join(format!("sdk/{path}.partial"));
        fs::create_dir(&obstacle).unwrap();
        policy(project.path(), "upgrade", 1, "directory");
        assert!(project.path().join("sdk/src/gate.rs").exists());
        fs::remove_dir(&obstacle).unwrap();
        fs::write(&obstacle, "half a fi").unwrap();
        policy(project.path(), "upgrade", 0, "");
        assert!(files(&project.path().join("sdk")) == todays_rust_sdk());
    }
}

#[test]
fn upgrade_replaces_and_removes_what_an_earlier_release_wrote_in_any_language() {
    for (language, folder, file) in [
        ("rust", "sdk", "src/lib.rs"),
        ("python", "quorate_policy", "model.py"),
        ("js", "sdk", "model.js"),
        ("go", "sdk", "model.go"),
    ] {
        let (_parent, project) = new(language);
        let sdk = project.join(folder);
        let expected = files(&project);
        for path in [file, "obsolete"] {
            fs::write(sdk.join(path), "earlier").unwrap();
            edit_inventory(&sdk, |inventory| inventory["files"][path] = json!(quorate_sandbox::digest(b"earlier")));
        }
        policy(&project, "upgrade", 0, "Updated 2 of the files");
        assert!(files(&project) == expected, "{language}");
    }
}

#[test]
fn upgrade_names_each_file_that_it_has_touched_in_json() {
    let (_parent, project) = new("go");
    fs::write(project.join("sdk/model.go"), "an edit").unwrap();
    fs::remove_file(project.join("sdk/hooks.go")).unwrap();
    let mut quorate = Command::new(env!("CARGO_BIN_EXE_quorate"));
    let ran = quorate.args(["policy", "upgrade", "--set-aside", "-o", "json"]).current_dir(&project).output().unwrap();
    let printed: Value = serde_json::from_slice(&ran.stdout).unwrap();
    assert_eq!(printed["updated"], json!(["hooks.go", "model.go"]));
    assert_eq!(printed["setAside"], json!(["model.go"]));
}

#[test]
fn upgrade_refuses_a_folder_that_is_not_its_own() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("package.json"), "{}").unwrap();
    policy(folder.path(), "upgrade", 2, "go to a policy's folder");
    fs::write(folder.path().join("Cargo.toml"), "").unwrap();
    fs::create_dir(folder.path().join("sdk")).unwrap();
    fs::write(folder.path().join("sdk/Cargo.toml"), "another SDK").unwrap();
    let before = files(folder.path());
    policy(folder.path(), "upgrade --set-aside", 2, "holds no SDK that Quorate put there");
    assert_eq!(files(folder.path()), before);
}

#[test]
fn upgrade_refuses_an_inventory_that_is_newer_or_names_the_authors_files() {
    let (_parent, project) = new("js");
    let sdk = project.join("sdk");
    edit_inventory(&sdk, |inventory| inventory["quorate"] = json!("99.0.0"));
    policy(&project, "upgrade", 1, "this SDK is from Quorate 99.0.0");
    let own = quorate_sandbox::digest(&fs::read(project.join("policy.js")).unwrap());
    edit_inventory(&sdk, |inventory| *inventory = json!({"quorate": "0.1.0", "files": {"../policy.js": own}}));
    policy(&project, "upgrade", 2, "it names ../policy.js");
    assert!(project.join("policy.js").exists());
}

#[test]
fn a_missing_tool_is_named_with_its_fix() {
    let (_parent, python) = new("python");
    policy(&python, "build", 1, "componentize-py is not on PATH: run `pip install componentize-py==0.25.1`");
    policy(&python, "test", 1, "install Python 3.11");
    let (_parent, js) = new("js");
    policy(&js, "build", 1, "install Node.js");
    policy(&js, "test", 1, "install Node.js");
    let (_parent, go) = new("go");
    policy(&go, "build", 1, "go is not on PATH: install Go");
}

#[test]
fn a_mistake_in_a_manifest_is_named() {
    let (_parent, project) = new("python");
    for (hooks, words) in [
        ("[\"restart\"]", "tool.quorate.hooks[0]"),
        ("[]", "`hooks` is empty"),
        ("[", "pyproject.toml: TOML parse error"),
    ] {
        fs::write(project.join("pyproject.toml"), format!("\u{feff}[tool.quorate]\r\nhooks = {hooks}\r\n")).unwrap();
        policy(&project, "build", 2, words);
    }
}
