//! A stack as the simulation thinks of it, and its text.

use std::fmt::Write;

use crate::package::Kind;

pub(crate) const IGNORE_SIZE: &str = "ignoreChanges: [size]";
pub(crate) const PROTECT: &str = "protect: true";
pub(crate) const RETAIN: &str = "retainOnDelete: true";

/// Where a part or a file is declared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Holder {
    Itself,
    /// A part, in its item's list.
    Parent,
    /// A file, in one of its item's folders.
    Folder(u8),
}

/// A declaration refers only to earlier ones, by their `serial`.
#[derive(Clone)]
pub(crate) struct Declared {
    pub(crate) serial: u32,
    pub(crate) key: String,
    /// The key that it had, when a rename comes with an alias.
    pub(crate) alias: Option<String>,
    /// The ID that it adopts.
    pub(crate) import: Option<String>,
    pub(crate) kind: Kind,
    pub(crate) holder: Holder,
    pub(crate) name: Option<String>,
    pub(crate) parent: Option<u32>,
    /// Parents are named by their literal names where they have them.
    pub(crate) literal: bool,
    pub(crate) size: u8,
    pub(crate) note: u8,
    pub(crate) link: Option<u32>,
    pub(crate) anchor: Option<u32>,
    /// An output of another resource, in an input that cannot be updated.
    pub(crate) stamp: Option<(u32, &'static str)>,
    pub(crate) option: Option<&'static str>,
}

#[derive(Clone, Default)]
pub(crate) struct Design {
    pub(crate) resources: Vec<Declared>,
    pub(crate) serials: u32,
    /// Keys that were given up, and may be used again.
    pub(crate) old_keys: Vec<String>,
    /// The file lists them backwards.
    pub(crate) reversed: bool,
}

impl Design {
    pub(crate) fn find(&self, serial: u32) -> &Declared {
        self.resources.iter().find(|it| it.serial == serial).unwrap()
    }

    /// Those that have a block of their own.
    pub(crate) fn blocks(&self) -> impl Iterator<Item = &Declared> {
        self.resources.iter().filter(|it| it.holder == Holder::Itself)
    }

    pub(crate) fn without(&self, option: &str) -> Self {
        let mut design = self.clone();
        design.resources.iter_mut().for_each(|it| _ = it.option.take_if(|it| *it == option));
        design
    }

    pub(crate) fn has(&self, option: &str) -> bool {
        self.blocks().any(|it| it.option == Some(option))
    }

    /// The first file of each folder.
    pub(crate) fn folders(&self) -> impl Iterator<Item = &Declared> {
        let files = self.resources.iter().filter(|it| matches!(it.holder, Holder::Folder(_)));
        files.filter(|it| self.held(it.parent, it.holder).next().unwrap().serial == it.serial)
    }

    fn held(&self, parent: Option<u32>, holder: Holder) -> impl Iterator<Item = &Declared> {
        self.resources.iter().filter(move |it| it.parent == parent && it.holder == holder)
    }

    fn list(&self, parent: Option<u32>, holder: Holder) -> String {
        let member = |it: &Declared| {
            format!(
                "{{name: {}, size: s{}, note: t{}}}",
                it.name.as_ref().unwrap(),
                it.size,
                it.note
            )
        };
        self.held(parent, holder).map(member).collect::<Vec<_>>().join(", ")
    }

    pub(crate) fn yaml(&self) -> String {
        let mut blocks: Vec<_> = self.blocks().map(|it| self.block(it)).collect();
        for file in self.folders() {
            let (Some(item), Holder::Folder(slot)) = (file.parent, file.holder) else { continue };
            let (parents, files) = (self.parents(file), self.list(file.parent, file.holder));
            blocks.push(format!(
                "  f{item}x{slot}: {{type: 'sim:index:Folder', properties: {{files: [{files}]{parents}}}}}\n"
            ));
        }
        if self.reversed {
            blocks.reverse();
        }
        format!("resources:\n{}", blocks.concat())
    }

    fn reference(&self, serial: u32, output: &str) -> String {
        format!("${{{}.{output}}}", self.find(serial).key)
    }

    fn parents(&self, it: &Declared) -> String {
        let parents = std::iter::successors(it.parent, |parent| self.find(*parent).parent);
        parents.fold(String::new(), |text, serial| {
            let parent = self.find(serial);
            let name = parent.name.clone().filter(|_| it.literal);
            let input = if parent.kind == Kind::Group { "group" } else { "item" };
            format!("{text}, {input}: '{}'", name.unwrap_or_else(|| self.reference(serial, "name")))
        })
    }

    fn block(&self, it: &Declared) -> String {
        let mut properties = format!("size: s{}, note: t{}{}", it.size, it.note, self.parents(it));
        let parts = self.list(Some(it.serial), Holder::Parent);
        properties.extend((!parts.is_empty()).then(|| format!(", parts: [{parts}]")));
        let mut set =
            |name: &str, value: String| write!(properties, ", {name}: '{value}'").unwrap();
        it.name.iter().for_each(|name| set("name", name.clone()));
        (it.kind == Kind::Group).then(|| set("location", format!("l{}", it.size)));
        it.link.iter().for_each(|link| set("link", self.reference(*link, "id")));
        it.anchor.iter().for_each(|anchor| set("anchor", self.reference(*anchor, "id")));
        it.stamp.iter().for_each(|(stamp, output)| set("stamp", self.reference(*stamp, output)));
        let options = [
            it.option.map(str::to_owned),
            it.alias.as_ref().map(|alias| format!("aliases: [{{name: {alias}}}]")),
            it.import.as_ref().map(|id| format!("import: '{id}'")),
        ];
        let options = options.into_iter().flatten().collect::<Vec<_>>().join(", ");
        let (key, token) = (&it.key, it.kind.token());
        format!(
            "  {key}: {{type: '{token}', properties: {{{properties}}}, options: {{{options}}}}}\n"
        )
    }
}
