//! `state move`.

use crate::support::Project;
use crate::support::estate::{APP, APPLY_ALL, MOVE};

fn applied() -> Project {
    let project = Project::empty().with_estate();
    project.run(APPLY_ALL).success();
    project.take_writes();
    project
}

fn move_declarations(project: &Project) {
    let blocks =
        ["identity", "password"].map(|key| project.cut_block("network/Pulumi.yaml", key)).concat();
    project.edit_file("network/Pulumi.yaml", "  principal: ${identity.principalId}\n", "");
    let app = APP.replace("net.outputs.principal", "identity.principalId");
    project
        .write("app/Pulumi.yaml", app + &blocks.replace("${group.name}", "${net.outputs.group}"));
}

#[test]
fn records_and_their_secrets_pass_between_two_keys_and_nothing_is_sent() {
    let mut project = Project::empty().with_estate();
    project.unset_variable("CAIRN_PASSPHRASE");
    project.run(APPLY_ALL).success();
    project.take_writes();
    let password = project.password_in("network");
    project.run(&MOVE[..8]).failure().says("--yes");
    project.run(MOVE).success();
    assert_eq!(project.password_in("app"), password);
    assert!(
        !project.read("app/.cairn/dev.state.json").contains(password["result"].as_str().unwrap())
    );
    // Until the declarations follow, neither project can harm them.
    project
        .run(&["-C", "app", "apply", "--yes"])
        .failure()
        .says("moved here from the project `network`")
        .never_says("imported");
    project
        .run(&["-C", "network", "apply", "--yes"])
        .failure()
        .says("moved to the project `app`")
        .never_says("cairn import");
    move_declarations(&project);
    assert_eq!(project.all_steps(&[]), [""; 0]);
    project.run(APPLY_ALL).success();
    assert!(project.take_writes().is_empty());
    assert_eq!(project.password_in("app"), password);
    project.assert_estate_is_whole();
}

#[test]
fn a_move_that_cannot_be_made_changes_neither_state() {
    let mut project = applied();
    project.run(&["-C", "app", "state", "mv", "nic", "identity", "--yes"]).success();
    let states = |project: &Project| {
        ["network", "app"].map(|it| project.read(format!("{it}/.cairn/dev.state.json")))
    };
    let before = states(&project);
    let attempt = |project: &Project, key, to| {
        project.run(&["-C", "network", "state", "move", key, "--to", to, "--yes"]).failure()
    };
    attempt(&project, "identity", "../app").says("already has a resource `identity`");
    attempt(&project, "hbu", "../app").says("did you mean `hub`?");
    attempt(&project, "hub", "../ap").says("there is no Pulumi.yaml");
    attempt(&project, "hub", "../network").says("in the same place");
    project.write(
        "far/Pulumi.yaml",
        "config: {'azure-native:subscriptionId': {value: 11111111-1111-1111-1111-111111111111}}",
    );
    attempt(&project, "hub", "../far").says("is in subscription");
    project.unset_variable("CAIRN_PASSPHRASE");
    attempt(&project, "password", "../app").says("CAIRN_PASSPHRASE");
    assert_eq!(states(&project), before);
}

const PASSWORD: &str = "  password: {type: 'random:RandomPassword', properties: {length: 20}}\n";
const MOVE_PASSWORD: &[&str] =
    &["-C", "network", "state", "move", "password", "--to", "../app", "--yes"];

#[test]
fn a_password_of_the_same_key_is_not_taken_for_the_moved_one() {
    let project = Project::empty().with_estate();
    project.write("app/Pulumi.yaml", format!("{APP}{PASSWORD}"));
    project.run(APPLY_ALL).success();
    let passwords = || ["network", "app"].map(|it| project.password_in(it));
    let before = passwords();
    project.run(MOVE_PASSWORD).failure().says("already has a resource `password`");
    assert_eq!(passwords(), before);
    project.run(&["-C", "network", "state", "rm", "password", "--yes"]).success();
    project.run(MOVE_PASSWORD).failure().says("state has no resource `password`");
}

#[test]
fn what_has_moved_away_is_not_made_anew_while_its_declaration_stands() {
    let project = applied();
    let apply =
        |options: &[&str]| project.run(&[&["-C", "network", "apply", "--yes"], options].concat());
    project.run(MOVE_PASSWORD).success();
    project.run(MOVE_PASSWORD).success().says("has them already");
    apply(&["--target", "group"]).success();
    apply(&[]).failure().says("moved to the project `app`").says("--replace password");
    // Once an apply has seen the declaration go, the key is free.
    let block = project.cut_block("network/Pulumi.yaml", "password");
    apply(&[]).success();
    project.edit_file("network/Pulumi.yaml", "outputs:\n", &format!("{block}outputs:\n"));
    apply(&[]).success();

    project.run(&["-C", "app", "state", "rm", "password", "--yes"]).success();
    project.run(MOVE_PASSWORD).success();
    apply(&["--replace", "password"]).success();
    assert_ne!(project.password_in("network"), project.password_in("app"));
    assert!(!project.read("network/.cairn/dev.state.json").contains("moves"));
}

#[test]
fn a_password_whose_declaration_alone_has_moved_is_not_drawn_again() {
    let project = applied();
    project.cut_block("network/Pulumi.yaml", "password");
    project.write("app/Pulumi.yaml", format!("{APP}{PASSWORD}"));
    project.run(APPLY_ALL).failure().says("cairn -C network state move password --to ../app");
    project.run(MOVE_PASSWORD).success();
    assert_eq!(project.all_steps(&[]), [""; 0]);
}

/// A stopped process has left on disk what a killed one would. So the move is stopped over and
/// over, and each different picture of the files is tried as a kill.
#[cfg(target_os = "linux")]
#[test]
fn a_kill_at_any_step_leaves_each_record_in_a_state_and_guarded() {
    use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};

    let project = applied();
    let password = project.password_in("network");
    move_declarations(&project);
    let restore = |files: &std::collections::BTreeMap<std::path::PathBuf, Vec<u8>>| {
        ["network", "app"].iter().for_each(|it| fs_err::remove_dir_all(project.path(it)).unwrap());
        files.iter().for_each(|(name, content)| project.write(name, content));
    };
    let (start, mut pictures) = (project.files(), std::collections::BTreeMap::new());
    // What tells two pictures apart: the lines of each journal, and the length of each state.
    let stage = || {
        ["network", "app"].map(|folder| {
            let read = |suffix| {
                fs_err::read_to_string(
                    project.path(format!("{folder}/.cairn/dev.state.json{suffix}")),
                )
                .unwrap_or_default()
            };
            (read(".journal").lines().count(), read("").len())
        })
    };
    let is_in_both = |[network, app]: &[(usize, usize); 2]| network.0 == 2 && app.0 == 2;
    while !pictures.keys().any(is_in_both) || pictures.len() < 6 {
        restore(&start);
        #[expect(clippy::zombie_processes, reason = "`waitpid` reaps it")]
        let child = project.command(MOVE).stdout(std::process::Stdio::null()).spawn().unwrap();
        let pid = Pid::from_child(&child);
        while kill_process(pid, Signal::STOP).is_ok()
            && waitpid(Some(pid), WaitOptions::UNTRACED).unwrap().unwrap().1.stopped()
        {
            pictures.entry(stage()).or_insert_with(|| project.files());
            kill_process(pid, Signal::CONT).unwrap();
            std::thread::sleep(std::time::Duration::from_micros(50));
        }
    }
    for (stage, files) in &pictures {
        restore(files);
        if is_in_both(stage) {
            project.run(&["-C", "network", "apply", "--yes"]).failure().says("was cut short");
        }
        project.assert_move_can_be_finished(&password);
        assert_eq!(project.all_steps(&[]), [""; 0]);
    }
    assert!(project.take_writes().is_empty());
}
