//! State in Blob Storage, against Azurite.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use cairn_arm::{BlobRequest, Method};
use serde_json::json;

use crate::azurite::{Azurite, sas, url};
use crate::support::{Project, Request, Rule, Running, Sandbox};

const APPLY: &[&str] = &["apply", "--yes"];
const STACK: &str = "
name: lab
resources:
  group:
    type: azure-native:resources:ResourceGroup
    properties: {resourceGroupName: lab, location: northeurope}
  fleet:
    type: azure-native:containerservice:Fleet
    properties: {fleetName: edge, resourceGroupName: '${group.name}', tags: {run: first}}
  identity:
    type: azure-native:managedidentity:UserAssignedIdentity
    properties: {resourceGroupName: '${group.name}', tags: {run: first}}
    options: {dependsOn: ['${fleet}']}
";

/// Projects that share a cloud and a state, and no disk.
fn machines<const N: usize>(azurite: &Azurite, path: &str) -> [Project; N] {
    let cloud = Arc::new(Sandbox::start(Default::default()).unwrap());
    [(); N].map(|()| {
        let mut project = Project::on(Arc::clone(&cloud));
        project.set_stack(STACK);
        azurite.serve(&mut project, path);
        project
    })
}

/// Starts an apply, and returns once the fleet exists and the run waits for that reply.
fn stall(project: &Project) -> (Running, cairn_sandbox::Script) {
    let held = project.cloud.script(Rule::on("PUT", "/fleets/edge").landing().hold());
    let running = project.start(APPLY);
    assert!(held.wait_for(1), "{}", running.kill());
    (running, held)
}

type Story = fn(&Azurite);

/// They share one Azurite, and their waits overlap.
#[test]
fn shared_state_is_safe() {
    let azurite = &Azurite::start();
    let stories: [(&str, Story); 9] = [
        ("a dead runner", another_machine_finishes_a_dead_runner_s_work),
        ("a live holder", a_waiter_is_told_who_holds_the_lock),
        ("a lost lease", a_holder_that_lost_its_lease_stops_writing),
        ("a paused holder", a_holder_that_wakes_after_its_lease_lapsed_writes_nothing),
        ("an outage", |_| a_holder_that_cannot_renew_gives_up()),
        ("eight at once", eight_applies_never_overlap_and_lose_nothing),
        ("lost replies", a_write_whose_reply_is_lost_lands_once),
        ("moving", state_moves_between_a_file_and_a_blob),
        ("refusals", what_is_not_a_usable_state_is_left_alone),
    ];
    std::thread::scope(|scope| {
        for (name, story) in stories {
            let thread = std::thread::Builder::new().name(name.to_owned());
            thread.spawn_scoped(scope, move || story(azurite)).unwrap();
        }
    });
}

fn another_machine_finishes_a_dead_runner_s_work(azurite: &Azurite) {
    let [dead, next] = machines(azurite, "dead");
    let (running, held) = stall(&dead);
    running.kill();
    held.release();
    next.run(&["plan"]).success().says("unfinished");
    next.apply();
    next.assert_state_equals_cloud(3);
    assert_eq!(azurite.read("dead.journal"), "");
    assert_eq!(next.files().len(), 1);
}

fn a_holder_that_wakes_after_its_lease_lapsed_writes_nothing(azurite: &Azurite) {
    let [sleeper, next] = machines(azurite, "paused");
    let throttled = Rule::on("PUT", "/fleets/edge").hold().fail(429, "TooManyRequests", "wait");
    let held = sleeper.cloud.script(throttled.header("retry-after", "0"));
    let running = sleeper.start(APPLY);
    assert!(held.wait_for(1), "{}", running.kill());
    running.signal("STOP");
    held.release();
    next.run(&["destroy", "--yes", "--lock-timeout", "60s"]).success();
    sleeper.take_writes();
    running.signal("CONT");
    running.wait().failure();
    assert!(sleeper.take_writes().is_empty());
}

fn a_waiter_is_told_who_holds_the_lock(azurite: &Azurite) {
    let [first, second] = machines(azurite, "live");
    let (running, held) = stall(&first);
    first.take_writes();
    second.run(APPLY).failure().says("is locked by").says(") since 20");
    // Longer than a lease, which only its renewal keeps.
    second.run(&["apply", "--yes", "--lock-timeout", "17s"]).failure().says("is locked by");
    assert!(second.take_writes().is_empty());
    held.release();
    running.wait().success();
}

fn a_holder_that_lost_its_lease_stops_writing(azurite: &Azurite) {
    for (path, is_taken_over) in [("broken", false), ("taken", true)] {
        let [first, second] = machines(azurite, path);
        let (running, held) = stall(&first);
        second.run(&["state", "unlock", "--yes"]).success().says("is broken");
        if is_taken_over {
            second.run(&["destroy", "--yes"]).success();
        }
        let stored = || (azurite.read(path), azurite.read(&format!("{path}.journal")));
        let before = stored();
        first.take_writes();
        // Unanswered, it has only its renewals to notice by.
        if !is_taken_over {
            held.release();
        }
        running.wait().failure().says("was lost");
        held.release();
        assert!(first.take_writes().is_empty());
        assert_eq!(stored(), before);
        second.run(&["state", "unlock", "--yes"]).success().says("not locked");
        second.apply();
        second.assert_state_equals_cloud(3);
    }
}

fn a_holder_that_cannot_renew_gives_up() {
    let azurite = Azurite::start();
    let [project] = machines(&azurite, "outage");
    let (running, _held) = stall(&project);
    drop(azurite);
    running.wait().failure().says("was lost");
}

fn eight_applies_never_overlap_and_lose_nothing(azurite: &Azurite) {
    let machines: [_; 8] = machines(azurite, "eight");
    for (index, machine) in machines.iter().enumerate() {
        machine.edit("first", &format!("run{index}"));
        machine.edit("  identity:", &format!("  identity{index}:"));
    }
    let runs = machines.each_ref().map(|it| it.start(&["apply", "--yes", "--lock-timeout", "5m"]));
    runs.into_iter().for_each(|running| drop(running.wait().success()));

    let writes = machines[0].take_writes();
    let run_of = |write: &Request| Some(write.body["tags"]["run"].as_str()?.to_owned());
    let mut order: Vec<_> = writes.iter().filter_map(run_of).collect();
    assert_eq!(order.len(), 16);
    order.dedup();
    assert_eq!(order.len(), 8, "{order:?}");
    // Each run deletes the identity of the run before, which it knows only from state.
    assert_eq!(writes.iter().filter(|write| write.method == "DELETE").count(), 7);
    machines[0].assert_state_equals_cloud(3);
}

fn a_write_whose_reply_is_lost_lands_once(azurite: &Azurite) {
    let [mut project] = machines(azurite, "lossy");
    let (origin, lost) = azurite.behind_lossy_link();
    project.set_variable("CAIRN_STATE", &url(&origin, "lossy"));
    project.apply();
    project.assert_state_equals_cloud(3);
    assert!(lost.load(Ordering::Relaxed) > 10);
    project.run(&["destroy", "--yes"]).success().never_says("locked");
}

fn state_moves_between_a_file_and_a_blob(azurite: &Azurite) {
    let [mut project] = machines(azurite, "team a/moved.json");
    project.edit("run: first", "run: {fn::secret: hush-hush}");
    project.unset_variable("CAIRN_STATE");
    project.apply();
    let blob = url(&azurite.origin, "team a/moved.json");
    project.run(&["state", "migrate", &blob, "--yes"]).failure().says("state rekey");
    project.set_variable("CAIRN_NEW_PASSPHRASE", "team");
    project.run(&["state", "rekey", "--yes"]).success();
    let file = project.read(".cairn/dev.state.json");
    project.run(&["state", "migrate", &blob, "--yes"]).success();
    assert_eq!(azurite.read("team a/moved.json"), file);

    project.set_variable("CAIRN_STATE", &blob);
    project.run(&["state", "rm", "identity", "--yes"]).success();
    project.run(&["state", "rollback", "--yes"]).success();
    project.run(&["state", "migrate", ".cairn/dev.state.json", "--yes"]).success();
    project.run(&["plan"]).failure().says("was moved to");
    assert_eq!(project.read(".cairn/dev.state.json"), file);
}

fn what_is_not_a_usable_state_is_left_alone(azurite: &Azurite) {
    let [mut project] = machines(azurite, "foreign");
    let blob = || BlobRequest::new(Method::PUT, "state/foreign");
    for content in ["", r#"{"version": 4, "terraform_version": "1.9.0"}"#] {
        azurite.send(blob().header("x-ms-blob-type", "BlockBlob").body(content)).unwrap();
        project.run(APPLY).failure().says("is damaged");
        assert_eq!(azurite.read("foreign"), content);
    }
    let lease = blob().query("comp", "lease").header("x-ms-lease-action", "acquire");
    azurite.send(lease.header("x-ms-lease-duration", "-1")).unwrap();
    project.run(APPLY).failure().says("cairn state unlock");

    project.set_variable("CAIRN_STATE", &url(&azurite.origin, "a").replace("//state", "//stat"));
    project.run(&["plan"]).failure().says("no container `stat`");
    assert!(project.cloud.requests().is_empty());
}

#[cfg(unix)]
#[test]
fn a_key_a_signature_and_a_token_all_work() {
    use std::os::unix::fs::PermissionsExt;

    let folder = tempfile::tempdir().unwrap();
    let azurite = Azurite::start_with_tls(folder.path());
    let [mut project] = machines(&azurite, "signed");
    project.set_variable("SSL_CERT_FILE", &folder.path().join("ca.pem").display().to_string());
    project.apply();
    project.set_variable("ARM_ACCESS_KEY", "d3Jvbmc=");
    project.run(&["plan"]).failure().says("ARM_ACCESS_KEY");
    project.unset_variable("ARM_ACCESS_KEY");

    project.edit("first", "second");
    project.set_variable("ARM_SAS_TOKEN", &sas("rl"));
    project.run(&["plan", "--detailed-exitcode"]).exits(2);
    project.run(&["apply", "--yes", "--verbose"]).failure().never_says("sig=");
    project.set_variable("ARM_SAS_TOKEN", &format!("?{}", sas("rwdlac")));
    project.apply();
    project.unset_variable("ARM_SAS_TOKEN");

    // The Azure CLI is the credential, and this one signs anybody in.
    let claims = json!({
        "aud": "https://storage.azure.com", "iss": "https://sts.windows.net/test/",
        "iat": 1, "nbf": 1, "exp": 4_000_000_000_u64,
    });
    let parts = [json!({"alg": "HS256", "typ": "JWT"}), claims, json!("unchecked")];
    let token = parts.map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    let answer = |token: &str| json!({"accessToken": token, "expires_on": 4_000_000_000_u64, "tokenType": "Bearer"});
    let (storage, other) = (answer(&token), answer(&cairn_sandbox::access_token()));
    let az = format!(
        "#!/bin/sh\ncase \"$*\" in *storage.azure.com*) echo '{storage}';; *) echo '{other}';; esac\n"
    );
    project.write("bin/az", az);
    fs_err::set_permissions(project.path("bin/az"), PermissionsExt::from_mode(0o755)).unwrap();
    project.unset_variable("CAIRN_ACCESS_TOKEN");
    project.destroy();
    project.assert_state_equals_cloud(0);
}
