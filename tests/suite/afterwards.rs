use crate::support::*;
use quorate_core::record::Record;
use quorate_sandbox::{Sandbox, digest};
use std::collections::BTreeMap;

/// The records of the whole run, as files, by the module that made them. A test that builds a module of its own leaves
/// it in the lab's shared folder.
fn logs(folder: &std::path::Path) -> BTreeMap<String, (String, Vec<Record>)> {
    let mut modules = BTreeMap::new();
    let folders = [in_checkout("policies/compiled"), in_lab("shared")];
    let entries = folders.iter().flat_map(|folder| std::fs::read_dir(folder).unwrap().map(Result::unwrap));
    for entry in entries.filter(|entry| entry.path().extension().is_some_and(|extension| extension == "wasm")) {
        let bytes = std::fs::read(entry.path()).unwrap();
        let name = entry.file_name().to_string_lossy().replace(".wasm", "");
        modules.extend(
            [digest(&bytes), digest(&Sandbox::componentize(&bytes).unwrap())].map(|digest| (digest, name.clone())),
        );
    }
    let mut logs = BTreeMap::<String, (String, Vec<Record>)>::new();
    for line in std::fs::read_to_string(in_lab("shared/decisions.jsonl")).unwrap().lines() {
        let record = Record::parse(line).unwrap();
        logs.entry(modules[&record.policy.digest].clone()).or_default().1.push(record);
    }
    for (module, (path, records)) in &mut logs {
        *path = folder.join(module).display().to_string();
        std::fs::write(path, records.iter().map(|record| json!(record).to_string() + "\n").collect::<String>())
            .unwrap();
    }
    logs
}

fn replay(module: &str, flags: &str, code: i32) -> Value {
    let built = in_lab(&format!("shared/{module}.wasm"));
    let module = if std::fs::exists(&built).unwrap() { built } else { compiled(module) };
    serde_json::from_str(&try_run(&format!("quorate policy replay {module} {flags} -o json")).exited(code)).unwrap()
}

#[test]
fn every_decision_replays_exactly_and_a_changed_module_differs_where_expected() {
    let folder = tempfile::tempdir().unwrap();
    let logs = logs(folder.path());
    for (module, (path, records)) in &logs {
        assert_eq!(replay(module, path, 0)["replayed"], records.len());
        println!("{module}: {} decisions replay exactly", records.len());
    }

    // Adoption by name differs from the built-in policy just where that one refused.
    let (path, records) = &logs["adoption"];
    let refused: Vec<_> = (1..)
        .zip(records)
        .filter(|(_, record)| record.answer().starts_with("refuse"))
        .map(|(line, _)| json!(line))
        .collect();
    let saved = folder.path().join("saved").display().to_string();
    let report = replay("historic", &format!("{path} --save {saved}"), 1);
    assert_eq!(
        items(&report["differences"]).iter().map(|difference| difference["line"].clone()).collect::<Vec<_>>(),
        refused
    );
    contains(&run(&format!("quorate policy eval builtin:adoption {saved}/{}.json", refused[0])), "decision:  refuse");
}
