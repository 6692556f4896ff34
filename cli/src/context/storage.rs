//! Where state is kept, and where its key comes from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cairn_arm::Connections;
use cairn_blob_store::BlobStore;
use cairn_engine::secrets::KeySource;
use cairn_engine::stack::Stack;
use cairn_engine::state::{Access, FileStore, Ledger, Store};

use super::{Context, Workspace, variable};
use crate::error::{Error, Result};

/// Variables by which CI systems make themselves known.
const CI_VARIABLES: [&str; 5] =
    ["CI", "GITHUB_ACTIONS", "TF_BUILD", "JENKINS_URL", "TEAMCITY_VERSION"];

/// Whether a place for state is in Blob Storage.
pub(crate) fn is_shared(place: &str) -> bool {
    place.starts_with("azblob://")
}

/// The store at a path or an `azblob://` URL.
pub(crate) fn store_at(stack: &Stack, place: &str) -> Result<Arc<dyn Store>> {
    if is_shared(place) {
        // The stack's own cloud and identity, even when its resources go to the sandbox.
        let configured = ["azure-native", "azure"].map(|name| stack.settings.get(name));
        let settings = configured.into_iter().flatten().rev().flatten();
        let settings = settings.map(|(key, value)| (key.clone(), value.clone())).collect();
        return Ok(Arc::new(BlobStore::new(place, Connections::from_environment(), settings)?));
    }
    if let Some((scheme, _)) = place.split_once("://") {
        return Err(Error::new(format!("state cannot be kept at a `{scheme}://` URL"))
            .hint("give a path, or azblob://CONTAINER/PATH?storage_account=NAME"));
    }
    Ok(Arc::new(FileStore::new(place)))
}

impl Context {
    /// Holds state in its default place and the key file; with `--sandbox`, the sandbox's own.
    pub(crate) fn data_folder(&self) -> PathBuf {
        let root = Path::new(".cairn");
        if self.options.sandbox { root.join("sandbox") } else { root.to_owned() }
    }

    /// The key that an instance has already, if it has one.
    pub(crate) fn existing_keys(&self, instance: &str) -> KeySource {
        KeySource {
            passphrase: variable("CAIRN_PASSPHRASE")
                .or_else(|| variable("PULUMI_CONFIG_PASSPHRASE")),
            key_file: Some(self.data_folder().join(format!("{instance}.key"))),
            may_generate: false,
        }
    }
}

impl Workspace<'_> {
    /// Opens state without its lock.
    pub(crate) async fn read_state(&self) -> Result<Ledger> {
        self.open_state(Access::Read).await
    }

    pub(super) async fn open_state(&self, access: Access) -> Result<Ledger> {
        let notice = |text: &str| self.context.console.note(text);
        Ok(Ledger::open_with_notices(self.store()?, self.keys()?, access, &notice).await?)
    }

    /// The store that holds this instance's state.
    pub(crate) fn store(&self) -> Result<Arc<dyn Store>> {
        let default =
            self.context.data_folder().join(format!("{}.state.json", self.stack.instance));
        store_at(self.stack, &self.chosen_place()?.unwrap_or_else(|| default.display().to_string()))
    }

    /// Where the key for the secrets in state comes from.
    pub(crate) fn keys(&self) -> Result<KeySource> {
        let is_set =
            |name| variable(name).is_some_and(|it| it != "0" && !it.eq_ignore_ascii_case("false"));
        let is_private = self.chosen_place()?.is_none() && !CI_VARIABLES.into_iter().any(is_set);
        let may_generate = self.context.options.sandbox || is_private;
        Ok(KeySource { may_generate, ..self.context.existing_keys(&self.stack.instance) })
    }

    /// Where state was moved to, if it was.
    fn chosen_place(&self) -> Result<Option<String>> {
        let options = &self.context.options;
        if options.state_place.is_some() || options.sandbox {
            return Ok(options.state_place.clone());
        }
        if let Some(place) = variable("CAIRN_STATE") {
            return Ok(Some(place));
        }
        // A file that cannot be read may be the one that says where state is.
        if !self.stack.is_read
            && (self.stack.program_file.is_some() || options.stack_file.is_some())
        {
            return Err(self.context.console.rejected(self.stack, &self.stack.diagnostics));
        }
        let configured = self.stack.settings.get("cairn").and_then(|cairn| cairn.get("state"));
        match configured.map(|place| place.as_str()) {
            Some(Some(place)) => Ok(Some(place.to_owned())),
            Some(None) => {
                Err(Error::new("the config key `cairn:state` cannot be read as a path or a URL"))
            }
            None => Ok(None),
        }
    }
}
