//! The `secure:` values of a config file, in Pulumi's passphrase format.

use super::loader::Loader;
use crate::diagnostic::{Diagnostic, Span};
use crate::secrets::PulumiKey;
use crate::value::Value;
use crate::yaml::Yaml;

/// The key is slow to derive, so that waits for the first value that needs it.
pub(crate) struct Keyring<'a> {
    passphrase: Option<&'a str>,
    file: Option<&'a Yaml>,
    key: Option<Option<PulumiKey>>,
}

impl<'a> Keyring<'a> {
    pub(crate) fn new(passphrase: Option<&'a str>, file: Option<&'a Yaml>) -> Self {
        Self { passphrase, file, key: None }
    }
}

impl Loader<'_> {
    pub(crate) fn decrypt(&mut self, ciphertext: &str, span: Span, keyring: &mut Keyring) -> Value {
        let Some(passphrase) = keyring.passphrase else { return Value::Sealed(ciphertext.into()) };
        let key = keyring.key.get_or_insert_with(|| {
            open_key(keyring.file, passphrase, span).map_err(|error| self.report(error)).ok()
        });
        let Some(key) = key else { return Value::UNKNOWN };
        key.decrypt(ciphertext).map(Value::secret).unwrap_or_else(|| {
            let error = Diagnostic::error(span, "this value was not encrypted with the file's key");
            self.report(error.hint("set it again with `cairn config set --secret`"));
            Value::UNKNOWN
        })
    }
}

pub(crate) fn ciphertext(yaml: &Yaml) -> Option<&str> {
    match yaml.entries()? {
        [only] if &*only.key == "secure" => only.value.text(),
        _ => None,
    }
}

/// Whether unquoted text is a `secure:` entry that has lost the space after its colon.
pub(crate) fn is_run_together(text: &str) -> bool {
    let value = text.strip_prefix("secure").and_then(|rest| rest.strip_prefix([':', '：']));
    value.is_some_and(|value| value.trim_start().starts_with("v1:"))
}

/// The key of a config file's `secure:` values. `span` is one of them.
pub(crate) fn open_key(
    file: Option<&Yaml>,
    passphrase: &str,
    span: Span,
) -> Result<PulumiKey, Diagnostic> {
    let Some(salt) = file.and_then(|file| file.get("encryptionsalt")?.text()) else {
        let message = "the file has no `encryptionsalt`, which its secrets need";
        let hint = "restore that line; if Pulumi Cloud or a key service encrypted them, which is \
                    not supported, run `pulumi stack change-secrets-provider passphrase`";
        return Err(Diagnostic::error(span, message).hint(hint));
    };
    PulumiKey::open(passphrase, salt).ok_or_else(|| {
        Diagnostic::error(span, "the passphrase does not open the secrets in this file")
            .hint("check CAIRN_PASSPHRASE or PULUMI_CONFIG_PASSPHRASE")
    })
}
