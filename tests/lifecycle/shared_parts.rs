//! A blob, a tag or a child that two parties would write.

use serde_json::json;

use super::{APPLY, STORAGE, blob, folder, kill_at};
use crate::support::stacks::{FLEET, applied, writes};
use crate::support::{Project, Rule, group_id, resource_id};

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

#[test]
fn a_file_whose_move_was_cut_short_and_taken_back_stays() {
    let project = Project::new(&format!("{STORAGE}{}{}", folder("one"), folder("two")));
    ["one/a", "one/kept", "two/b"].iter().for_each(|file| project.write(file, file));
    project.apply();
    fs_err::rename(project.path("one/a"), project.path("two/a")).unwrap();
    project.write("two/a", "edited");
    kill_at(&project, Rule::on("PUT", "/web/a").landing());
    fs_err::remove_file(project.path("two/a")).unwrap();
    project.write("one/a", "one/a");
    project.take_writes();
    project.run(&["apply", "--yes", "--deny", "delete"]).success().never_says("Removes");
    assert_eq!(writes(&project), ["PUT a"]);
    assert!(project.steps_with(&["--refresh"]).is_empty());
}

#[test]
fn a_target_that_takes_a_resource_over_answers_for_its_record() {
    let page = blob("index.html", "{fn::stringAsset: mine}");
    let project = applied(&format!("{STORAGE}{page}    options: {{protect: true}}\n"));
    project.set_stack(&format!("{STORAGE}{}", folder("site")));
    project.write("site/index.html", "the folder's");
    project.run(&["apply", "--yes", "--target", "site"]).failure().says("it is protected");
    assert_eq!(writes(&project), [""; 0]);
}

#[test]
fn a_tag_passes_from_its_scopes_declaration_to_one_of_its_own() {
    let group = |rest: &str| FLEET.replace("northeurope}", &format!("northeurope, {rest}"));
    let own = |tag: &str| tags("own", "${group.id}", tag);
    let project = applied(&(group("tags: {a: x, b: y}}") + &own("{b: y}")));
    project.set_stack(&(group("tags: {a: x}}") + &own("{b: y}")));
    project.apply();
    project.assert_empty_plan();

    let project = applied(&group("tags: {Owner: x}}"));
    project.set_stack(&(group("tags: {}}") + &own("{owner: y}")));
    project.run(&["apply", "--yes", "--target", "own"]).failure().says("target that too");
    project.apply();

    let ignoring = group("tags: {a: x}}\n    options: {ignoreChanges: [tags]}");
    applied(&(ignoring + &own("{a: y}"))).assert_empty_plan();
}

#[test]
fn a_folder_whose_path_is_ignored_keeps_its_files_through_an_update() {
    let project = Project::new(&format!(
        "{STORAGE}{}    options: {{ignoreChanges: [path]}}\n",
        folder("site")
    ));
    project.write("site/index.html", "hello");
    project.apply();
    project.write("site/index.html", "edited");
    project.edit("path: ./site,", "path: ./site, managedObjects: false,");
    project.take_writes();
    project.run(&["apply", "--yes", "--deny", "delete"]).success();
    assert_eq!(writes(&project), [""; 0]);
}
