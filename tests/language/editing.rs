//! An edit of a stack or config file loses no other edit.

use cairn_engine::edit::Document;

use crate::support::Project;

#[test]
fn runs_that_edit_one_file_at_once_take_turns() {
    let mut project = Project::new("{}");
    project.set_variable("CAIRN_PASSPHRASE", "any");
    let keys: Vec<_> = (0..8).map(|number| format!("key{number}")).collect();
    let start = |(number, key): (usize, &String)| match number % 4 {
        0 => project.start(&["config", "set", "--secret", key, key]),
        _ => project.start(&["config", "set", key, key]),
    };
    let runs: Vec<_> = keys.iter().enumerate().map(start).collect();
    runs.into_iter().for_each(|run| drop(run.wait().success()));
    let listed = project.run(&["config", "list", "--json", "--show-secrets"]).success().json();
    assert!(keys.iter().all(|key| listed[key] == **key), "{listed}");
}

#[test]
fn a_file_that_changed_since_it_was_read_is_not_overwritten() {
    for before in [None, Some("config: {}\n")] {
        let project = Project::empty();
        before.into_iter().for_each(|text| project.write("cairn.dev.yaml", text));
        let mut document = Document::open(&project.path("cairn.dev.yaml")).unwrap();
        document.set_config("shop", "ours", "1").unwrap();
        project.write("cairn.dev.yaml", "config: {theirs: 2}\n");
        assert!(document.save().unwrap_err().message.contains("was changed"));
        assert_eq!(project.read("cairn.dev.yaml"), "config: {theirs: 2}\n");
    }
}

#[cfg(unix)]
#[test]
fn the_first_edit_through_links_makes_the_file_at_their_end() {
    let project = Project::new("{}");
    std::os::unix::fs::symlink("middle", project.path("Pulumi.dev.yaml")).unwrap();
    std::os::unix::fs::symlink("shared/dev.yaml", project.path("middle")).unwrap();
    project.run(&["config", "set", "size", "small"]).success();
    assert_eq!(project.read("shared/dev.yaml"), "config:\n  size: small\n");
    assert!(project.path("Pulumi.dev.yaml").is_symlink() && project.path("middle").is_symlink());
}
