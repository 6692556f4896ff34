//! The types of azure-native that are more than one Resource Manager call.

mod others;
mod storage;
mod vaults;

use crate::support::Project;

/// A project whose resources follow those of the group `lab`.
fn in_group(resources: &str) -> Project {
    let group = "
resources:
  group:
    type: azure-native:resources:ResourceGroup
    properties: {resourceGroupName: lab, location: westeurope}";
    Project::new(&format!("{group}{resources}"))
}

/// Applies, and checks that reading everything again finds no difference.
#[track_caller]
fn converge(project: &Project) {
    project.apply();
    project.run(&["plan", "--refresh", "--detailed-exitcode"]).success();
}

/// Each write since the last look, as its method and the end of its path.
fn writes(project: &Project) -> Vec<String> {
    let writes = project.take_writes().into_iter();
    let mut writes: Vec<_> = writes
        .map(|write| format!("{} {}", write.method, write.path.rsplit('/').next().unwrap()))
        .collect();
    writes.sort();
    writes
}

/// Each action since the last look, as its name and its body.
fn actions(project: &Project) -> Vec<String> {
    let posts = project.cloud.take_requests().into_iter().filter(|it| it.method == "POST");
    posts.map(|post| format!("{} {}", post.path.rsplit('/').next().unwrap(), post.body)).collect()
}

/// Takes a resource's block, and all that follows it, out of the stack.
fn cut_from(project: &Project, key: &str) {
    let stack = project.read("Pulumi.yaml");
    project.set_stack(stack.split_once(&format!("  {key}:\n")).unwrap().0);
}
