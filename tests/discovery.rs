//! `new`, `explain`, `schema` and `completions`: learning cairn with no browser.

use serde_json::Value;

use crate::support::{Project, repository};

fn examples() -> Vec<std::path::PathBuf> {
    let entries = fs_err::read_dir(repository("examples")).unwrap();
    entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()).collect()
}

#[test]
fn new_writes_each_example_whole() {
    for folder in examples() {
        let project = Project::empty();
        project.run(&["new", folder.file_name().unwrap().to_str().unwrap()]).success();
        assert_eq!(project.files(), Project::copy_of(&folder).files(), "{}", folder.display());
    }
}

#[test]
fn new_overwrites_nothing() {
    let project = Project::new("name: mine\n");
    project.run(&["new"]).failure().says("Pulumi.yaml exists already");
    assert_eq!(project.files().len(), 1);
    project.run(&["new", "--into", "a folder/inside"]).success();
    project.run(&["validate", "-C", "a folder/inside"]).success();
}

#[test]
fn explain_shows_a_type_a_property_and_a_function() {
    let project = Project::empty();
    let page = |subject| project.run(&["explain", subject]).success().stdout;
    insta::assert_snapshot!("explain_type", page("azure-native:containerservice:Fleet"));
    insta::assert_snapshot!(
        "explain_property",
        page("azure:batch/pool:Pool.containerConfiguration.containerRegistries")
    );
    assert!(
        page("azure-native:app/v20230401preview:getJob")
            .contains("API version: 2023-04-01-preview")
    );
    project.run(&["explain", "azure:batch:Pool.vmSze"]).failure().says("did you mean `vmSize`?");
    project.run(&["explain", "azure-native:containerservice:Fleat"]).failure().says("Fleet");
}

#[test]
fn explain_searches_for_words() {
    let project = Project::empty();
    let found = project.run(&["explain", "storage", "account"]).success().stdout;
    assert!(
        found.lines().take(5).any(|line| line == "azure-native:storage:StorageAccount"),
        "{found}"
    );
    let found = project.run(&["explain", "key vault"]).success().stdout;
    assert!(found.starts_with("azure-native:keyvault:"), "{found}");
    project.run(&["explain", "ManagedClustr"]).failure().says("did you mean `ManagedCluster`?");
}

#[test]
fn a_skeleton_is_a_valid_stack() {
    let tokens = [
        "azure-native:delegatednetwork:OrchestratorInstanceServiceDetails",
        "azure-native:storage:StorageAccount",
        "azure-native:app:getJob",
        "azure:batch:Account",
        "random:RandomPassword",
    ];
    for token in tokens {
        let project = Project::empty();
        let page = project.run(&["explain", token]).success().stdout;
        project.set_stack(page.split("Skeleton\n").nth(1).unwrap().split("\n\n").next().unwrap());
        project.run(&["validate"]).success();
    }
    let pool = Project::empty().run(&["explain", "azure:batch:Pool"]).success();
    pool.says("# fixedScale: one of `fixedScale` or `autoScale` must be set");
}

#[test]
fn the_schema_accepts_the_examples_and_rejects_broken_ones() {
    let modules = ["resources", "containerservice", "delegatednetwork"]
        .map(|it| format!("azure-native:{it}:"));
    let arguments: Vec<_> =
        ["schema", "azure:"].into_iter().chain(modules.iter().map(String::as_str)).collect();
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler.add_resource("urn:cairn", Project::empty().run(&arguments).success().json()).unwrap();
    let schema = compiler.compile("urn:cairn", &mut schemas).unwrap();
    let check = |stack: &str| {
        let stack: Value = serde_saphyr::from_str(stack).unwrap();
        schemas.validate(&stack, schema).map_err(|error| format!("{error:#}"))
    };
    let read =
        |folder: &std::path::Path| fs_err::read_to_string(folder.join("Pulumi.yaml")).unwrap();
    examples().iter().for_each(|folder| check(&read(folder)).unwrap());

    let former = "resources: {a: {type: 'azure-native:insights:Component'}}";
    check(former).unwrap();
    check(&former.replace("Component", "Componnet")).unwrap_err();

    let quickstart = read(&repository("examples/quickstart"));
    let breakages = [
        ("containerservice:Fleet", "containerservice:Fleat"),
        ("dnsPrefix:", "dnsPrefx:"),
        ("mode: Incremental", "mode: Sometimes"),
        ("      kind: Kubernetes\n", ""),
        ("fleetName: edge", "fleetName: [edge]"),
        ("  fleet:\n    type:", "  fleet:\n    options: {protect: often}\n    type:"),
    ];
    for (from, to) in breakages {
        assert!(check(&quickstart.replacen(from, to, 1)).is_err(), "accepted {to:?} for {from:?}");
    }
}

#[test]
fn no_argument_of_a_function_is_called_force_new() {
    let project = Project::empty();
    for token in ["app:getJob", "storage:listStorageAccountKeys", "app:getJob.jobName"] {
        let run = project.run(&["explain", &format!("azure-native:{token}")]);
        run.success().says("required").never_says("force-new");
    }
}

#[test]
fn completions_know_the_commands_and_their_options() {
    let project = Project::empty();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        project.run(&["completions", shell]).success().says("explain").says("detailed-exitcode");
    }
}

#[test]
fn explain_ranks_what_people_type_first() {
    let project = Project::empty();
    for (words, token) in [
        ("nsg", "NetworkSecurityGroup"),
        ("aks", "ManagedCluster"),
        ("key vault", "keyvault:Vault"),
        ("Microsoft.Network/routeTables", "RouteTable"),
    ] {
        let found = project.run(&["explain", words]).success().stdout;
        assert!(found.lines().next().unwrap().contains(token), "{words}: {found}");
    }
}

#[test]
fn a_graph_of_a_target_has_what_it_needs_and_what_needs_it() {
    let pet = |key: &str, prefix: &str| {
        format!("  {key}: {{type: random:RandomPet, properties: {{prefix: '{prefix}'}}}}\n")
    };
    let pets = [
        pet("root", "a"),
        pet("middle", "${root.id}"),
        pet("leaf", "${middle.id}"),
        pet("sibling", "${root.id}"),
    ];
    let mut project = Project::new(&format!("resources:\n{}", pets.concat()));
    project
        .run(&["graph", "--target", "middle"])
        .success()
        .says("root")
        .says("leaf")
        .never_says("sibling");
    project.run(&["graph", "--target", "midle"]).failure().says("did you mean `middle`?");
    project.set_variable("CAIRN_STACK", "review-7");
    assert_eq!(project.plan()["stack"], "review-7");
}
