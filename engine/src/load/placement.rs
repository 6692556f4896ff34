//! Finds what is written in the wrong place. A file may carry keys that cairn has no use for, such
//! as metadata and homes for anchors, but a declaration that slipped among them would be deleted.

use std::collections::HashSet;

use super::loader::Loader;
use super::{RESOURCE_OPTIONS, declaration};
use crate::diagnostic::{Diagnostic, Span, closest, near_miss};
use crate::path::Segment;
use crate::stack::Place;
use crate::stack::reserved::is_reserved;
use crate::yaml::{Entry, Kind, Yaml, duplicate};

pub(super) const SECTIONS: [&str; 6] =
    ["resources", "variables", "outputs", "config", "configuration", "components"];
/// The other keys of a project that decide what is run.
const SETTINGS: [&str; 5] = ["cairn", "name", "main", "options", "stackConfigDir"];
/// Pulumi's keys that cairn reads nothing from, or only checks.
const METADATA: [&str; 11] = [
    "author",
    "backend",
    "description",
    "license",
    "namespace",
    "packages",
    "plugins",
    "pulumi",
    "runtime",
    "template",
    "website",
];

impl Loader<'_> {
    /// Checks the top-level keys of a project file or a program.
    pub(super) fn check_top_level(&mut self, file: &Yaml) {
        let has = |word: &str| file.entry(word).is_some();
        let absent: Vec<_> =
            SECTIONS.into_iter().chain(SETTINGS).filter(|word| !has(word)).collect();
        let entries = file.entries().unwrap_or_default();
        for (at, entry) in entries.iter().enumerate() {
            let above = at.checked_sub(1).and_then(|above| entries.get(above));
            let key = entry.key.to_ascii_lowercase();
            let mut words = SECTIONS.iter().chain(&SETTINGS);
            if let Some(word) = words.find(|word| word.eq_ignore_ascii_case(&key)) {
                self.check_once(file, word, entry);
            } else if METADATA.contains(&key.as_str()) {
                self.refuse_inner_declarations(entry);
            } else if let Some(fault) = self.top_level_fault(entry, above, &absent) {
                self.report(fault);
                self.mask_suspects(entry);
            }
        }
    }

    /// A declaration that is indented into free-form data would count as removed.
    pub(super) fn refuse_inner_declarations(&mut self, around: &Entry) {
        let mut open = vec![&around.value];
        while let Some(yaml) = open.pop() {
            for Entry { key, span, value } in yaml.entries().unwrap_or_default() {
                if value.entry("properties").is_some() && self.is_declaration(value) {
                    let message =
                        format!("`{key}` looks like a resource, but stands under `{}`", around.key);
                    self.report(
                        Diagnostic::error(*span, message).hint("put it directly under `resources`"),
                    );
                } else if value.entries().is_some() {
                    open.push(value);
                }
            }
        }
    }

    fn is_declaration(&self, yaml: &Yaml) -> bool {
        let mut keys = yaml.entries().unwrap_or_default().iter();
        self.is_resource(yaml)
            && yaml.get("type").and_then(Yaml::text).is_some_and(|it| !it.contains('$'))
            && keys.all(|field| declaration::FIELDS.contains(&&*field.key))
    }

    /// The words of the language ignore case, so YAML does not see every repeat.
    pub(super) fn check_once(&mut self, file: &Yaml, word: &str, entry: &Entry) {
        if let Some(first) = file.entry(word).filter(|first| first.span != entry.span) {
            self.report(duplicate(word, entry.span, first.span));
        }
    }

    fn top_level_fault(
        &self,
        entry: &Entry,
        above: Option<&Entry>,
        absent: &[&'static str],
    ) -> Option<Diagnostic> {
        let Entry { key, span, value } = entry;
        let is_spare = self.is_spare(entry);
        let absent_sections = absent.iter().copied().filter(|word| SECTIONS.contains(word));
        // A project whose program is here has no use for `main`, so its `mail` is no slip.
        let absent_settings = absent.iter().copied().filter(|word| {
            SETTINGS.contains(word) && (*word != "main" || absent.contains(&"resources"))
        });
        let meant = near_miss(key, SECTIONS.into_iter().chain(absent_settings))
            .or_else(|| closest(key, absent_sections).filter(|_| !is_spare));
        if let Some(meant) = meant {
            let error = Diagnostic::error(*span, format!("unknown section `{key}`"));
            return Some(error.hint(format!("did you mean `{meant}`?")));
        }
        let children = value.entries().unwrap_or_default();
        let is_field = |word: &&str| word.eq_ignore_ascii_case(key);
        // An anchor somewhere inside a resource does not make a template of it.
        let is_stray = |yaml: &Yaml| self.is_resource(yaml) && !self.anchors.contains(&yaml.span);
        let (what, place) = if key.starts_with("x-") || self.anchors.contains(&value.span) {
            return None;
        } else if is_stray(value) {
            ("a resource", "`resources`")
        } else if children.iter().any(|child| is_stray(&child.value)) {
            ("a section of resources", "`resources`")
        } else if is_spare {
            return None;
        } else if ["properties", "get", "defaultProvider", "forEach", "when"].iter().any(is_field)
            || above.is_some_and(|above| self.continues_last_resource(above, key))
        {
            ("part of a resource", "its resource")
        } else if key.contains(':') || is_config_declaration(value) {
            ("config", "`config`")
        } else if has_expression(value) {
            ("part of the program", "the section that it belongs to")
        } else {
            return None;
        };
        let message = format!("`{key}` looks like {what}, but would be ignored here");
        let hint = format!("put it under {place}; to keep it unused, name it `x-{key}`");
        Some(Diagnostic::error(*span, message).hint(hint))
    }

    /// Whether `key` would fit the resource that ends the section `above`, as an option or as a
    /// property of one of the objects that are open on its last line.
    fn continues_last_resource(&self, above: &Entry, key: &str) -> bool {
        let last = above.value.entries().and_then(<[_]>::last);
        let Some(resource) = last.filter(|_| above.key.eq_ignore_ascii_case("resources")) else {
            return false;
        };
        let Some(field) = resource.value.entries().and_then(<[_]>::last) else { return false };
        if field.key.eq_ignore_ascii_case("options") {
            return key != "version" && RESOURCE_OPTIONS.contains(&key);
        }
        let token = resource.value.get("type").and_then(Yaml::text).unwrap_or_default();
        let Ok(found) = self.packages.resource(token, None) else { return false };
        let signature = &found.schema().signature;
        let (mut place, mut open) = (Place::of(&signature.inputs), &field.value);
        loop {
            if open.entry(key).is_none() && place.names().any(|name| name == key) {
                return true;
            }
            let inner = match &open.kind {
                Kind::Map(entries) => {
                    entries.last().map(|it| (Segment::Key(it.key.to_string()), &it.value))
                }
                Kind::List(items) => items.last().map(|item| (Segment::Index(0), item)),
                _ => None,
            };
            let Some((step, inner)) = inner else { return false };
            (place, open) = (place.step(&step, signature), inner);
        }
    }

    /// Whether an entry is unused on purpose: it is named so, or holds an anchor that is in use.
    pub(super) fn is_spare(&self, Entry { key, span, value }: &Entry) -> bool {
        let end = Span { start: value.span.end.max(span.start), end: u32::MAX, ..*span };
        key.starts_with("x-") || self.anchors.range(Span { end: 0, ..*span }..=end).next().is_some()
    }

    fn is_resource(&self, yaml: &Yaml) -> bool {
        let token = yaml.get("type").and_then(Yaml::text).unwrap_or_default();
        (token.contains(':') && self.packages.of(token).is_ok()) || self.is_component(yaml)
    }

    /// A section or a resource that is indented too far becomes a variable or an output.
    pub(super) fn verify_nesting(&mut self, program: &Yaml, named: &[bool]) {
        for section in ["variables", "outputs"] {
            for entry in program.get(section).and_then(Yaml::entries).unwrap_or_default() {
                let Entry { key, span, value } = entry;
                let node = self.names.get(key).filter(|_| section == "variables");
                if node.is_some_and(|node| named[*node]) {
                    continue;
                }
                let mut children = value.entries().unwrap_or_default().iter();
                let (what, hint) = if SECTIONS.contains(&&**key)
                    && (value.is_null() || children.any(|child| self.is_declaration(&child.value)))
                {
                    ("a section", "remove its indentation")
                } else if self.is_declaration(value) && !self.is_spare(entry) {
                    ("a resource", "put it under `resources`")
                } else {
                    continue;
                };
                let message = format!("`{key}` looks like {what}, but stands under `{section}`");
                self.report(Diagnostic::error(*span, message).hint(hint));
            }
        }
    }
}

/// The mapping that `entry` would be the last member of with more indentation, if it has the
/// shape of the member before it. `above` is the entry before it.
pub(super) fn fallen_out_of<'y>(entry: &Entry, above: &'y Entry) -> Option<&'y str> {
    let own = entry.value.entries().filter(|it| !it.is_empty())?;
    let is_alike = |member: &Entry| {
        let keys: HashSet<_> =
            member.value.entries().unwrap_or_default().iter().map(|it| &it.key).collect();
        2 * own.iter().filter(|it| keys.contains(&it.key)).count() > own.len()
    };
    let last = |around: &'y Entry| around.value.entries()?.last();
    let mut open = std::iter::successors(Some(above), |it| last(it));
    open.find(|it| last(it).is_some_and(is_alike)).map(|it| &*it.key)
}

fn is_config_declaration(yaml: &Yaml) -> bool {
    yaml.entry("secret").is_some()
        || (yaml.entry("type").is_some() && yaml.entry("default").is_some())
}

fn has_expression(yaml: &Yaml) -> bool {
    match &yaml.kind {
        Kind::Plain(text) | Kind::Quoted(text) => {
            // Other tools' templates open with `${{` too, but never with a loop or an object's key.
            let is_own = |rest: &str| match rest.strip_prefix('{').map(str::trim_start) {
                Some(inside) => {
                    let after_word = inside.trim_start_matches(char::is_alphanumeric).trim_start();
                    inside.starts_with("for ")
                        || after_word.starts_with(": ")
                        || after_word.starts_with("= ")
                }
                None => true,
            };
            text.split("${").skip(1).any(is_own)
        }
        Kind::List(items) => items.iter().any(has_expression),
        Kind::Map(entries) => {
            entries.iter().any(|entry| is_reserved(&entry.key) || has_expression(&entry.value))
        }
    }
}
