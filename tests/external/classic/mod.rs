//! The classic types against the registry's page and the real azurerm provider.

mod opentofu;
mod oracle;
mod pool_inputs;
mod storage;

use serde_json::Value;

use crate::support::{Project, group_id, resource_id, shared};

/// A body without its empty members, with every list sorted: what two senders must agree on.
fn essence(json: &Value) -> Value {
    let is_empty = |value: &Value| {
        value.is_null()
            || value == ""
            || value.as_array().is_some_and(Vec::is_empty)
            || value.as_object().is_some_and(|members| members.is_empty())
    };
    match json {
        Value::Array(items) => {
            let mut items: Vec<_> = items.iter().map(essence).collect();
            items.sort_by_key(Value::to_string);
            items.into()
        }
        Value::Object(members) => {
            let members = members.iter().map(|(key, member)| (key.as_str(), essence(member)));
            // An identity is a key whose value is empty.
            members.filter(|(key, member)| key.starts_with('/') || !is_empty(member)).collect()
        }
        scalar => scalar.clone(),
    }
}

/// Imports the five resources of the page's example, which must send no write and plan empty.
fn import_the_example(project: &Project) {
    let account = resource_id("testaccbatch", "Microsoft.Batch/batchAccounts/testaccbatch");
    let certificate = "certificates/SHA1-312d31a79fa0cef49c00f769afc2b73e9f4edf34";
    project.copy_in(shared("corpus/core/batch-pool"));
    let stack = project.read("Pulumi.yaml");
    project.cloud.take_requests();
    for (token, key, id) in [
        ("azure:core:ResourceGroup", "example", group_id("testaccbatch")),
        (
            "azure:storage:Account",
            "exampleAccount",
            resource_id("testaccbatch", "Microsoft.Storage/storageAccounts/testaccsa"),
        ),
        ("azure:batch:Account", "exampleAccount2", account.clone()),
        ("azure:batch:Certificate", "exampleCertificate", format!("{account}/{certificate}")),
        ("azure:batch/pool:Pool", "examplePool", format!("{account}/pools/testaccpool")),
    ] {
        project.run(&["import", token, key, &id, "--yes"]).success();
    }
    project.assert_empty_plan();
    assert_eq!(project.take_writes().len(), 0);
    assert_eq!(project.read("Pulumi.yaml"), stack);
}

#[test]
fn the_example_of_the_page_is_applied_imported_and_destroyed() {
    let first = Project::copy_of(shared("corpus/core/batch-pool"));
    assert_eq!(first.plan()["summary"]["create"], 5);
    first.apply();
    assert_eq!(first.steps_with(&["--refresh"]), [""; 0]);

    let fresh = Project::on(first.cloud.clone());
    import_the_example(&fresh);
    fresh.destroy();
    assert_eq!(fresh.cloud.ids().unwrap(), [""; 0]);
}

#[test]
fn the_example_of_the_page_runs_on_the_embedded_sandbox() {
    let project = Project::copy_of(shared("corpus/core/batch-pool"));
    project.run(&["--sandbox", "apply", "--yes"]).success().says("retired Batch certificates");
    project.run(&["--sandbox", "plan", "--detailed-exitcode"]).success();
    project.run(&["--sandbox", "destroy", "--yes"]).success();
}
