//! How Resource Manager's types behave, where no specification says so.
//!
//! The facts are keyed by Resource Manager type, so they hold for any token that reaches it.

mod habits;
mod lists;
mod tables;

use std::time::Duration;

/// What is known of one type. A type that no table names has the harmless default of each.
#[derive(Clone, Debug)]
pub struct Facts {
    /// Lists in its body whose items are also resources of their own.
    pub inline_children: Vec<InlineChildren>,
    /// Azure refuses a write to it while its parent or a sibling is being written.
    pub takes_turns: bool,
    /// Azure refuses a write to it while a child that takes turns is being written.
    pub children_take_turns: bool,
    /// It takes turns with others of its kind at the ancestor that is this many levels up.
    pub takes_turns_at: Option<usize>,
    /// What it holds so that no other resource of its type can.
    pub exclusive: Option<Exclusive>,
    /// The inputs that Azure keeps when a PUT leaves them out, each with the JSON of its default.
    pub kept_if_omitted: &'static [(&'static str, &'static str)],
    /// Its DELETE needs its ETag.
    pub needs_etag: bool,
    /// The `$expand` without which its GET is partial.
    pub expand: Option<&'static str>,
    /// Azure answers 403 for one that does not exist.
    pub forbidden_if_absent: bool,
    /// It keeps what is in its scope from being changed or deleted.
    pub is_lock: bool,
    /// Its name is unique in the whole cloud, not just in its group.
    pub global_name: bool,
    /// Members of its `properties` whose values, taken together, no two siblings can share.
    pub unique_among_siblings: &'static [&'static str],
    /// Members of its `properties` whose value in an answer says nothing of what was sent.
    pub overridden: &'static [&'static str],
    /// A deleted one is kept for a while, and keeps its name taken.
    pub soft_deletes: bool,
    /// Deleting it deletes users' data.
    pub holds_data: bool,
    /// What its name may be, which a generated one keeps to.
    pub name_rule: Option<NameRule>,
    /// About how long a create takes.
    pub typical_duration: Option<Duration>,
    /// The widest answer whose item for it says all that a GET says, if there is one.
    pub complete_in_lists: Option<Listing>,
    /// Its body says all that a GET says of some of its children.
    pub holds_whole_children: bool,
    /// Azure allows far fewer lists of it than GETs.
    pub few_lists_allowed: bool,
    /// A PUT runs a template, and a DELETE removes only the record of that run.
    pub is_deployment: bool,
}

/// An answer that holds many resources of one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Listing {
    /// The list of their own collection.
    Collection,
    /// That, or the body of their parent, under the collection's name.
    Parent,
    /// That of their own collection, or the list of their type in their group or subscription.
    Subscription,
}

/// A list that a parent's PUT replaces, though its items can be managed one by one.
#[derive(Clone, Copy, Debug)]
pub struct InlineChildren {
    /// The list's name in the parent's `properties`.
    pub property: &'static str,
    /// The last part of the children's type.
    pub collection: &'static str,
    /// If set, each item has its own collection at the end of this member.
    pub collection_member: Option<&'static str>,
    /// The members that identify an item.
    pub keys: &'static [&'static str],
    /// Azure refuses a parent that has no such list, not even an empty one.
    pub required: bool,
}

/// Inputs whose values, taken together, only one resource can have.
#[derive(Clone, Copy, Debug)]
pub struct Exclusive {
    /// Among which resources of its type.
    pub among: Among,
    /// Their paths, under Pulumi's names.
    pub inputs: &'static [&'static str],
}

/// The reach of an [`Exclusive`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Among {
    /// Those of one collection.
    Siblings,
    /// All of them.
    All,
}

/// What a name may be.
#[derive(Clone, Copy, Debug)]
pub struct NameRule {
    /// The fewest characters.
    pub min_length: usize,
    /// The most characters.
    pub max_length: usize,
    /// It has no capitals.
    pub lowercase: bool,
    /// It has only letters and digits.
    pub alphanumeric: bool,
}

/// The facts of a type such as `Microsoft.Network/virtualNetworks`.
pub fn of(arm_type: &str) -> Facts {
    let is = |name: &str| name.eq_ignore_ascii_case(arm_type);
    let listed = |table: &[&str]| table.iter().any(|name| is(name));
    let parent = arm_type.rsplit_once('/').map_or("", |(parent, _)| parent);
    let inline = tables::INLINE_CHILDREN.iter().filter(|(name, _)| is(name));
    let is_whole_child = |(child, listing): &(&str, Listing)| {
        *listing == Listing::Parent && child.rsplit_once('/').is_some_and(|(parent, _)| is(parent))
    };
    Facts {
        inline_children: inline.map(|(_, children)| *children).collect(),
        takes_turns: tables::ONE_WRITE_AT_A_TIME.iter().any(|p| p.eq_ignore_ascii_case(parent)),
        children_take_turns: listed(tables::ONE_WRITE_AT_A_TIME),
        takes_turns_at: row(habits::TAKE_TURNS, arm_type),
        exclusive: row(habits::EXCLUSIVE, arm_type),
        kept_if_omitted: row(habits::KEPT_IF_OMITTED, arm_type).unwrap_or_default(),
        needs_etag: listed(habits::NEEDING_ETAG),
        expand: row(habits::EXPANDED, arm_type),
        forbidden_if_absent: listed(habits::FORBIDDEN_IF_ABSENT),
        is_lock: is("Microsoft.Authorization/locks"),
        global_name: listed(tables::GLOBAL_NAMES),
        unique_among_siblings: row(tables::UNIQUE_AMONG_SIBLINGS, arm_type).unwrap_or_default(),
        overridden: row(habits::OVERRIDDEN, arm_type).unwrap_or_default(),
        soft_deletes: listed(tables::SOFT_DELETING),
        holds_data: listed(tables::HOLDING_DATA),
        name_rule: row(tables::NAMES, arm_type),
        typical_duration: row(tables::SECONDS_TO_CREATE, arm_type).map(Duration::from_secs),
        complete_in_lists: row(lists::COMPLETE_IN_LISTS, arm_type),
        holds_whole_children: lists::COMPLETE_IN_LISTS.iter().any(is_whole_child),
        few_lists_allowed: listed(lists::FEW_LISTS_ALLOWED),
        is_deployment: is("Microsoft.Resources/deployments"),
    }
}

/// A built-in role.
#[derive(Clone, Copy, Debug)]
pub struct Role {
    /// Such as `Owner`.
    pub name: &'static str,
    /// It can write anything, or hand out roles.
    pub is_privileged: bool,
    /// It reads resources, and neither changes them nor reaches their data.
    pub only_reads: bool,
}

/// The built-in role with this GUID.
pub fn built_in_role(guid: &str) -> Option<Role> {
    let mut rows = include_str!("roles.tsv").lines().filter_map(|line| line.split_once('\t'));
    let (name, reach) =
        rows.find(|(known, _)| known.eq_ignore_ascii_case(guid))?.1.split_once('\t')?;
    Some(Role { name, is_privileged: reach == "privileged", only_reads: reach == "reads" })
}

/// The GUID of the built-in role with this name.
pub fn built_in_role_named(name: &str) -> Option<&'static str> {
    include_str!("roles.tsv").lines().find_map(|line| {
        let mut columns = line.split('\t');
        let guid = columns.next()?;
        columns.next()?.eq_ignore_ascii_case(name).then_some(guid)
    })
}

fn row<T: Copy>(table: &[(&str, T)], arm_type: &str) -> Option<T> {
    table.iter().find(|(name, _)| name.eq_ignore_ascii_case(arm_type)).map(|(_, value)| *value)
}
