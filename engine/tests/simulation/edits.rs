//! Random stacks, and random edits of them. Each is valid.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::design::{Declared, Design, Holder, IGNORE_SIZE, PROTECT, RETAIN};
use crate::package::Kind;

const OPTIONS: [&str; 5] =
    ["deleteBeforeReplace: true", "replaceOnChanges: [note]", PROTECT, IGNORE_SIZE, RETAIN];

fn parent_kind(kind: Kind) -> Option<Kind> {
    match kind {
        Kind::Group | Kind::Key => None,
        Kind::Item => Some(Kind::Group),
        Kind::Part | Kind::File | Kind::Folder => Some(Kind::Item),
    }
}

impl Design {
    pub(crate) fn random(random: &mut Rng, most: usize) -> Self {
        let mut design = Self { reversed: random.bool(), ..Self::default() };
        (0..random.usize(2..=most)).for_each(|_| design.add(random));
        design
    }

    /// The same, less what held for one run only.
    pub(crate) fn settled(&self) -> Self {
        let mut design = self.clone();
        design.resources.iter_mut().for_each(|it| (it.alias, it.import) = (None, None));
        design
    }

    pub(crate) fn edited(&self, random: &mut Rng) -> Self {
        let mut design = self.settled();
        (0..random.usize(1..=3)).for_each(|_| design.edit(random));
        let keys: BTreeSet<_> = design.resources.iter().map(|it| it.key.clone()).collect();
        let mut aliases = BTreeSet::new();
        for it in &mut design.resources {
            it.alias.take_if(|alias| keys.contains(alias) || !aliases.insert(alias.clone()));
        }
        design
    }

    pub(crate) fn any_key(&self, random: &mut Rng) -> Option<String> {
        random.choice(self.blocks().collect::<Vec<_>>()).map(|it| it.key.clone())
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.serials += 1;
        format!("{prefix}{}", self.serials)
    }

    fn new_key(&mut self, random: &mut Rng) -> String {
        let old = random.bool().then(|| self.old_keys.pop()).flatten();
        old.unwrap_or_else(|| self.fresh("r"))
    }

    /// Where IDs are exact, often a name that passes for another, or for its child.
    fn new_name(&mut self, kind: Kind, random: &mut Rng) -> String {
        let names: Vec<_> = self
            .resources
            .iter()
            .filter(|it| it.kind == kind)
            .filter_map(|it| it.name.clone())
            .collect();
        let twin = random.choice(&names).and_then(|name| match (kind, random.u8(..3)) {
            (Kind::File | Kind::Key, 0) => Some(name.to_uppercase()),
            (Kind::Key, 1) => Some(format!("{name}/x")),
            _ => None,
        });
        twin.filter(|it| !names.contains(it)).unwrap_or_else(|| self.fresh("n"))
    }

    fn earlier(&self, before: usize, random: &mut Rng, kind: Option<Kind>) -> Option<u32> {
        let fitting = self.resources[..before]
            .iter()
            .filter(|it| it.holder == Holder::Itself && kind.is_none_or(|kind| it.kind == kind));
        random.choice(fitting.map(|it| it.serial).collect::<Vec<_>>())
    }

    /// A named declaration with no references and no options, which is not yet in the design.
    pub(crate) fn plain(&mut self, random: &mut Rng) -> Declared {
        let kinds =
            [Kind::Group, Kind::Key, Kind::Item, Kind::Part, Kind::Part, Kind::File, Kind::File];
        let mut kind = random.choice(kinds).unwrap();
        let parent = loop {
            let Some(above) = parent_kind(kind) else { break None };
            match self.earlier(self.resources.len(), random, Some(above)) {
                None => kind = above,
                parent => break parent,
            }
        };
        let (key, name) = (self.new_key(random), Some(self.new_name(kind, random)));
        self.serials += 1;
        Declared {
            serial: self.serials,
            key,
            alias: None,
            import: None,
            kind,
            holder: Holder::Itself,
            name,
            parent,
            literal: random.bool(),
            size: 0,
            note: 0,
            link: None,
            anchor: None,
            stamp: None,
            option: None,
        }
    }

    fn add(&mut self, random: &mut Rng) {
        let mut it = self.plain(random);
        if random.bool() {
            self.rehouse(&mut it, random);
        }
        if it.holder == Holder::Itself {
            let count = self.resources.len();
            let mut sometimes =
                || self.earlier(count, random, None).filter(|_| random.u8(..4) == 0);
            let stamp;
            (it.link, it.anchor, stamp) = (sometimes(), sometimes(), sometimes());
            it.stamp = stamp.map(|stamp| (stamp, if random.bool() { "uid" } else { "note" }));
            it.name.take_if(|_| random.u8(..3) == 0);
            it.option = random.choice(OPTIONS).filter(|_| random.u8(..4) == 0);
        }
        self.resources.push(it);
    }

    /// Moves a part or a file between a list and a declaration of its own, if it can go.
    fn rehouse(&self, it: &mut Declared, random: &mut Rng) {
        let needs = |other: &Declared| [other.link, other.anchor, other.stamp.map(|it| it.0)];
        let is_tied = needs(it).iter().any(Option::is_some)
            || self.resources.iter().any(|other| needs(other).contains(&Some(it.serial)));
        let holders = match it.kind {
            _ if is_tied || it.name.is_none() => return,
            Kind::Part => &[Holder::Itself, Holder::Parent][..],
            Kind::File => &[Holder::Itself, Holder::Folder(0), Holder::Folder(1)],
            _ => return,
        };
        let others: Vec<_> = holders.iter().filter(|holder| **holder != it.holder).collect();
        (it.holder, it.option) = (*random.choice(others).unwrap(), None);
    }

    fn edit(&mut self, random: &mut Rng) {
        if self.resources.is_empty() {
            return self.add(random);
        }
        let at = random.usize(..self.resources.len());
        let mut it = self.resources[at].clone();
        let has_block = it.holder == Holder::Itself;
        let other = random.usize(..self.resources.len());
        match random.u8(..16) {
            0 => return self.add(random),
            1 => return self.remove(it.serial),
            2 | 3 => it.size += 1,
            4 => it.note += 1,
            5 => it.name = Some(self.new_name(it.kind, random)),
            6 => {
                let old = std::mem::replace(&mut it.key, self.new_key(random));
                self.old_keys.push(old.clone());
                it.alias = it.alias.or(Some(old)).filter(|_| random.bool());
            }
            7 if it.parent.is_some() => it.parent = self.earlier(at, random, parent_kind(it.kind)),
            8 if has_block => it.link = self.earlier(at, random, None).filter(|_| random.bool()),
            9 if has_block => it.anchor = self.earlier(at, random, None).filter(|_| random.bool()),
            10 if has_block => it.option = random.choice(OPTIONS).filter(|_| random.bool()),
            11 if other != at => std::mem::swap(&mut self.resources[other].key, &mut it.key),
            12 => {
                let is_rival = |other: &&mut Declared| {
                    other.kind == it.kind && other.name.is_some() && other.serial != it.serial
                };
                if let Some(other) =
                    self.resources.iter_mut().find(is_rival).filter(|_| it.name.is_some())
                {
                    std::mem::swap(&mut other.name, &mut it.name);
                }
            }
            _ => self.rehouse(&mut it, random),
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
            if !is_kept {
                gone.insert(it.serial);
                self.old_keys.push(it.key.clone());
            }
            is_kept
        });
    }
}
