//! Which config keys hold secrets, however their values are given.

use std::collections::{BTreeMap, BTreeSet};

use super::declared::Declared;
use super::given::Given;
use crate::diagnostic::{closest, near_miss};
use crate::load::loader::Loader;
use crate::stack::short_key;

/// More keys than any real project declares secret. It keeps the search for slips linear.
const MOST_COMPARED: usize = 256;

impl Loader<'_> {
    /// Whether a key names a provider's secret setting, such as `clientSecret`, or nearly does.
    pub(super) fn is_credential(&self, key: &str) -> bool {
        let Some((_, name)) = key.split_once(':') else { return false };
        let meant = closest(name, self.settings.values().flatten().map(|(name, _)| name.as_str()));
        let mut properties = self.settings.values().filter_map(|own| own.get(meant?));
        properties.any(|property| property.secret)
    }

    /// Marks the values that are secret, and lets excerpts show those that are known not to be.
    /// A key that is a slip for a secret one, or has it in another namespace, counts as secret.
    pub(super) fn classify_given(
        &mut self,
        given: &mut BTreeMap<String, Given>,
        declared: &BTreeMap<String, Declared>,
    ) {
        let (mut secret, mut plain) = (BTreeSet::new(), BTreeSet::new());
        for (key, declaration) in declared {
            let keys = if declaration.secret { &mut secret } else { &mut plain };
            keys.insert(key.clone());
            keys.extend(declaration.reads.map(|name| short_key(name, &self.stack.project)));
        }
        for (key, value) in given {
            let name = key.rsplit(':').next().unwrap_or(key);
            let resembles_secret = || {
                let compared = secret.iter().take(MOST_COMPARED).map(String::as_str);
                secret.contains(name) || near_miss(name, compared).is_some()
            };
            let is_known = plain.contains(key) || self.is_setting(key);
            if secret.contains(key) || self.is_credential(key) || (!is_known && resembles_secret())
            {
                value.mark_secret(self);
            } else if let Some(span) = value.span.filter(|_| is_known) {
                self.show_value(span);
            }
        }
        self.stack.secret_keys = secret;
        for (package, own) in &self.settings {
            let names = own.iter().filter(|(_, property)| property.secret);
            self.stack.secret_keys.extend(names.map(|(name, _)| format!("{package}:{name}")));
        }
    }
}
