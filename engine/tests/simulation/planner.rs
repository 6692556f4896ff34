//! The planner and the checker by themselves: from a stack and a state to operations and findings.

use cairn_engine::deployment::Scope;
use cairn_engine::findings::Policy;
use cairn_engine::plan::{Op, Operation, RemovalKind};

use crate::site::{Ending, Site};
use crate::user::{apply, destroy};

const GROUP: &str = "g: Group name: lab, location: here";
const ITEM: &str = "i: Item group: lab, name: box";
const PART: &str = "p: Part group: lab, item: box, name: one";
const LISTING: &str = "i: Item group: lab, name: box, parts: [{name: one}]";

/// A stack of lines such as `KEY: TYPE PROPERTIES | OPTIONS`.
fn stack(lines: &[&str]) -> String {
    let block = |line: &&str| {
        let (key, rest) = line.split_once(": ").unwrap();
        let (kind, rest) = rest.split_once(' ').unwrap();
        let (properties, options) = rest.split_once(" | ").unwrap_or((rest, ""));
        format!(
            "  {key}: {{type: 'sim:index:{kind}', properties: {{{properties}}}, options: {{{options}}}}}\n"
        )
    };
    format!("resources:\n{}", lines.iter().map(block).collect::<String>())
}

async fn applied(lines: &[&str]) -> Site {
    let site = Site::empty(0);
    assert_eq!(site.apply(&stack(lines), &apply(), &Policy::default()).await, Ok(Ending::Complete));
    site
}

/// An operation as its kind and key, and the name of all that it removes besides its resource.
fn line(operation: &Operation) -> String {
    let others = operation.removes.iter().filter(|it| it.kind != RemovalKind::Itself);
    let name =
        |it: &cairn_engine::plan::Removal| format!(" -{}", cairn_engine::id::name(it.id.as_str()));
    format!("{:?} {}{}", operation.kind, operation.key, others.map(name).collect::<String>())
}

/// The operations, and then the findings.
async fn planned_with(site: &Site, lines: &[&str], scope: &Scope, policy: &Policy) -> Vec<String> {
    let checked = site.plan(&stack(lines), scope, policy).await.unwrap();
    let findings = checked.findings.iter().map(|it| format!("! {:?} {}", it.rule, it.key));
    checked.planned.operations.iter().map(line).chain(findings).collect()
}

async fn planned(site: &Site, lines: &[&str]) -> Vec<String> {
    planned_with(site, lines, &apply(), &Policy::default()).await
}

async fn edit(before: &[&str], after: &[&str]) -> Vec<String> {
    planned(&applied(before).await, after).await
}

#[tokio::test(start_paused = true)]
async fn a_resource_is_found_by_its_id_whatever_happens_to_keys_and_names() {
    let swapped =
        edit(&["a: Key name: x", "b: Key name: y"], &["a: Key name: y", "b: Key name: x"]);
    assert_eq!(swapped.await, ["Record a", "Record b"]);
    let reused = edit(&["a: Key name: x"], &["a: Key name: y", "b: Key name: x"]);
    assert_eq!(reused.await, ["Create a", "Record b"]);
}

#[tokio::test(start_paused = true)]
async fn case_counts_only_where_the_type_says_so() {
    let file = |name| format!("f: File group: lab, item: box, name: {name}");
    let renamed = edit(&[GROUP, ITEM, &file("a")], &[GROUP, ITEM, &file("A")]).await;
    assert_eq!(renamed, ["Create f", "Delete f"]);
    assert_eq!(edit(&["k: Key name: a"], &["k: Key name: A"]).await, ["Create k", "Delete k"]);
    assert_eq!(edit(&[GROUP], &[&GROUP.replace("lab", "LAB")]).await, [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn an_opaque_id_has_no_children() {
    let (outer, inner) = ("a: Key name: x", "b: Key name: x/y");
    assert_eq!(edit(&[outer, inner], &[inner]).await, ["Delete a"]);
}

#[tokio::test(start_paused = true)]
async fn an_update_says_which_child_it_drops_and_deny_delete_covers_that() {
    let site = applied(&[GROUP, LISTING]).await;
    let policy = Policy { deny: vec![Op::Delete], ..Policy::default() };
    let found = planned_with(&site, &[GROUP, ITEM], &apply(), &policy).await;
    assert_eq!(found, ["Update i -one", "! Denied i"]);
}

#[tokio::test(start_paused = true)]
async fn a_child_moves_between_a_list_and_its_own_declaration_and_is_never_removed() {
    assert_eq!(edit(&[GROUP, LISTING], &[GROUP, ITEM, PART]).await, ["Update i", "Update p"]);
    assert_eq!(edit(&[GROUP, ITEM, PART], &[GROUP, LISTING]).await, ["Update i", "Forget p"]);
    assert_eq!(edit(&[GROUP, LISTING], &[GROUP, LISTING, PART]).await, ["Update p", "! IdTaken p"]);
}

#[tokio::test(start_paused = true)]
async fn a_child_that_leaves_a_list_with_a_fixed_input_changed_is_replaced() {
    let listing = LISTING.replace("one", "one, size: s");
    let found = edit(&[GROUP, &listing], &[GROUP, ITEM, &format!("{PART}, size: l")]).await;
    assert_eq!(found, ["Update i", "Delete p", "Create p"]);
}

#[tokio::test(start_paused = true)]
async fn an_entry_that_passes_to_another_declaration_is_spared() {
    let folder = |key, files| format!("{key}: Folder group: lab, item: box, files: [{files}]");
    let before =
        [GROUP, ITEM, &folder("a", "{name: x}, {name: y}, {name: z}"), &folder("b", "{name: w}")];
    let after = [GROUP, ITEM, &folder("a", "{name: x}"), &folder("b", "{name: w}, {name: y}")];
    assert_eq!(edit(&before, &after).await, ["Update a -z", "Update b"]);
}

#[tokio::test(start_paused = true)]
async fn replacing_what_holds_data_needs_consent_even_by_way_of_its_parent() {
    let site = applied(&[GROUP, ITEM]).await;
    let moved = GROUP.replace("here", "there");
    let operations = ["Delete g -box", "Create g", "Delete i", "Create i"];
    assert_eq!(
        planned(&site, &[&moved, ITEM]).await,
        [&operations[..], &["! DataLoss i"]].concat()
    );
    assert_eq!(planned(&site, &[&moved, &format!("{ITEM} | protect: false")]).await, operations);
    let named = Scope { replace: vec!["i".to_owned()], ..apply() };
    assert_eq!(planned_with(&site, &[&moved, ITEM], &named, &Policy::default()).await, operations);
    assert_eq!(planned(&site, &[GROUP]).await, ["Delete i"]);
}

#[tokio::test(start_paused = true)]
async fn another_type_under_its_key_is_no_consent_to_lose_data() {
    let found = edit(&[GROUP, ITEM], &[GROUP, "i: Key name: other"]).await;
    assert_eq!(found, ["Create i", "Delete i", "! DataLoss i"]);
}

#[tokio::test(start_paused = true)]
async fn a_change_of_a_guard_is_an_operation_and_a_new_guard_holds_at_once() {
    for option in ["protect: true", "retainOnDelete: true"] {
        let guarded = format!("{GROUP} | {option}");
        assert_eq!(edit(&[GROUP], &[&guarded]).await, ["Record g"]);
        assert_eq!(edit(&[&guarded], &[GROUP]).await, ["Record g"]);
    }
    let (site, policy) = (applied(&[GROUP]).await, Policy::default());
    let protected = format!("{GROUP} | protect: true");
    assert_eq!(
        planned_with(&site, &[&protected], &destroy(), &policy).await,
        ["Delete g", "! Protected g"]
    );
    let named = Scope { replace: vec!["g".to_owned()], ..apply() };
    let found = planned_with(&site, &[&protected.replace("here", "there")], &named, &policy).await;
    assert_eq!(found, ["Delete g", "Create g", "! Protected g"]);
    let retained = format!("{GROUP} | retainOnDelete: true");
    assert_eq!(planned_with(&site, &[&retained], &destroy(), &policy).await, ["Forget g"]);
}

#[tokio::test(start_paused = true)]
async fn a_delete_may_not_take_what_stays_or_what_is_a_strangers() {
    let site = applied(&[GROUP, ITEM]).await;
    assert_eq!(planned(&site, &[ITEM]).await, ["Delete g -box", "! Kept g"]);

    let stranger = "/subscriptions/s/groups/lab/items/box/parts/theirs";
    site.cloud.world().overwrite(stranger, Default::default()).unwrap();
    let (scope, mut policy) = (Scope { refresh: true, ..apply() }, Policy::default());
    assert_eq!(
        planned_with(&site, &[GROUP], &scope, &policy).await,
        ["Delete i -theirs", "! Unmanaged i"]
    );
    policy.delete_unmanaged = true;
    assert_eq!(planned_with(&site, &[GROUP], &scope, &policy).await, ["Delete i -theirs"]);
}

#[tokio::test(start_paused = true)]
async fn a_target_brings_the_parent_that_it_needs() {
    let site = applied(&[GROUP, ITEM, PART]).await;
    let lines = [
        GROUP,
        &format!("{} | protect: false", ITEM.replace("box", "crate")),
        &PART.replace("box", "crate"),
    ];
    let scope = Scope { targets: vec!["p".to_owned()], ..apply() };
    let found = planned_with(&site, &lines, &scope, &Policy::default()).await;
    assert_eq!(found, ["Create i", "Delete i -one", "Create p", "Delete p"]);
}

#[tokio::test(start_paused = true)]
async fn a_name_that_stays_taken_is_refused_before_any_write() {
    let site = applied(&[GROUP, "h: Group name: annex, location: here", ITEM]).await;
    let lines = [GROUP, "h: Group name: annex, location: here", "j: Item group: annex, name: box"];
    let scope = Scope { targets: vec!["j".to_owned()], ..apply() };
    assert_eq!(
        planned_with(&site, &lines, &scope, &Policy::default()).await,
        ["Create j", "! IdTaken j"]
    );
}

#[tokio::test(start_paused = true)]
async fn a_renamed_key_of_a_generated_name_is_a_move_down_to_its_children() {
    let before = ["g: Group location: here", "i: Item group: '${g.name}'"];
    let after = ["home: Group location: here", "store: Item group: '${home.name}'"];
    assert_eq!(edit(&before, &after).await, ["Record home", "Record store"]);
}

#[tokio::test(start_paused = true)]
async fn a_rename_in_doubt_is_blocked_only_where_data_would_go() {
    let site =
        applied(&[GROUP, "i: Item group: lab, note: a", "h: Group location: here, note: a"]).await;
    let (item, group) = ("store: Item group: lab, note: b", "home: Group location: here, note: b");
    let found = planned(&site, &[GROUP, item, group]).await;
    assert_eq!(found, ["Create store", "Create home", "Delete h", "Delete i", "! DataLoss i"]);
    let aliased = format!("{item} | aliases: [{{name: i}}]");
    assert_eq!(planned(&site, &[GROUP, &aliased]).await, ["Update store", "Delete h"]);
}

#[tokio::test(start_paused = true)]
async fn a_key_that_comes_to_stand_for_another_resource_is_no_consent_to_lose_data() {
    let site = applied(&[GROUP, ITEM, "j: Item group: lab, name: crate"]).await;
    let shifted = ITEM.replace("box", "crate");
    assert_eq!(planned(&site, &[GROUP, &shifted]).await, ["Record i", "Delete i", "! DataLoss i"]);
    let consenting = format!("{shifted} | protect: false");
    assert_eq!(planned(&site, &[GROUP, &consenting]).await, ["Record i", "Delete i"]);
}

#[tokio::test(start_paused = true)]
async fn a_list_may_not_begin_to_have_a_child_that_stays_declared() {
    let found = edit(&[GROUP, ITEM, PART], &[GROUP, LISTING, PART]).await;
    assert_eq!(found, ["Update i", "! IdTaken i"]);
}
