//! Sets and removes the keys of a config file.

use super::effect::Effect;
use super::{Document, Fragment, refused, unedited};
use crate::diagnostic::Span;
use crate::error::EngineError;
use crate::load::UNNAMED_PROJECT;
use crate::load::secure::{ciphertext, open_key};
use crate::secrets::PulumiKey;
use crate::stack::short_key;
use crate::yaml::{Entry, Kind, Yaml};

impl Document {
    /// Sets a config key to some text. `project` is the namespace that a key may leave out.
    pub fn set_config(&mut self, project: &str, key: &str, text: &str) -> Result<(), EngineError> {
        self.set(project, key, Fragment::Expression(text.to_owned()))
    }

    /// Like [`Self::set_config`], encrypting the text as Pulumi does.
    pub fn set_secret_config(
        &mut self,
        project: &str,
        key: &str,
        text: &str,
        passphrase: &str,
    ) -> Result<(), EngineError> {
        let failed = || unedited("the value could not be encrypted");
        let old = self.outline(&self.text)?;
        let has_key =
            ["encryptionsalt", "encryptedkey"].iter().any(|word| old.root.get(word).is_some());
        let values = old.root.get("config").and_then(Yaml::entries).unwrap_or_default();
        let cipher = if has_key || values.iter().any(|entry| holds_ciphertext(&entry.value)) {
            open_key(Some(&old.root), passphrase, Span::default()).map_err(refused)?
        } else {
            let (cipher, salt) = PulumiKey::create(passphrase).ok_or_else(failed)?;
            let splice =
                old.top().append(&[("encryptionsalt".into(), Fragment::Expression(salt))], "");
            self.apply(splice, &old, "encryptionsalt", Effect::Sets(&[]))?;
            cipher
        };
        let ciphertext = Fragment::Expression(cipher.encrypt(text).ok_or_else(failed)?);
        self.set(project, key, Fragment::Map(vec![("secure".to_owned(), ciphertext)]))
    }

    /// Removes a config key. Says whether the file had it.
    pub fn remove_config(&mut self, project: &str, key: &str) -> Result<bool, EngineError> {
        let old = self.outline(&self.text)?;
        let Some((owner, entry)) = config_entry(&old.root, project, key) else { return Ok(false) };
        let splice = old.section(owner).remove(entry);
        self.apply(splice, &old, "config", Effect::Removes(&entry.key)).map(|()| true)
    }

    pub(crate) fn set(
        &mut self,
        project: &str,
        key: &str,
        value: Fragment,
    ) -> Result<(), EngineError> {
        let old = self.outline(&self.text)?;
        if let Some((owner, entry)) = config_entry(&old.root, project, key) {
            let splice = old.section(owner).replace(entry, &value);
            return self.apply(
                splice,
                &old,
                "config",
                Effect::Sets(&[(entry.key.to_string(), value)]),
            );
        }
        // Pulumi writes the namespace out, so its files do here too.
        let is_pulumi =
            self.path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("Pulumi."));
        let spelled_out = is_pulumi && !key.contains(':') && project != UNNAMED_PROJECT;
        let key = if spelled_out { format!("{project}:{key}") } else { key.to_owned() };
        self.append("config", &[(key, value)])
    }
}

/// The `config` section, and its entry for `key` in any spelling.
fn config_entry<'a>(root: &'a Yaml, project: &str, key: &str) -> Option<(&'a Entry, &'a Entry)> {
    let (owner, key) = (root.entry("config")?, short_key(key, project));
    Some((
        owner,
        owner.value.entries()?.iter().find(|entry| short_key(&entry.key, project) == key)?,
    ))
}

fn holds_ciphertext(yaml: &Yaml) -> bool {
    ciphertext(yaml).is_some()
        || match &yaml.kind {
            Kind::List(items) => items.iter().any(holds_ciphertext),
            Kind::Map(entries) => entries.iter().any(|entry| holds_ciphertext(&entry.value)),
            _ => false,
        }
}
