//! Finds the values of an instance's file that do not stand directly under `config`, and so would
//! give way to their defaults.

use std::collections::BTreeMap;

use super::declared::Declared;
use crate::diagnostic::{Diagnostic, closest, near_miss};
use crate::load::loader::Loader;
use crate::load::placement::{SECTIONS, fallen_out_of};
use crate::load::secure::ciphertext;
use crate::stack::short_key;
use crate::yaml::{Entry, Yaml};

const KEYS: [&str; 5] =
    ["config", "encryptionsalt", "encryptedkey", "secretsprovider", "environment"];

impl Loader<'_> {
    pub(super) fn check_instance_file(
        &mut self,
        file: &Yaml,
        declared: &BTreeMap<String, Declared>,
    ) {
        let entries = file.entries().unwrap_or_default();
        for (at, entry) in entries.iter().enumerate() {
            let Entry { key, span, value } = entry;
            if let Some(word) = KEYS.iter().find(|word| word.eq_ignore_ascii_case(key)) {
                self.check_once(file, word, entry);
                continue;
            }
            let is_value = |entry: &Entry| {
                entry.key.contains(':')
                    || declared.contains_key(&*entry.key)
                    || ciphertext(&entry.value).is_some()
            };
            let hint = if self.is_spare(entry) || value.entries().is_some_and(<[_]>::is_empty) {
                continue;
            } else if is_value(entry) {
                "indent it under `config:`".to_owned()
            } else if let Some(around) =
                at.checked_sub(1).and_then(|above| fallen_out_of(entry, entries.get(above)?))
            {
                format!("it looks like a member of `{around}`; indent it under that")
            } else if let Some(meant) = closest(key, KEYS) {
                format!("did you mean `{meant}`?")
            } else if value.entries().unwrap_or_default().iter().any(is_value) {
                "an instance's values stand under `config:`".to_owned()
            } else if SECTIONS.contains(&&**key) || near_miss(key, SECTIONS).is_some() {
                "an instance's file holds only `config`; the rest belongs in the stack file"
                    .to_owned()
            } else {
                continue;
            };
            let message = format!("`{key}` would be ignored, because it is not under `config`");
            self.report(Diagnostic::error(*span, message).hint(hint));
        }
        let values = file.get("config").and_then(Yaml::entries).unwrap_or_default();
        for Entry { key: owner, value, .. } in values {
            for Entry { key, span, .. } in value.entries().unwrap_or_default() {
                let short = short_key(key, &self.stack.project);
                let is_key = declared.contains_key(&short) || self.is_setting(&short);
                if key.contains(':') && is_key {
                    let message = format!("`{key}` is a config key, but stands inside `{owner}`");
                    let hint = format!("indent it as far as `{owner}`");
                    self.report(Diagnostic::error(*span, message).hint(hint));
                    self.show_value(*span);
                }
            }
        }
    }
}
