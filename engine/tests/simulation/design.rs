//! Random stacks, random edits of them, and what the cloud must hold for each.

use std::collections::BTreeSet;
use std::fmt::Write;

use cairn_engine::id;
use cairn_engine::state::{State, Status};
use cairn_engine::value::Value;
use fastrand::Rng;

use crate::cloud::Things;

/// A declaration refers only to earlier ones, by their `serial`.
#[derive(Clone)]
struct Declared {
    serial: u32,
    key: String,
    /// The key that it had, when a rename comes with an alias.
    alias: Option<String>,
    depth: usize,
    name: Option<String>,
    parent: Option<u32>,
    /// Parents are named by their literal names where they have them.
    literal: bool,
    size: u8,
    note: u8,
    link: Option<u32>,
    anchor: Option<u32>,
    /// An output of another resource, in an input that cannot be updated.
    stamp: Option<(u32, &'static str)>,
    option: Option<&'static str>,
}

const OPTIONS: [&str; 4] =
    ["deleteBeforeReplace: true", "replaceOnChanges: [note]", "protect: true", IGNORE_SIZE];
const IGNORE_SIZE: &str = "ignoreChanges: [size]";

#[derive(Clone, Default)]
pub(crate) struct Design {
    resources: Vec<Declared>,
    serials: u32,
    /// The file lists them backwards.
    reversed: bool,
}

impl Design {
    pub(crate) fn random(random: &mut Rng, most: usize) -> Self {
        let mut design = Self { reversed: random.bool(), ..Self::default() };
        (0..random.usize(2..=most)).for_each(|_| design.add(random));
        design
    }

    pub(crate) fn edited(&self, random: &mut Rng) -> Self {
        let mut design = self.clone();
        design.resources.iter_mut().for_each(|it| it.alias = None);
        (0..random.usize(1..=3)).for_each(|_| design.edit(random));
        design
    }

    pub(crate) fn unprotected(&self) -> Self {
        let mut design = self.clone();
        design
            .resources
            .iter_mut()
            .for_each(|it| it.option = it.option.filter(|it| !it.starts_with("protect")));
        design
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.serials += 1;
        format!("{prefix}{}", self.serials)
    }

    fn earlier(&self, before: usize, random: &mut Rng, depth: Option<usize>) -> Option<u32> {
        let fitting = self.resources[..before]
            .iter()
            .filter(|it| depth.is_none_or(|depth| it.depth == depth));
        random.choice(fitting.map(|it| it.serial).collect::<Vec<_>>())
    }

    fn add(&mut self, random: &mut Rng) {
        let count = self.resources.len();
        let parent = self
            .earlier(count, random, None)
            .filter(|it| self.find(*it).depth < 2 && random.u8(..5) > 0);
        let key = self.fresh("r");
        let name = (random.u8(..3) > 0).then(|| self.fresh("n"));
        let mut sometimes = || self.earlier(count, random, None).filter(|_| random.u8(..4) == 0);
        let (link, anchor, stamp) = (sometimes(), sometimes(), sometimes());
        self.resources.push(Declared {
            serial: self.serials,
            key,
            alias: None,
            depth: parent.map_or(0, |parent| self.find(parent).depth + 1),
            name,
            parent,
            literal: random.bool(),
            size: 0,
            note: 0,
            link,
            anchor,
            stamp: stamp.map(|stamp| (stamp, if random.bool() { "uid" } else { "note" })),
            option: random.choice(OPTIONS).filter(|_| random.u8(..4) == 0),
        });
    }

    fn edit(&mut self, random: &mut Rng) {
        if self.resources.is_empty() {
            return self.add(random);
        }
        let at = random.usize(..self.resources.len());
        let mut it = self.resources[at].clone();
        match random.u8(..12) {
            0 => return self.add(random),
            1 => return self.remove(it.serial),
            2 | 3 => it.size += 1,
            4 => it.note += 1,
            5 => it.name = Some(self.fresh("n")),
            6 => {
                let old = std::mem::replace(&mut it.key, self.fresh("r"));
                it.alias = it.alias.or(Some(old)).filter(|_| random.bool());
            }
            7 if it.depth > 0 => it.parent = self.earlier(at, random, Some(it.depth - 1)),
            8 => it.link = self.earlier(at, random, None).filter(|_| random.bool()),
            9 => it.anchor = self.earlier(at, random, None).filter(|_| random.bool()),
            10 => it.option = random.choice(OPTIONS).filter(|_| random.bool()),
            _ => {
                let mut others = self
                    .resources
                    .iter_mut()
                    .filter(|other| other.depth == it.depth && other.name.is_some());
                if let Some(other) =
                    others.next().filter(|other| other.serial != it.serial && it.name.is_some())
                {
                    std::mem::swap(&mut other.name, &mut it.name);
                }
            }
        }
        self.resources[at] = it;
    }

    fn remove(&mut self, serial: u32) {
        let mut gone = BTreeSet::from([serial]);
        self.resources.retain_mut(|it| {
            let stays = |need: &u32| !gone.contains(need);
            (it.link, it.anchor) = (it.link.filter(stays), it.anchor.filter(stays));
            it.stamp = it.stamp.filter(|(need, _)| stays(need));
            let is_kept = stays(&it.serial) && it.parent.as_ref().is_none_or(stays);
            gone.extend((!is_kept).then_some(it.serial));
            is_kept
        });
    }

    fn find(&self, serial: u32) -> &Declared {
        self.resources.iter().find(|it| it.serial == serial).unwrap()
    }

    pub(crate) fn any_key(&self, random: &mut Rng) -> Option<String> {
        random.choice(&self.resources).map(|it| it.key.clone())
    }

    pub(crate) fn yaml(&self) -> String {
        let mut blocks: Vec<_> = self.resources.iter().map(|it| self.block(it)).collect();
        if self.reversed {
            blocks.reverse();
        }
        format!("resources:\n{}", blocks.concat())
    }

    fn block(&self, it: &Declared) -> String {
        let mut properties = format!("size: s{}, note: t{}", it.size, it.note);
        let mut set =
            |name: &str, value: String| write!(properties, ", {name}: '{value}'").unwrap();
        let reference =
            |serial: u32, output: &str| format!("${{{}.{output}}}", self.find(serial).key);
        for parent in std::iter::successors(it.parent, |parent| self.find(*parent).parent) {
            let literal = self.find(parent).name.clone().filter(|_| it.literal);
            set(
                ["group", "item"][self.find(parent).depth],
                literal.unwrap_or_else(|| reference(parent, "name")),
            );
        }
        it.name.iter().for_each(|name| set("name", name.clone()));
        (it.depth == 0).then(|| set("location", format!("l{}", it.size)));
        it.link.iter().for_each(|link| set("link", reference(*link, "id")));
        it.anchor.iter().for_each(|anchor| set("anchor", reference(*anchor, "id")));
        it.stamp.iter().for_each(|(stamp, output)| set("stamp", reference(*stamp, output)));
        let alias = it.alias.as_ref().map(|alias| format!("aliases: [{{name: {alias}}}]"));
        let options: Vec<_> = it.option.map(str::to_owned).into_iter().chain(alias).collect();
        let (key, kind, options) =
            (&it.key, ["Group", "Item", "Part"][it.depth], options.join(", "));
        format!(
            "  {key}: {{type: 'sim:index:{kind}', properties: {{{properties}}}, options: {{{options}}}}}\n"
        )
    }

    /// Holds state and the cloud against the design and against each other.
    pub(crate) fn verify(&self, state: &State, things: &Things) -> Result<(), String> {
        let recorded: Vec<_> = state.records.values().map(|record| id::fold(&record.id)).collect();
        if recorded.len() != self.resources.len()
            || !things.keys().eq(recorded.iter().collect::<BTreeSet<_>>())
        {
            return Err(format!("state has {recorded:#?}, but the cloud has {:#?}", things.keys()));
        }
        let record_of = |serial: u32| {
            state.records.values().find(|it| it.key == self.find(serial).key).unwrap()
        };
        for it in &self.resources {
            let record = record_of(it.serial);
            let thing = &things[&id::fold(&record.id)];
            let id_of = |serial: u32| record_of(serial).id.clone();
            let stamp = it.stamp.map(|(serial, output)| match output {
                "uid" => things[&id::fold(&id_of(serial))].uid.clone(),
                _ => format!("t{}", self.find(serial).note),
            });
            let live =
                |name: &str| thing.inputs.get(name).and_then(Value::as_str).map(str::to_owned);
            let checks = [
                ("status", record.status == Status::Ready && !record.retired),
                ("uid", record.outputs["uid"].as_str() == Some(&thing.uid)),
                (
                    "size",
                    it.option == Some(IGNORE_SIZE) || live("size") == Some(format!("s{}", it.size)),
                ),
                ("note", live("note") == Some(format!("t{}", it.note))),
                ("name", it.name.is_none() || live("name") == it.name),
                ("link", live("link") == it.link.map(id_of)),
                ("anchor", live("anchor") == it.anchor.map(id_of)),
                ("stamp", live("stamp") == stamp),
                (
                    "parent",
                    it.parent.is_none_or(|parent| {
                        id::ancestors(&record.id).nth(1) == Some(&id_of(parent))
                    }),
                ),
            ];
            if let Some((name, _)) = checks.iter().find(|(_, holds)| !holds) {
                return Err(format!("the {name} of {} is wrong: {thing:?} {record:?}", it.key));
            }
        }
        Ok(())
    }
}
