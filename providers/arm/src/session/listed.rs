//! Reading many resources from lists, and from their parents.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use cairn_catalog::facts::{self, Facts, Listing};
use cairn_engine::id;
use cairn_engine::provider::{Listed, Observed};
use cairn_engine::sweep::Sweep;
use futures::StreamExt;
use reqwest::Method;
use serde_json::Value as Json;

use super::Session;
use crate::http::Outgoing;
use crate::member::member_at;
use crate::purpose::Purpose;
use crate::request::Request;

/// The fewest reads that one call must stand to spare.
const FEWEST: usize = 2;
/// The same for a list that is slow or rationed, or that is made just before a write.
const FEWEST_IF_DEAR: usize = 4;
/// About as many items as can be hoped for in one page.
const PAGE: usize = 100;
const CALLS_AT_ONCE: usize = 16;

impl Session<'_> {
    /// Looks for `ids`, which are of one type, in fewer calls than one each, and tells what that
    /// showed of each. `observe` gives the whole resource at an index of `ids`, if its item in a
    /// list is enough. Outside a sweep, only their own collections are listed.
    pub async fn read_listed(
        &self,
        ids: &[&str],
        api_version: &str,
        sweep: Option<&Sweep>,
        observe: impl Fn(usize, &Json) -> Option<Observed>,
    ) -> Vec<Listed> {
        let kind = ids.iter().find_map(|id| crate::id::parse(id)).map(|it| it.resource_type);
        let search = Search::new(self, kind.as_deref().unwrap_or_default(), api_version, sweep);
        let Shown { bodies, ended } = search.find(ids).await;
        let listed = |(at, id): (usize, &&str)| {
            let id = id::fold(id);
            match bodies.get(&id) {
                Some(body) => {
                    observe(at, body).map_or(Listed::Present, |it| Listed::Whole(it.into()))
                }
                None if ended.contains(above(&id)) => Listed::Missing,
                None => Listed::Unknown,
            }
        };
        ids.iter().enumerate().map(listed).collect()
    }
}

/// What the calls showed, by folded path.
#[derive(Default)]
struct Shown {
    bodies: HashMap<String, Json>,
    /// The lists that were read to their end.
    ended: HashSet<String>,
}

impl Shown {
    fn lacking<'a>(&self, ids: &[&'a str]) -> Vec<&'a str> {
        ids.iter().copied().filter(|id| !self.bodies.contains_key(&id::fold(id))).collect()
    }
}

/// Where a list is asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Level {
    Subscription,
    /// A group's list of assignments or locks takes in those on its resources.
    Group,
    Collection,
}

/// The calls for one type. One that fails, as with a 403, only leaves more to narrower ones.
struct Search<'a> {
    session: &'a Session<'a>,
    kind: &'a str,
    facts: Facts,
    api_version: &'a str,
    sweep: Option<&'a Sweep>,
}

impl<'a> Search<'a> {
    fn new(
        session: &'a Session<'a>,
        kind: &'a str,
        api_version: &'a str,
        sweep: Option<&'a Sweep>,
    ) -> Self {
        Self { session, kind, facts: facts::of(kind), api_version, sweep }
    }

    fn listing(&self) -> Listing {
        self.sweep.and(self.facts.complete_in_lists).unwrap_or(Listing::Collection)
    }

    async fn find(&self, ids: &[&str]) -> Shown {
        let mut shown = Shown::default();
        match self.sweep {
            Some(sweep) if self.facts.holds_whole_children => {
                return self.parents(sweep, ids, ids).await;
            }
            Some(sweep) if self.listing() == Listing::Parent => {
                shown.bodies = self.in_parents(sweep, ids).await;
            }
            _ => {}
        }
        self.list(ids, &mut shown).await;
        shown
    }

    async fn in_parents(&self, sweep: &Sweep, ids: &[&str]) -> HashMap<String, Json> {
        let families = grouped(ids, |id| above(above(id)).to_owned());
        let parents_of = |fewest: usize| -> Vec<&str> {
            families.iter().filter(|it| it.1.len() >= fewest).map(|it| it.0.as_str()).collect()
        };
        let search = Search::new(self.session, above(self.kind), self.api_version, self.sweep);
        let parents = search.parents(sweep, &parents_of(1), &parents_of(FEWEST)).await;
        let lists = parents.bodies.values().filter_map(|parent| {
            member_at(parent, ["properties", id::name(self.kind)])?.as_array()
        });
        lists.flatten().filter_map(|child| Some((id_of(child)?, child.clone()))).collect()
    }

    /// Finds resources that hold others, once for all the types of the sweep.
    async fn parents(&self, sweep: &Sweep, ids: &[&str], worth_a_get: &[&str]) -> Shown {
        let client = Arc::as_ptr(&self.session.client).addr();
        let key = |id: &str| format!("{client} {} {}", self.api_version, id::fold(id));
        let mut shown = Shown::default();
        for id in ids {
            shown.bodies.extend(sweep.known(&key(id)).await.map(|body| (id::fold(id), body)));
        }
        self.list(ids, &mut shown).await;
        for (id, body) in &shown.bodies {
            sweep.once(key(id), async { Some(body.clone()) }).await;
        }
        let get = |id| sweep.once(key(id), async move { self.answer(&self.outgoing(id)?).await });
        let bodies = side_by_side(shown.lacking(worth_a_get).into_iter().map(get).collect()).await;
        shown.bodies.extend(bodies.into_iter().flatten().filter_map(|it| Some((id_of(&it)?, it))));
        shown
    }

    /// Looks in the widest lists that pay, and then in narrower ones for what those did not show.
    async fn list(&self, ids: &[&str], shown: &mut Shown) {
        let levels: &[Level] = match self.listing() {
            Listing::Subscription => &[Level::Subscription, Level::Group, Level::Collection],
            Listing::Collection | Listing::Parent => &[Level::Collection],
        };
        let mut tried = HashSet::new();
        for (at, &level) in levels.iter().enumerate() {
            let mut lists = Vec::new();
            for (path, wanted) in grouped(&shown.lacking(ids), |id| self.path(level, id)) {
                let spared = self.calls_for(&wanted, levels.get(at + 1).copied());
                // Nothing tells how much else a list holds. One that is given up at this length
                // has added no more than half to the calls, and one that ends has halved them.
                let most_pages = spared / 2;
                let pays = spared >= self.fewest(level) && wanted.len() <= most_pages * PAGE;
                if pays && tried.insert(id::fold(&path)) {
                    lists.push(self.pages(path, wanted, most_pages));
                }
            }
            for list in side_by_side(lists).await {
                shown.bodies.extend(list.bodies);
                shown.ended.extend(list.ended);
            }
        }
    }

    fn fewest(&self, level: Level) -> usize {
        let is_dear =
            level == Level::Subscription || self.facts.few_lists_allowed || self.sweep.is_none();
        if is_dear { FEWEST_IF_DEAR } else { FEWEST }
    }

    /// The least that reading `ids` costs by the lists of a level, or with none.
    fn calls_for(&self, ids: &[&str], level: Option<Level>) -> usize {
        let Some(level) = level else { return ids.len() };
        let counts = grouped(ids, |id| self.path(level, id)).into_iter().map(|it| it.1.len());
        counts.map(|count| if count < self.fewest(level) { count } else { 1 }).sum()
    }

    /// The list at a level that holds an ID. One that is above that level has only its own.
    fn path(&self, level: Level, id: &str) -> String {
        let parts = crate::id::parse(id).filter(|_| level != Level::Collection);
        let kind = self.kind;
        match (level, parts.map(|it| (it.subscription, it.group))) {
            (Level::Subscription, Some((Some(subscription), _))) => {
                format!("/subscriptions/{subscription}/providers/{kind}")
            }
            (Level::Group, Some((Some(subscription), Some(group)))) => {
                format!("/subscriptions/{subscription}/resourceGroups/{group}/providers/{kind}")
            }
            _ => above(id).to_owned(),
        }
    }

    /// Follows a list until it has shown all that is wanted, or ends, fails or gets too long.
    async fn pages(&self, path: String, wanted: Vec<&str>, most_pages: usize) -> Shown {
        let wanted: HashSet<_> = wanted.into_iter().map(id::fold).collect();
        let mut shown = Shown::default();
        let Some(mut outgoing) = self.outgoing(&path) else { return shown };
        for _ in 0..most_pages {
            let Some(mut page) = self.answer(&outgoing).await else { break };
            let items = match page.get_mut("value").map(Json::take) {
                Some(Json::Array(items)) => items,
                Some(Json::Null) => Vec::new(),
                _ => break,
            };
            let items = items.into_iter().filter_map(|item| Some((id_of(&item)?, item)));
            shown.bodies.extend(items.filter(|(id, _)| wanted.contains(id)));
            let Some(link) = page["nextLink"].as_str().filter(|link| !link.is_empty()) else {
                shown.ended.insert(id::fold(&path));
                break;
            };
            match self.session.own_url(&outgoing.url, link, self.api_version) {
                Some(next) if shown.bodies.len() < wanted.len() => outgoing.url = next,
                _ => break,
            }
        }
        shown
    }

    fn outgoing(&self, path: &str) -> Option<Outgoing> {
        Request::new(path, self.api_version).outgoing(Method::GET, self.session.endpoint()).ok()
    }

    async fn answer(&self, outgoing: &Outgoing) -> Option<Json> {
        self.session.call(Purpose::Read, outgoing).await.ok()?.json().ok()
    }
}

/// A path or a type without its last segment.
fn above(path: &str) -> &str {
    id::ancestors(path).next().unwrap_or_default()
}

fn id_of(body: &Json) -> Option<String> {
    body["id"].as_str().map(id::fold)
}

/// The IDs that have the same path, in any case, with one spelling of that path.
fn grouped<'a>(ids: &[&'a str], path_of: impl Fn(&str) -> String) -> Vec<(String, Vec<&'a str>)> {
    let mut groups = BTreeMap::new();
    for &id in ids {
        let path = path_of(id);
        groups.entry(id::fold(&path)).or_insert((path, Vec::new())).1.push(id);
    }
    groups.into_values().collect()
}

async fn side_by_side<T>(calls: Vec<impl Future<Output = T>>) -> Vec<T> {
    futures::stream::iter(calls).buffer_unordered(CALLS_AT_ONCE).collect().await
}
