//! The soak: `kill -9` at random moments of random applies and destroys, while a fifth of the
//! calls to the cloud meet a fault. `CAIRN_SOAK_KILLS` sets the kills for each kind of state, and
//! `CAIRN_SOAK_SEED` the stacks, moments and faults.

use std::collections::BTreeMap;
use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cairn_sandbox::Fault;
use fastrand::Rng;
use serde_json::{Value, json};

use crate::azurite::Azurite;
use crate::support::{Project, Sandbox};

/// A dead holder's lease lasts 15 seconds, so many stacks are soaked side by side.
const MOST_LANES: u64 = 25;
const SHORT_FORM: u64 = 12;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

#[test]
fn soak_file_state() {
    soak("file", 4, |_, _| {});
}

#[test]
fn soak_blob_state() {
    let azurite = Azurite::start();
    soak("Blob", MOST_LANES, |project, lane| {
        azurite.serve(project, &format!("soak{lane}"));
        project.set_variable("CAIRN_PASSPHRASE", "soak");
    });
}

#[derive(Default)]
struct Tally {
    /// Kills that left a write in flight.
    mid_write: u64,
    checks: u64,
    calls: u64,
    faults: u64,
}

fn soak(kind: &str, lanes: u64, set_up: impl Fn(&mut Project, u64) + Sync) {
    let (kills, seed) = (setting("CAIRN_SOAK_KILLS", SHORT_FORM), setting("CAIRN_SOAK_SEED", 1));
    let (lanes, set_up, started) = (lanes.min(kills), &set_up, Instant::now());
    let tallies: Vec<Tally> = std::thread::scope(|scope| {
        let start = |lane| {
            scope.spawn(move || {
                let mut soaked = Lane::new(seed * MOST_LANES + lane);
                set_up(&mut soaked.project, lane);
                soaked.soak((kills + lane) / lanes)
            })
        };
        let threads: Vec<_> = (0..lanes).map(start).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let sum = |count: fn(&Tally) -> u64| tallies.iter().map(count).sum::<u64>();
    let (mid_write, checks) = (sum(|it| it.mid_write), sum(|it| it.checks));
    let (faults, calls) = (sum(|it| it.faults), sum(|it| it.calls));
    println!(
        "{kind} state: {kills} kills, {mid_write} with a write in flight; {faults} of {calls} calls \
         met a fault; state equalled the cloud at all {checks} checks; {:.0?}",
        started.elapsed()
    );
    assert!(mid_write > 0 && faults > 0, "the soak tested nothing");
}

/// One stack, with a cloud of its own.
struct Lane {
    project: Project,
    rng: Rng,
    resources: BTreeMap<String, Value>,
    /// A secret costs a key derivation in each run, so only some stacks have one.
    has_secret: bool,
    /// Until an apply has ended there may be no state, and a destroy of none is refused.
    has_state: bool,
}

impl Lane {
    fn new(seed: u64) -> Self {
        let options = cairn_sandbox::Options {
            latency: Duration::from_millis(3),
            operation_times: vec![("*".to_owned(), Duration::from_millis(40))],
            fault_rate: 0.2,
            fault_seed: seed,
            faults: vec![Fault::Throttle, Fault::ServerError, Fault::Drop, Fault::LostReply],
            record: false,
            ..Default::default()
        };
        let project = Project::on(Arc::new(Sandbox::start(options).unwrap()));
        let has_secret = seed.is_multiple_of(4);
        Self {
            project,
            rng: Rng::with_seed(seed),
            resources: BTreeMap::new(),
            has_secret,
            has_state: false,
        }
    }

    fn soak(mut self, kills: u64) -> Tally {
        let (mut tally, mut killed) = (Tally::default(), 0);
        while killed < kills {
            let command = self.next_command();
            if self.kill_at_random(command) {
                killed += 1;
                let in_flight = |status: &String| status.ends_with("ing");
                tally.mid_write += u64::from(self.project.listed("status").iter().any(in_flight));
                // Half the time, it is the recovery that is killed next.
                if killed < kills && self.rng.bool() {
                    continue;
                }
            }
            let command = if self.rng.bool() { command } else { self.next_command() };
            self.finish(command);
            self.has_state = true;
            tally.checks += 1;
        }
        let counts = self.project.cloud.counts();
        Tally {
            calls: counts.reads + counts.writes + counts.deletes,
            faults: counts.faults,
            ..tally
        }
    }

    /// One run, with no help, must bring the cloud to what is declared.
    fn finish(&self, command: &str) {
        self.project.run(&[command, "--yes"]).success();
        if command == "destroy" {
            self.project.assert_state_equals_cloud(0);
        } else {
            self.project.assert_state_equals_cloud(self.resources.len());
            self.project.assert_empty_plan();
        }
    }

    /// False if the run ended first. Most moments are counted from the run's first call to the
    /// cloud, since a wait for a dead holder's lease would otherwise take them all.
    fn kill_at_random(&mut self, command: &str) -> bool {
        let connections = || self.project.cloud.counts().connections;
        let (before, log) = (connections(), self.project.path("stderr.log"));
        let mut run = self.project.command(&[command, "--yes"]);
        run.stdout(Stdio::null()).stderr(std::fs::File::create(&log).unwrap());
        let mut child = run.spawn().unwrap();
        let from_start = self.rng.u8(..10) == 0;
        while !from_start && connections() == before && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(5));
        }
        let longest = if from_start { 100 } else { 1000 };
        std::thread::sleep(Duration::from_millis(longest).mul_f64(self.rng.f64().powi(2)));
        child.kill().unwrap();
        let status = child.wait().unwrap();
        assert!(status.code().is_none_or(|code| code == 0), "{}", self.project.read(log));
        status.code().is_none()
    }

    fn next_command(&mut self) -> &'static str {
        if self.has_state && self.rng.u8(..6) == 0 {
            return "destroy";
        }
        // A new region replaces the group, and with it everything.
        if self.resources.is_empty() || self.rng.u8(..8) == 0 {
            let properties = json!({"resourceGroupName": "soak", "location": self.region()});
            self.declare("group", "resources:ResourceGroup", properties);
        }
        for _ in 0..5 {
            self.edit();
        }
        self.project.set_stack(&json!({"name": "soak", "resources": self.resources}).to_string());
        "apply"
    }

    /// Adds, changes or removes a resource. Fixed names are replaced by deleting first, and
    /// generated ones by creating first.
    fn edit(&mut self) {
        let slot = self.rng.u8(..9);
        let (key, child) = (format!("r{slot}"), format!("r{slot}child"));
        self.resources.remove(&child);
        if self.rng.u8(..4) == 0 {
            self.resources.remove(&key);
            return;
        }
        let tag = json!(self.rng.u8(..3).to_string());
        let tag = if self.has_secret { json!({"fn::secret": tag}) } else { tag };
        let mut properties = json!({
            "resourceGroupName": "${group.name}", "location": self.region(), "tags": {"tag": tag},
        });
        let (token, name) = match slot % 3 {
            0 => ("containerservice:Fleet", "fleetName"),
            1 => ("managedidentity:UserAssignedIdentity", "resourceName"),
            _ => ("network:VirtualNetwork", "virtualNetworkName"),
        };
        if slot < 5 {
            properties[name] = json!(key);
        }
        if name == "virtualNetworkName" {
            properties["addressSpace"] = json!({"addressPrefixes": ["10.0.0.0/16"]});
            let subnet = json!({
                "resourceGroupName": "${group.name}",
                "virtualNetworkName": format!("${{{key}.name}}"),
                "addressPrefix": "10.0.1.0/24",
            });
            self.declare(&child, "network:Subnet", subnet);
        }
        self.declare(&key, token, properties);
    }

    fn region(&mut self) -> &'static str {
        ["northeurope", "westeurope"][self.rng.usize(..2)]
    }

    fn declare(&mut self, key: &str, token: &str, properties: Value) {
        let declaration =
            json!({"type": format!("azure-native:{token}"), "properties": properties});
        self.resources.insert(key.to_owned(), declaration);
    }
}
