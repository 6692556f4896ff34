//! The members of an object, as a sorted vector that is shared until it is changed.
//!
//! Most objects have a handful of members, and a record, its plan and the references to it hold
//! the same ones. So a map is one allocation of the exact size, and a clone copies nothing.

use std::fmt;
use std::ops::Index;
use std::sync::Arc;

use super::{Key, Value};

type Member = (Key, Value);

/// Up to this size, growing one member at a time costs less than spare capacity does.
const SMALL: usize = 16;

/// The members of an object, in key order. State files and hashes rest on that order.
///
/// [`Map::insert`] and [`Map::remove`] shift the later members. Build a large map with `collect`
/// or `extend`, which sort once.
#[derive(Clone, Default)]
pub struct Map(Option<Arc<Vec<Member>>>);

impl Map {
    /// An empty map. It allocates nothing.
    pub const fn new() -> Self {
        Self(None)
    }

    /// A map of members whose keys all differ, or else the first key that comes twice.
    pub fn from_distinct(members: Vec<(String, Value)>) -> Result<Self, String> {
        Self::from_distinct_keys(members.into_iter().map(keyed).collect())
    }

    pub(crate) fn from_distinct_keys(mut members: Vec<Member>) -> Result<Self, String> {
        members.sort_by(|left, right| left.0.cmp(&right.0));
        match members.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            Some(pair) => Err(pair[0].0.to_string()),
            None => Ok(Self::from_sorted(members)),
        }
    }

    fn from_sorted(mut members: Vec<Member>) -> Self {
        members.shrink_to_fit();
        Self((!members.is_empty()).then(|| Arc::new(members)))
    }

    fn members(&self) -> &[Member] {
        self.0.as_deref().map_or(&[], Vec::as_slice)
    }

    fn members_mut(&mut self) -> &mut Vec<Member> {
        Arc::make_mut(self.0.get_or_insert_default())
    }

    fn position(&self, key: &str) -> Result<usize, usize> {
        self.members().binary_search_by(|(other, _)| other.as_str().cmp(key))
    }

    /// How many members it has.
    pub fn len(&self) -> usize {
        self.members().len()
    }

    /// Whether it has no members.
    pub fn is_empty(&self) -> bool {
        self.members().is_empty()
    }

    /// Whether it has a member with this key.
    pub fn contains_key(&self, key: &str) -> bool {
        self.position(key).is_ok()
    }

    /// The member with this key.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.position(key).ok().map(|at| &self.members()[at].1)
    }

    /// The member with this key, to be changed.
    pub fn get_mut(&mut self, key: &str) -> Option<&mut Value> {
        self.position(key).ok().map(|at| &mut self.members_mut()[at].1)
    }

    /// The member with this key, which `make` supplies if there is none.
    pub fn get_or_insert_with(&mut self, key: &str, make: impl FnOnce() -> Value) -> &mut Value {
        let at = self.position(key).unwrap_or_else(|at| {
            self.insert_at(at, (Key::new(key), make()));
            at
        });
        &mut self.members_mut()[at].1
    }

    /// Sets a member, and returns the one that it replaces.
    pub fn insert(&mut self, key: String, value: Value) -> Option<Value> {
        match self.position(&key) {
            Ok(at) => return Some(std::mem::replace(&mut self.members_mut()[at].1, value)),
            Err(at) => self.insert_at(at, (Key::new(key), value)),
        }
        None
    }

    fn insert_at(&mut self, at: usize, member: Member) {
        let members = self.members_mut();
        if members.len() < SMALL {
            members.reserve_exact(1);
        }
        members.insert(at, member);
    }

    /// Takes a member out.
    pub fn remove(&mut self, key: &str) -> Option<Value> {
        self.position(key).ok().map(|at| self.members_mut().remove(at).1)
    }

    /// Keeps the members that `keep` accepts.
    pub fn retain(&mut self, mut keep: impl FnMut(&String, &mut Value) -> bool) {
        if !self.is_empty() {
            self.members_mut().retain_mut(|(key, value)| keep(key, value));
        }
    }

    /// Takes `other`'s allocation if the two are equal, so that only one copy is held.
    pub(crate) fn share(&mut self, other: &Self) {
        if self == other {
            self.clone_from(other);
        }
    }

    /// [`Value::map_leaves`] of each member.
    pub fn map_leaves(&self, change: &impl Fn(&Value) -> Value) -> Self {
        let changed =
            self.members().iter().map(|(key, value)| (key.clone(), value.map_leaves(change)));
        Self::from_sorted(changed.collect())
    }

    /// Each key with its member.
    pub fn iter(&self) -> Iter<'_> {
        self.members().iter().map(|(key, value)| (&**key, value))
    }

    /// Each key with its member, to be changed.
    pub fn iter_mut(&mut self) -> IterMut<'_> {
        let members = self.0.as_mut().map(|members| Arc::make_mut(members).iter_mut());
        members.unwrap_or_default().map(|(key, value)| (&**key, value))
    }

    /// The keys.
    pub fn keys(&self) -> Parts<'_, &String> {
        self.members().iter().map(|(key, _)| &**key)
    }

    /// The members.
    pub fn values(&self) -> Parts<'_, &Value> {
        self.members().iter().map(|(_, value)| value)
    }

    /// The members, to be changed.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.iter_mut().map(|(_, value)| value)
    }
}

fn keyed((key, value): (String, Value)) -> Member {
    (Key::new(key), value)
}

/// An iterator over one part of each member.
pub type Parts<'a, T> = std::iter::Map<std::slice::Iter<'a, Member>, fn(&'a Member) -> T>;

/// What [`Map::iter`] returns.
pub type Iter<'a> = Parts<'a, (&'a String, &'a Value)>;

/// What [`Map::iter_mut`] returns.
pub type IterMut<'a> = std::iter::Map<
    std::slice::IterMut<'a, Member>,
    fn(&'a mut Member) -> (&'a String, &'a mut Value),
>;

impl PartialEq for Map {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.members(), other.members()) || self.members() == other.members()
    }
}

impl fmt::Debug for Map {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_map().entries(self.iter()).finish()
    }
}

/// A member that is not there is null.
impl Index<&str> for Map {
    type Output = Value;

    fn index(&self, key: &str) -> &Value {
        self.get(key).unwrap_or(&Value::Null)
    }
}

/// Of the members with one key, the last stays.
impl FromIterator<(String, Value)> for Map {
    fn from_iter<I: IntoIterator<Item = (String, Value)>>(members: I) -> Self {
        let mut members: Vec<_> = members.into_iter().map(keyed).collect();
        members.sort_by(|left, right| left.0.cmp(&right.0));
        members.dedup_by(|later, earlier| {
            let is_repeat = later.0 == earlier.0;
            if is_repeat {
                std::mem::swap(later, earlier);
            }
            is_repeat
        });
        Self::from_sorted(members)
    }
}

impl Extend<(String, Value)> for Map {
    fn extend<I: IntoIterator<Item = (String, Value)>>(&mut self, members: I) {
        let mut members = members.into_iter().peekable();
        if let Some((key, value)) = members.next() {
            match members.peek() {
                None => drop(self.insert(key, value)),
                Some(_) => {
                    let earlier = std::mem::take(self).into_iter();
                    *self = earlier.chain([(key, value)]).chain(members).collect();
                }
            }
        }
    }
}

impl<const N: usize> From<[(String, Value); N]> for Map {
    fn from(members: [(String, Value); N]) -> Self {
        members.into_iter().collect()
    }
}

impl IntoIterator for Map {
    type Item = (String, Value);
    type IntoIter = std::iter::Map<std::vec::IntoIter<Member>, fn(Member) -> (String, Value)>;

    fn into_iter(self) -> Self::IntoIter {
        let members = self.0.map(Arc::unwrap_or_clone).unwrap_or_default();
        members.into_iter().map(|(key, value)| (key.into_string(), value))
    }
}

impl<'a> IntoIterator for &'a Map {
    type Item = (&'a String, &'a Value);
    type IntoIter = Iter<'a>;

    fn into_iter(self) -> Iter<'a> {
        self.iter()
    }
}

impl<'a> IntoIterator for &'a mut Map {
    type Item = (&'a String, &'a mut Value);
    type IntoIter = IterMut<'a>;

    fn into_iter(self) -> IterMut<'a> {
        self.iter_mut()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn it_agrees_with_a_tree_and_never_changes_a_clone() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut map, mut tree) = (Map::new(), BTreeMap::new());
        for round in 0..2000 {
            let (shared, before) = (map.clone(), tree.clone());
            let mut member = || (random.u8(..40).to_string(), Value::from(random.i64(..)));
            let [(key, value), second, third] = [member(), member(), member()];
            match round % 4 {
                0 => assert_eq!(map.insert(key.clone(), value.clone()), tree.insert(key, value)),
                1 => assert_eq!(map.remove(&key), tree.remove(&key)),
                2 => {
                    let more = [(key, value), second, third];
                    map.extend(more.clone());
                    tree.extend(more);
                }
                _ => {
                    map.retain(|other, _| *other != second.0 && *other != third.0);
                    tree.retain(|other, _| *other != second.0 && *other != third.0);
                }
            }
            assert!(map.iter().eq(&tree));
            assert!(shared.iter().eq(&before));
        }
    }
}
