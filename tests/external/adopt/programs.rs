//! Real programs, applied and then imported from nothing but their groups' names.

use std::path::PathBuf;

use super::{Outcome, faults, quiet, succeeded};
use crate::support::{Project, shared};

/// What an import of a group does not take: settings that come with their parent, shares of
/// another resource, and content.
const NOT_FOUND_BY_A_WALK: [&str; 6] = [
    "azure-native:resources:TagAtScope",
    "azure-native:storage:Blob",
    "azure-native:storage:FileServiceProperties",
    "azure-native:storage:StorageAccountStaticWebsite",
    "azure-native:web:WebAppFtpAllowed",
    "azure-native:web:WebAppScmAllowed",
];

fn check(folder: PathBuf) -> Outcome {
    let original = Project::copy_of(folder);
    succeeded(original.run(&["apply", "--yes"]))?;
    let made: Vec<_> = original.listed("type").into_iter().zip(original.listed("id")).collect();
    original.cloud.take_requests();

    let project = Project::on(original.cloud.clone());
    for (_, id) in made.iter().filter(|(token, _)| token.ends_with(":ResourceGroup")) {
        let name = id.rsplit('/').next().unwrap();
        succeeded(project.run(&["import", "--resource-group", name, "--yes"]))?;
    }
    assert!(project.take_writes().is_empty());
    quiet(project.run(&["plan", "--format", "json"]))?;
    quiet(project.run(&["plan", "--refresh", "--format", "json"]))?;
    succeeded(project.run(&["validate"]))?;

    let stack = project.read("Pulumi.yaml");
    let imported: Vec<_> = project.listed("id").iter().map(|id| id.to_lowercase()).collect();
    if let Some(id) = imported.iter().find(|id| stack.to_lowercase().contains(*id)) {
        return Err(format!("{id} stands in\n{stack}"));
    }
    let is_missing = |(token, id): &&(String, String)| {
        token.starts_with("azure-native:")
            && !NOT_FOUND_BY_A_WALK.contains(&token.as_str())
            && !id.contains("/config/")
            && !imported.contains(&id.to_lowercase())
    };
    match made.iter().find(is_missing) {
        Some((token, id)) => Err(format!("the {token} at {id} was not imported")),
        None => Ok(()),
    }
}

#[test]
fn each_native_program_is_imported_again_from_its_group() {
    let entries = fs_err::read_dir(shared("corpus/programs")).unwrap();
    let is_native = |folder: &PathBuf| {
        let program = fs_err::read_to_string(folder.join("Pulumi.yaml")).unwrap_or_default();
        program.contains("azure-native:") && !program.contains(" azure:")
    };
    let folders = entries.map(|entry| entry.unwrap().path()).filter(is_native);
    let cases: Vec<_> = folders.map(|folder| (folder.display().to_string(), folder)).collect();
    eprintln!("{} programs", cases.len());
    assert!(faults(cases, check).is_empty());
}
