//! Differences that are none, and differences that must not be missed.

use serde_json::json;

use super::{FLEET, LAB, account_id, fleet_id, lab, pool_id, step, tamper, writes, written};
use crate::support::{Project, Rule};

#[test]
fn another_spelling_is_no_change_but_a_tag_keeps_its_case() {
    let project = lab(FLEET);
    for id in [account_id(), pool_id(), fleet_id()] {
        tamper(&project, &id, |body| {
            body["id"] = json!(id.replace("/resourceGroups/lab/", "/resourcegroups/LAB/"))
        });
    }
    tamper(&project, &pool_id(), |pool| pool["properties"]["vmSize"] = json!("STANDARD_D2S_V3"));
    assert_eq!(project.steps_with(&["--refresh"]), [""; 0]);
    project.edit("North Europe", "northeurope");
    project.edit("Standard_D2s_v3", "standard_d2s_v3");
    project.assert_empty_plan();
    assert_eq!(project.steps_with(&["--refresh"]), [""; 0]);

    project.edit("Blue", "blue");
    assert_eq!(project.steps(), ["update fleet"]);
}

#[test]
fn the_order_of_a_set_is_no_change() {
    let project = lab(
        "      containerConfiguration: {type: DockerCompatible, containerImageNames: [one, two]}\n",
    );
    project.edit("[one, two]", "[two, one]");
    project.assert_empty_plan();
    project.edit("[two, one]", "[two, three]");
    assert_eq!(project.steps(), ["replace pool"]);
}

#[test]
fn what_the_server_adds_is_no_change_and_is_not_sent_back() {
    let project = lab(&format!("{FLEET}      hubProfile: {{dnsPrefix: edge}}\n"));
    tamper(&project, &fleet_id(), |fleet| {
        fleet["eTag"] = json!("another");
        fleet["properties"]["hubProfile"]["fqdn"] = json!("edge.example");
        fleet["properties"]["hubProfile"]["agentProfile"] = json!({ "vmSize": "Standard_DS1" });
    });
    assert_eq!(project.steps_with(&["--refresh"]), [""; 0]);
    project.run(&["apply", "--yes", "--refresh"]).success();
    assert_eq!(writes(&project), [""; 0]);

    project.edit("Blue", "Red");
    project.apply();
    let sent = project.take_writes().pop().unwrap().body.to_string();
    for read_only in ["eTag", "systemData", "provisioningState", "fqdn"] {
        assert!(!sent.contains(read_only), "{sent}");
    }
}

#[test]
fn the_last_tag_is_taken_away_in_so_many_words() {
    let project = lab(FLEET);
    project.edit("      tags: {colour: Blue}\n", "");
    project.apply();
    let sent = project.take_writes().remove(0).body;
    assert!(
        sent["tags"].as_object().is_some_and(|tags| tags.values().all(|value| value.is_null())),
        "{sent}"
    );
    assert!(written(&project, &fleet_id())["tags"]["colour"].is_null());
}

#[test]
fn a_change_that_was_accepted_and_not_made_is_reported_and_planned_again() {
    let project = lab(&format!("      metadata: {{team: a}}\n{FLEET}"));
    for (id, name) in [(fleet_id(), "/fleets/edge"), (pool_id(), "/pools/render")] {
        let unchanged = project.cloud.get(&id).unwrap().unwrap();
        for method in ["PUT", "PATCH"] {
            project.cloud.script(Rule::on(method, name).times(9).answer(200, unchanged.clone()));
        }
    }
    project.edit("      tags: {colour: Blue}\n", "");
    project.edit("team: a", "team: b");
    let apply = project.run(&["apply", "--yes"]);
    assert!(apply.stderr.contains("accepted"), "{apply}");
    assert_eq!(step(&project, "fleet")["changes"][0]["path"], "tags.colour");
    assert_eq!(step(&project, "pool")["changes"][0]["path"], "metadata.team");
}

#[test]
fn strings_that_look_like_something_else_arrive_as_written() {
    let tags = "tags: {a: '${serial}', b: '${ratio}', c: '${flag}'}";
    let project = Project::new(&format!(
        "config: {{serial: {{type: string}}, ratio: {{type: string}}, flag: {{type: string}}}}\n{}{}",
        LAB.replace("name: labbatch,", &format!("name: labbatch, {tags},")),
        FLEET.replace("tags: {colour: Blue}", tags),
    ));
    project.write(
        "Pulumi.dev.yaml",
        "config:\n  lab:serial: \"0042\"\n  lab:ratio: \"0.50\"\n  lab:flag: \"false\"\n",
    );
    project.apply();
    for id in [account_id(), fleet_id()] {
        assert_eq!(
            written(&project, &id)["tags"],
            json!({ "a": "0042", "b": "0.50", "c": "false" })
        );
    }
}
