//! Each input of a pool, changed in turn.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::essence;
use crate::support::{Project, group_id, resource_id, shared};

/// For each word in `pool.json` that cannot just grow a digit, the next one.
const NEXT_WORDS: &[(&str, &str)] = &[
    ("4000-4100", "4000-4200"),
    ("Allow", "Deny"),
    ("Batch", "Interactive"),
    ("Classic", "Simplified"),
    ("CurrentUser", "LocalMachine"),
    ("Disabled", "Enabled"),
    ("DockerCompatible", "CriCompatible"),
    ("NonAdmin", "Admin"),
    ("None", "ReadWrite"),
    ("OsDisk", "TemporaryDisk"),
    ("PT20M", "PT30M"),
    ("Pack", "Spread"),
    ("Regional", "Zonal"),
    ("Requeue", "Terminate"),
    ("Standard_LRS", "Premium_LRS"),
    ("TCP", "UDP"),
    ("Task", "Pool"),
    ("TaskWorkingDirectory", "ContainerImageDefault"),
    ("UserManaged", "BatchManaged"),
    ("none", "job"),
    ("trustedLaunch", "confidentialVM"),
    (r#"{"mode": "open"}"#, r#"{"mode": "ajar"}"#),
    (r#"{"token": "shut-secret"}"#, r#"{"token": "other-secret"}"#),
];

/// A line of `force-new.tsv`.
struct Row {
    path: String,
    effect: String,
    wire: String,
}

fn rows() -> Vec<Row> {
    let table = fs_err::read_to_string(shared("oracle/azurerm/force-new.tsv")).unwrap();
    let row = |line: &str| {
        let cells: Vec<_> = line.strip_prefix("azure:batch:Pool\t")?.split('\t').collect();
        Some(Row {
            path: cells[0].replace("[]", ""),
            effect: cells[1].into(),
            wire: cells[3].into(),
        })
    };
    table.lines().filter_map(row).collect()
}

/// Each leaf input on the page, in lower case, and whether its text says that it replaces.
fn page_inputs(page: &str, heading: &str, prefix: &str, found: &mut BTreeMap<String, bool>) {
    let section = page.split_once(&format!("\n    {heading}\n")).unwrap().1;
    let lines: Vec<_> = section.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let mut seen = Vec::new();
    for pair in lines.windows(2) {
        // The first language spells a property `Name Type`; the list then starts over.
        let Some((name, kind)) = pair[0].split_once(' ') else { continue };
        let kind = kind.trim_start_matches("List<").trim_end_matches('>');
        if kind.contains(' ') && !kind.starts_with("Dictionary<") {
            continue;
        }
        if seen.contains(&name) {
            return;
        }
        seen.push(name);
        let path = format!("{prefix}{}", name.to_lowercase());
        if kind.starts_with("Pool") {
            page_inputs(page, &format!("{kind}, {kind}Args"), &format!("{path}."), found);
        } else {
            found.insert(path, pair[1].contains("Changing this forces a new resource"));
        }
    }
}

#[test]
fn the_table_covers_the_page_and_agrees_with_it() {
    let mut inputs = BTreeMap::new();
    let page = fs_err::read_to_string(shared("pages/azure.batch.Pool.txt")).unwrap();
    page_inputs(&page, "Inputs", "", &mut inputs);
    assert_eq!(inputs.len(), 114);
    let rows = rows();
    for (path, replaces) in inputs {
        let row = rows
            .iter()
            .find(|row| row.path.to_lowercase() == path)
            .unwrap_or_else(|| panic!("{path}"));
        assert!(row.effect == "replace" || !replaces, "{path}");
    }
}

fn full_pool() -> Value {
    let identities = resource_id("shared", "Microsoft.ManagedIdentity/userAssignedIdentities");
    serde_json::from_str(&include_str!("pool.json").replace("IDENTITY", &identities)).unwrap()
}

/// A pool with the inputs that those of the full pool exclude, and no registry in its start task.
fn other_pool() -> Value {
    let mut pool = full_pool();
    pool["fixedScale"] = Value::Null;
    pool["storageImageReference"] = json!({ "id": "/images/base" });
    pool["autoScale"] = json!({ "formula": "nodes = 1", "evaluationInterval": "PT20M" });
    pool["startTask"] = json!({ "commandLine": "warm", "userIdentity": { "userName": "ops" } });
    pool
}

/// The first value at a dotted path, through any lists.
fn place<'a>(json: &'a mut Value, path: &str) -> Option<&'a mut Value> {
    match json {
        Value::Array(items) => items.iter_mut().find_map(|item| place(item, path)),
        _ => match path.split_once('.') {
            Some((name, rest)) => place(json.get_mut(name)?, rest),
            None => json.get_mut(path),
        },
    }
}

fn change(path: &str, value: &mut Value) {
    match value {
        Value::Array(items) => change(path, &mut items[0]),
        Value::Object(members) => change(path, members.values_mut().next().unwrap()),
        Value::Bool(flag) => *flag = !*flag,
        Value::Number(number) => *value = json!(number.as_i64().unwrap() + 1),
        // It has one possible value.
        _ if path == "osDiskPlacement" => *value = Value::Null,
        _ if path == "certificates.visibilities" => *value = json!("RemoteUser"),
        _ => {
            let next = NEXT_WORDS.iter().find(|(word, _)| value == word);
            *value = next
                .map_or_else(|| format!("{}5", value.as_str().unwrap()), |(_, next)| (*next).into())
                .into();
        }
    }
}

/// A pool that is updated where it can be, beside a twin that is replaced at each change.
struct Bench {
    project: Project,
    inputs: Value,
}

impl Bench {
    fn new(inputs: Value) -> Self {
        let project = Project::empty();
        for group in ["lab", "lab5"] {
            let place = json!({ "location": "northeurope" });
            project.cloud.put(&group_id(group), place.clone()).unwrap();
            for account in ["labbatch", "labbatch5"] {
                let id = resource_id(group, &format!("Microsoft.Batch/batchAccounts/{account}"));
                project.cloud.put(&id, place.clone()).unwrap();
            }
        }
        let bench = Self { project, inputs };
        bench.declare();
        bench.project.apply();
        bench
    }

    fn declare(&self) {
        let mut twin = self.inputs.clone();
        twin["name"] = json!("twin");
        let resources = json!({
            "pool": { "type": "azure:batch:Pool", "properties": self.inputs },
            "twin": { "type": "azure:batch:Pool", "properties": twin, "options": { "replaceOnChanges": ["*"] } },
        });
        self.project.set_stack(&format!("{:#}", json!({ "resources": resources })));
    }

    fn id(&self, name: &str) -> String {
        let input = |name: &str| self.inputs[name].as_str().unwrap();
        let path = format!("Microsoft.Batch/batchAccounts/{}/pools/{name}", input("accountName"));
        resource_id(input("resourceGroupName"), &path)
    }

    fn held(&self) -> (String, Value) {
        let id = self.id(self.inputs["name"].as_str().unwrap());
        let body = self.body(&id);
        (id, body)
    }

    fn body(&self, id: &str) -> Value {
        let body = self.project.cloud.written(id).unwrap().unwrap();
        essence(&json!({ "identity": body["identity"], "properties": body["properties"] }))
    }

    /// Edits the inputs, checks the plan, applies it, and checks that the change arrived.
    fn edit(&mut self, row: &Row, edit: impl FnOnce(&mut Value)) {
        let (before, path) = (self.held(), row.path.trim_end_matches(" (removed)"));
        edit(place(&mut self.inputs, path).unwrap());
        self.declare();
        let plan = self.project.plan();
        let step = plan["steps"].as_array().unwrap().iter().find(|step| step["key"] == "pool");
        // Where azurerm plans nothing and leaves the old value, cairn takes it away.
        let effect = if row.effect == "none" { "update" } else { &row.effect };
        assert_eq!(step.map(|step| &step["op"]), Some(&json!(effect)), "{}", row.path);

        let apply = self.project.apply();
        let mut after = self.held();
        let is_local = path == "stopPendingResizeOperation";
        assert_eq!(after == before, is_local, "{}", row.path);
        if row.wire == "not-sent" && !is_local && path != "startTask" {
            apply.says("the pool must be empty");
        }
        if row.effect == "none" {
            let policy =
                after.1["properties"].as_object_mut().unwrap().remove("taskSchedulingPolicy");
            assert_eq!(policy, Some(json!({ "nodeFillType": "Spread" })));
        }
        assert_eq!(after.1, self.body(&self.id("twin")), "{}", row.path);
    }
}

#[test]
fn each_input_plans_as_the_table_says_and_arrives() {
    // `identity.type` has one possible value, and is required.
    let mut rows = rows();
    rows.retain(|row| !row.path.ends_with("(removed)") && row.path != "identity.type");
    assert!(rows.len() >= 113);
    // A pool with nodes refuses most changes, so it gets them last.
    rows.sort_by_key(|row| row.path.starts_with("fixedScale"));
    let (full, other): (Vec<_>, Vec<_>) =
        rows.iter().partition(|row| place(&mut full_pool(), &row.path).is_some());
    let shares = full.chunks(full.len().div_ceil(2)).map(|rows| (full_pool(), rows));
    std::thread::scope(|scope| {
        for (inputs, rows) in shares.chain([(other_pool(), &other[..])]) {
            scope.spawn(move || {
                let mut bench = Bench::new(inputs);
                rows.iter().for_each(|row| bench.edit(row, |value| change(&row.path, value)));
            });
        }
    });
}

#[test]
fn each_removed_block_plans_as_the_table_says_and_is_gone() {
    let mut bench = Bench::new(other_pool());
    let mut rows = rows();
    rows.retain(|row| row.path.ends_with("(removed)"));
    rows.sort_by_key(|row| row.effect == "none");
    assert_eq!(rows.len(), 15);
    rows.iter().for_each(|row| bench.edit(row, |block| *block = Value::Null));
}
