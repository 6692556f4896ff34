//! `kill -9` of cairn or of its providers, at each kind of moment in an apply of hosted types.
//! `CAIRN_HOSTED_KILLS` sets how many.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use fastrand::Rng;
use rustix::process::Signal;

use super::{NETWORK, children_of, hosting, parent_of, signal};
use crate::support::{Project, Rule};

const SHORT_FORM: u64 = 8;
const MOST_LANES: u64 = 12;

/// A name that the provider draws, a write to another's resource, and IDs that only a reply has.
const MORE: &str = "  filter:
    type: azure:network:NetworkSecurityGroup
    properties: {resourceGroupName: '${group.name}'}
  filtered:
    type: azure:network:SubnetNetworkSecurityGroupAssociation
    properties: {subnetId: '${subnet.id}', networkSecurityGroupId: '${filter.id}'}
  identity:
    type: azure:authorization:UserAssignedIdentity
    properties: {resourceGroupName: '${group.name}'}
  grant:
    type: azure:authorization:Assignment
    properties: {scope: '${group.id}', roleDefinitionName: Reader, principalId: '${identity.principalId}'}
  application:
    type: azuread:ApplicationRegistration
    properties: {displayName: lab}
";
/// The group, and one for each resource above but the association.
const RESOURCES: usize = 7;

#[test]
fn no_kill_leaves_an_orphan_a_manual_step_or_a_running_child() {
    let wanted = std::env::var("CAIRN_HOSTED_KILLS").map_or(SHORT_FORM, |it| it.parse().unwrap());
    let (kills, seeds) = (AtomicU64::new(0), AtomicU64::new(0));
    std::thread::scope(|scope| {
        for _ in 0..(wanted / 2).min(MOST_LANES) {
            scope.spawn(|| {
                while kills.load(Ordering::Relaxed) < wanted {
                    life(seeds.fetch_add(1, Ordering::Relaxed), &kills);
                }
            });
        }
    });
    println!("{} kills in {} lives", kills.into_inner(), seeds.into_inner());
}

fn life(seed: u64, kills: &AtomicU64) {
    let (project, mut rng) =
        (hosting(Project::new(&format!("{NETWORK}{MORE}"))), Rng::with_seed(seed));
    for _ in 0..3 {
        kills.fetch_add(u64::from(kill_an_apply(&project, &mut rng)), Ordering::Relaxed);
    }
    // What a kill has left must also go with no further apply.
    if seed.is_multiple_of(2) {
        project.apply();
        project.run(&["plan", "--refresh", "--detailed-exitcode"]).success();
        assert_eq!(
            project.cloud.ids().unwrap().len(),
            RESOURCES,
            "seed {seed}: {:#?}",
            project.cloud.ids()
        );
    }
    project.destroy();
    assert_eq!(project.cloud.ids().unwrap(), [""; 0], "seed {seed}");
}

/// False if the apply ended first.
fn kill_an_apply(project: &Project, rng: &mut Rng) -> bool {
    let rule = match rng.u8(..8) {
        0 => Rule::on("POST", "/applications"),
        1 => Rule::on_poll(),
        2 => Rule::on("GET", "").skip(rng.usize(..12)),
        _ => Rule::on("PUT", "").skip(rng.usize(..4)),
    };
    let moment = project.cloud.script(if rng.bool() { rule.landing().hold() } else { rule.hold() });
    let mut running = project.start(&["apply", "--yes"]);
    while moment.hits() == 0 && !running.has_ended() {
        std::thread::sleep(Duration::from_millis(2));
    }
    if rng.bool() {
        moment.release();
        std::thread::sleep(Duration::from_millis(rng.u64(..40)));
    }
    let children = children_of(running.id());
    let is_a_kill = !running.has_ended() && !children.is_empty();
    if rng.bool() {
        running.kill();
    } else {
        children.iter().for_each(|child| signal(*child, Signal::KILL));
        moment.release();
        running.wait();
    }
    moment.release();
    let ended = Instant::now();
    while children.iter().any(|child| parent_of(*child).is_some()) {
        assert!(ended.elapsed().as_secs() < 10, "a child outlived cairn");
        std::thread::sleep(Duration::from_millis(10));
    }
    is_a_kill
}
