//! Pairs of inputs that differ in one value, against what Terraform's azurerm does with each.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::in_parallel;
use crate::support::git::committed;
use crate::support::{SUBSCRIPTION, shared};

/// What azurerm replaces and a further source says that Azure updates. The generator's
/// `create-only.tsv` cites each, and for the first, the specification has it writable.
const UPDATED_ALL_THE_SAME: [&str; 10] = [
    "authorization:RoleAssignment condition",
    "compute:AvailabilitySet proximityPlacementGroup.id",
    "compute:VirtualMachine securityProfile.uefiSettings.secureBootEnabled",
    "compute:VirtualMachine securityProfile.uefiSettings.vTpmEnabled",
    "compute:VirtualMachine storageProfile.osDisk.managedDisk.id",
    "compute:VirtualMachineScaleSet proximityPlacementGroup.id",
    "compute:VirtualMachineScaleSet upgradePolicy.mode",
    "compute:VirtualMachineScaleSet virtualMachineProfile.storageProfile.imageReference.offer",
    "compute:VirtualMachineScaleSet virtualMachineProfile.storageProfile.imageReference.publisher",
    "web:AppServiceEnvironment zoneRedundant",
];

#[derive(Deserialize)]
struct Pair {
    token: String,
    path: String,
    before: Value,
    after: Value,
    /// `update`, `replace`, `refuses`, or `cycles` for an update that rebuilds a node pool.
    azurerm: String,
}

fn pairs() -> Vec<Pair> {
    let file = shared("data/azurerm-facts/pairs.jsonl.xz");
    let lines = Command::new("xz").arg("-dc").arg(file).output().unwrap().stdout;
    serde_json::Deserializer::from_slice(&lines).into_iter().map(Result::unwrap).collect()
}

/// One side of each pair, in a subscription of its own so that no pair bears on another.
fn stack(pairs: &[&Pair], side: fn(&Pair) -> &Value) -> String {
    let mut resources = Map::new();
    for (at, pair) in pairs.iter().enumerate() {
        let subscription = format!("00000000-0000-0000-0001-{at:012}");
        let inputs =
            side(pair).to_string().replace(SUBSCRIPTION, &subscription).replace("${", "$${");
        let settings = json!({"subscriptionId": subscription, "location": "westeurope"});
        let provider = json!({"type": "pulumi:providers:azure-native", "properties": settings});
        let options = json!({"provider": format!("${{provider{at}}}")});
        let resource = json!({"type": pair.token, "properties": inputs.parse::<Value>().unwrap(), "options": options});
        resources.extend([(format!("provider{at}"), provider), (format!("pair{at}"), resource)]);
    }
    json!({"name": "pairs", "runtime": "yaml", "resources": resources}).to_string()
}

/// The step that is planned for each pair.
fn steps(pairs: &[&Pair]) -> Vec<Value> {
    let project = committed(&stack(pairs, |it| &it.before));
    project.set_stack(&stack(pairs, |it| &it.after));
    let plan = project.run(&["plan", "--base", "HEAD", "--format", "json"]).json();
    let steps = plan["steps"].as_array().unwrap_or_else(|| panic!("{plan}"));
    let step = |at| steps.iter().find(|step| step["key"] == format!("pair{at}")).cloned();
    (0..pairs.len()).map(|at| step(at).unwrap_or_default()).collect()
}

#[test]
fn what_azurerm_updates_is_not_replaced_and_what_it_cannot_update_is_foreseen() {
    // A type outside any subscription has the same ID in each of its pairs.
    let (pairs, mut rounds, mut seen) = (pairs(), BTreeMap::<_, Vec<_>>::new(), BTreeMap::new());
    for pair in &pairs {
        let round = seen.entry(&pair.token).and_modify(|count| *count += 1).or_insert(0);
        rounds.entry(*round).or_default().push(pair);
    }
    let rounds: Vec<_> = rounds.into_values().collect();
    let planned = in_parallel(&rounds, |round| steps(round));
    let (mut replaced, mut fixed, mut missed) = (BTreeSet::new(), 0, Vec::new());
    for (pair, step) in rounds.iter().flatten().zip(planned.iter().flatten()) {
        let name = format!("{} {}", pair.token.trim_start_matches("azure-native:"), pair.path);
        if pair.azurerm == "update" {
            replaced.extend((step["op"] == "replace").then_some(name));
        } else if pair.azurerm != "cycles" {
            let is_forecast = step["notes"].to_string().contains("Azure may refuse");
            let is_foreseen = step["op"] == "replace" || step["blocked"].is_string() || is_forecast;
            fixed += 1;
            missed.extend((!is_foreseen).then_some(name));
        }
    }
    eprintln!(
        "{} pairs; {} of {fixed} that azurerm cannot update are foreseen",
        pairs.len(),
        fixed - missed.len()
    );
    missed.sort();
    assert_eq!(replaced, BTreeSet::new());
    assert_eq!(missed, UPDATED_ALL_THE_SAME);
}
