//! Several stacks and instances with their state in Blob Storage, against Azurite.

use std::sync::atomic::{AtomicIsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use cairn_arm::{BlobRequest, Method};

use crate::azurite::{Azurite, url};
use crate::support::Project;
use crate::support::estate::{APPLY_ALL, MOVE};

fn estate(azurite: &Azurite, prefix: &str) -> (Project, String) {
    let (mut project, path) = (
        Project::empty().with_estate(),
        format!("{prefix}/${{pulumi.project}}/${{pulumi.stack}}.json"),
    );
    azurite.serve(&mut project, &path);
    (project, path)
}

/// Each waits for a dead run's leases to lapse, so they run side by side.
#[test]
fn a_kill_at_any_write_of_apply_all_loses_nothing() {
    let azurite = &Azurite::start();
    std::thread::scope(|scope| {
        for write in 0..8 {
            scope.spawn(move || {
                estate(azurite, &write.to_string())
                    .0
                    .survive_a_kill_of_apply_all(write, write % 3 > 0)
            });
        }
    });
}

#[test]
fn a_kill_after_any_write_of_state_move_loses_nothing() {
    let azurite = Azurite::start();
    let (mut project, path) = estate(&azurite, "moved");
    project.run(APPLY_ALL).success();
    let password = project.password_in("network");
    let (countdown, (failed, failure)) = (Arc::new(AtomicIsize::new(0)), mpsc::channel());
    let link = azurite.behind_failing_link(countdown.clone(), failed);
    let mut stages = std::collections::BTreeSet::new();
    for writes in 1.. {
        countdown.store(writes, Ordering::SeqCst);
        project.set_variable("CAIRN_STATE", &url(&link, &path));
        let mut running = project.start(MOVE);
        let is_cut_short = loop {
            match (failure.recv_timeout(Duration::from_millis(20)), running.has_ended()) {
                (Err(_), false) => {}
                (failure, _) => break failure.is_ok(),
            }
        };
        running.kill();
        azurite.serve(&mut project, &path);
        // The leases would lapse in 15 seconds.
        ["network", "app"]
            .iter()
            .for_each(|it| drop(project.run(&["-C", it, "state", "unlock", "--yes"]).success()));
        stages.insert(["network", "app"].map(|it| project.held_by(it, "key").len()));
        project.assert_move_can_be_finished(&password);
        if !is_cut_short {
            println!("killed after each of {} writes", writes - 1);
            break;
        }
        project
            .run(&[
                "-C",
                "app",
                "state",
                "move",
                "identity",
                "password",
                "--to",
                "../network",
                "--yes",
            ])
            .success();
    }
    assert_eq!(stages, [[3, 3], [5, 1], [5, 3]].into());
}

#[test]
fn an_instance_for_a_pull_request_leaves_no_blob() {
    let azurite = Azurite::start();
    let (mut project, _) = estate(&azurite, "team");
    let names = |project: &Project| {
        let rows = project.run(&["-C", "app", "stack", "ls", "--json"]).success().json();
        rows.as_array().unwrap().iter().map(|it| it["name"].clone()).collect::<Vec<_>>()
    };
    project.run(APPLY_ALL).success();
    project.set_variable("CAIRN_STACK", "pr-7");
    project.run(APPLY_ALL).success();
    project.run(&["-C", "app", "plan", "--detailed-exitcode"]).success();
    project.run(&["-C", "app", "state", "diff", "1"]).success().says("apply by").says("create nic");
    assert_eq!(names(&project), ["dev", "pr-7"]);
    project.run(&["destroy", "--all", "--yes"]).success();
    ["network", "app"]
        .iter()
        .for_each(|it| drop(project.run(&["-C", it, "stack", "rm", "pr-7", "--yes"]).success()));
    assert_eq!(names(&project), ["dev"]);
    let list =
        BlobRequest::new(Method::GET, "state").query("restype", "container").query("comp", "list");
    let blobs = String::from_utf8(azurite.send(list).unwrap().body).unwrap();
    assert!(blobs.contains("team/app/dev.json") && !blobs.contains("pr-7"), "{blobs}");
}
