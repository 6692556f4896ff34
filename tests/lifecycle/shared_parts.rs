//! A blob, a tag or a child that two parties would write.

use serde_json::json;

use super::{APPLY, STORAGE, blob, folder};
use crate::support::stacks::{FLEET, applied, writes};
use crate::support::{Project, group_id, resource_id};

fn tags(key: &str, scope: &str, tags: &str) -> String {
    format!(
        "  {key}: {{type: 'azure-native:resources:TagAtScope', properties: {{scope: '{scope}', properties: {{tags: {tags}}}}}}}\n"
    )
}

#[test]
fn two_declarations_share_a_file_only_if_they_agree_on_it() {
    let project = Project::new(&format!("{STORAGE}{}{}", folder("one"), folder("two")));
    project.write("one/robots.txt", "the same");
    project.write("two/robots.txt", "the same");
    project.apply();
    project.take_writes();
    project.write("two/robots.txt", "another");
    project.run(APPLY).failure().says("`one` declares `robots.txt` too");
    assert_eq!(writes(&project), [""; 0]);

    let stack = format!("{STORAGE}{}", blob("index.html", "{fn::stringAsset: mine}"));
    let project = applied(&stack);
    project.set_stack(&(stack + &folder("site")));
    project.write("site/index.html", "the folder's");
    project.run(APPLY).failure().says("`page` declares `index.html` too");
}

#[test]
fn two_declarations_share_a_tag_only_if_they_agree_on_it() {
    let group = FLEET.replace("northeurope}", "northeurope, tags: {team: red}}");
    let stack = group + &tags("first", "${group.id}", "{team: red, cost: low}");
    let project = applied(&stack);
    for (tag, other) in [("{Team: blue}", "first"), ("{cost: high}", "first")] {
        project.set_stack(&(stack.clone() + &tags("second", "${group.id}", tag)));
        project.run(APPLY).failure().says(&format!("`{other}` declares"));
    }
    project.set_stack(&stack.replacen("red", "blue", 1));
    project.run(APPLY).failure().says("`first` declares `team` too");
    assert_eq!(writes(&project), [""; 0]);
}

#[test]
fn a_scope_that_only_the_apply_knows_is_looked_at_before_the_write() {
    let owner = applied(&FLEET.replace("northeurope}", "northeurope, tags: {team: theirs}}"));
    let project = Project::on(owner.cloud.clone());
    let scope = format!("${{late.result == \"\" ? \"\" : \"{}\"}}", group_id("lab"));
    let late = "  late: {type: 'random:RandomPassword', properties: {length: 4}}\n";
    let scope = scope.replace("late.result", "nonsensitive(late.result)");
    project.set_stack(&format!("resources:\n{late}{}", tags("ours", &scope, "{team: ours}")));
    project.run(APPLY).failure().says("turned out to overwrite team");
    assert_eq!(writes(&project), [""; 0]);
    project.run(APPLY).failure().says("--delete-unmanaged");
    project.run(&["apply", "--yes", "--delete-unmanaged"]).success();
}

#[test]
fn a_strangers_child_that_an_update_kept_stays_a_strangers() {
    let network = "  network:
    type: azure-native:network:VirtualNetwork
    properties: {resourceGroupName: lab, virtualNetworkName: net, tags: {v: a}}
";
    let theirs = resource_id("lab", "Microsoft.Network/virtualNetworks/net/subnets/x");
    for is_listed_first in [true, false] {
        let project = applied(&format!("{FLEET}{network}"));
        let list = || project.edit("tags: {v: a}", "subnets: [{name: a}], tags: {v: a}");
        if is_listed_first {
            list();
            project.apply();
        }
        project
            .cloud
            .put(&theirs, json!({"properties": {"addressPrefix": "10.0.9.0/24"}}))
            .unwrap();
        if !is_listed_first {
            list();
        }
        project.edit("{v: a}", "{v: b}");
        project.apply();
        if is_listed_first {
            project.run(&["plan", "--refresh"]).says("10.0.9.0/24");
        }
        project.take_writes();
        project.edit("{name: a}", "{name: a}, {name: x, addressPrefix: 10.0.3.0/24}");
        project.run(APPLY).failure();
        assert_eq!(writes(&project), [""; 0]);
    }
}
