//! What a newcomer meets first: the help, and the flags that one command has taught them to try on another.

use crate::stand_in;
use crate::world::World;
use serde_json::json;
use std::net::TcpListener;

/// The command and all that are under it, each with its short help.
fn helps(world: &World, command: &str) -> Vec<(String, String)> {
    let help = world.run(format!("{command} -h").trim()).expect(0, &[]).out.clone();
    let listed = help.split_once("Commands:\n").map_or("", |(_, listed)| listed);
    let names = listed.lines().map_while(|line| line.split_whitespace().next()).filter(|name| *name != "help");
    let mut all: Vec<_> = names.flat_map(|name| helps(world, &format!("{command} {name}"))).collect();
    all.push((command.into(), help));
    all
}

#[test]
fn every_argument_and_flag_is_described() {
    let helps = helps(&World::new(), "");
    assert!(helps.iter().any(|(command, _)| command == " backup now"));
    for (command, help) in helps {
        // Where the flags are long, clap puts each description on a line of its own.
        for entry in help.replace("\n          ", "  ").lines().filter(|line| line.starts_with("  ")) {
            assert!(entry.trim().contains("  "), "`quorate{command}` does not describe {entry}");
        }
    }
}

#[test]
fn a_flag_that_one_command_takes_is_taken_by_its_like() {
    let world = World::new();
    world.run("report demo --filename demo.tgz").expect(0, &["Wrote demo.tgz"]);
    for command in ["plan --file none", "backup list --file none", "policy inspect builtin:gate --trusted-key none"] {
        world.run(command).expect(2, &["read none: "]);
    }
    for command in ["backup now other --wait", "restore other --wait"] {
        world.run(command).expect(1, &["there is no EtcdCluster other"]);
        world.run(&format!("{command} --no-wait")).expect(2, &["cannot be used with"]);
    }
    let aborted = world.run("adopt --abort --timeout 10m -o json");
    assert_eq!(aborted.json(), json!({"withdrawn": [], "started": []}));
}

#[test]
fn a_word_that_was_meant_otherwise_gets_its_spelling() {
    let world = World::new();
    world.run("policy inspect gate").expect(2, &["write builtin:gate"]);
    std::fs::create_dir(world.folder.path().join("shelf")).unwrap();
    world.run("backup list shelf").expect(1, &["there is no EtcdCluster shelf", "write ./shelf"]);
    world.run("backup verify ./shelf").expect(1, &["holds no backup: check the location"]).lacks("optional");
}

#[test]
fn a_kubeconfig_that_leads_nowhere_is_told_as_such() {
    let world = World::new();
    world.run("status --kubeconfig none").expect(1, &["error: read the kubeconfig none: "]);
    world.run("status --context none").expect(1, &["no context none", "get-contexts"]);

    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let config = json!({
        "current-context": "gone",
        "contexts": [{"name": "gone", "context": {"cluster": "gone"}}],
        "clusters": [{"name": "gone", "cluster": {"server": format!("http://{closed}")}}],
    });
    std::fs::write(world.folder.path().join("gone"), config.to_string()).unwrap();
    for command in ["status", "release demo", "adopt legacy --all", "backup now demo"] {
        let ran = world.run(&format!("{command} --kubeconfig gone"));
        ran.expect(1, &["cannot connect to the API server", "kubectl cluster-info"]);
    }
}

/// The stand-in's clock is years behind this machine's.
#[test]
fn adopt_finds_the_operator_by_the_api_servers_clock() {
    let never_dialled = 0;
    let lease = stand_in::lease("quorate", "quorate", never_dialled);
    let world = World::with(|state| state.objects.extend([("leases", vec![lease])]));
    world.run("adopt statefulset/demo").expect(1, &["an EtcdCluster of that name exists already"]);
}
