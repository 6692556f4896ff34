//! What holds for every command: options, streams and exit codes.

use crate::support::Project;

#[test]
fn a_usage_error_exits_with_1_since_2_means_changes() {
    let project = Project::empty();
    for arguments in [&["plan", "--nope"][..], &["nope"], &[], &["apply", "--parallel", "0"]] {
        assert_eq!(project.run(arguments).failure().stdout, "");
    }
}

#[test]
fn a_stack_name_cannot_lead_out_of_the_data_folder() {
    Project::empty().run(&["plan", "-s", "../prod"]).failure().says("letters, digits");
}

#[test]
fn a_malformed_override_is_not_echoed() {
    Project::empty()
        .run(&["plan", "-c", "hunter2"])
        .failure()
        .says("KEY=VALUE")
        .never_says("hunter2");
}
