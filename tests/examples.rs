//! The stacks in `examples/`, run as their users run them.

use crate::support::{Project, repository};

#[test]
fn every_example_validates_applies_plans_empty_and_is_destroyed_on_the_sandbox() {
    let folders = fs_err::read_dir(repository("examples")).unwrap().map(|it| it.unwrap().path());
    let folders: Vec<_> = folders.filter(|path| path.is_dir()).collect();
    assert!(!folders.is_empty());
    for folder in folders {
        println!("{}", folder.display());
        let project = Project::copy_of(&folder).without_azure();
        project.run(&["validate"]).success();
        project
            .run(&["apply", "--sandbox", "--yes"])
            .success()
            .says("--sandbox is on")
            .says(" created");
        project.run(&["plan", "--sandbox", "--detailed-exitcode"]).success();
        project.run(&["destroy", "--sandbox", "--yes"]).success();
        let left = project.run(&["state", "list", "--json", "--sandbox"]).success().json();
        assert_eq!(left, serde_json::json!([]));
    }
}

#[test]
fn the_quickstart_passes_values_from_one_resource_to_the_next() {
    let mut project = Project::copy_of(repository("examples/quickstart")).without_azure();
    // Many who try it have their own subscription in the environment.
    project.set_variable("ARM_SUBSCRIPTION_ID", "11111111-1111-1111-1111-111111111111");
    project.run(&["--sandbox", "up", "-y"]).success();
    let outputs = project.run(&["output", "--json", "--sandbox"]).success().json();
    assert_eq!(outputs["summary"], "edge is served by edgehub");
    assert_eq!(outputs["backupImage"], "registry.example/backup:1.4");
    let endpoint = format!("https://{}", outputs["hub"].as_str().unwrap());
    project.run(&["state", "show", "orchestrator", "--sandbox"]).success().says(&endpoint);
}
