//! Where state is kept, and where its key comes from.

use crate::console::Console;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cairn_blob_store::BlobStore;
use cairn_engine::deployment::Source;
use cairn_engine::load::LoadOptions;
use cairn_engine::secrets::KeySource;
use cairn_engine::stack::Stack;
use cairn_engine::state::{Access, FileStore, LaterState, Ledger, Precedence, State, Store};

use super::{Context, Workspace, variable};
use crate::error::{Error, Result};
use crate::sources::reverted_state;

const DATA_FOLDER: &str = ".cairn";

/// Variables by which CI systems make themselves known.
const CI_VARIABLES: [&str; 5] =
    ["CI", "GITHUB_ACTIONS", "TF_BUILD", "JENKINS_URL", "TEAMCITY_VERSION"];

/// Whether a place for state is in Blob Storage.
pub(crate) fn is_shared(place: &str) -> bool {
    place.starts_with("azblob://")
}

/// The store at a path or an `azblob://` URL.
pub(crate) fn store_at(stack: &Stack, place: &str, console: &Console) -> Result<Arc<dyn Store>> {
    if is_shared(place) {
        // The stack's own cloud and identity, even when its resources go to the sandbox.
        let configured = ["azure-native", "azure"].map(|name| stack.settings.get(name));
        let settings = configured.into_iter().flatten().rev().flatten();
        let settings = settings.map(|(key, value)| (key.clone(), value.clone())).collect();
        return Ok(Arc::new(BlobStore::new(place, console.connections(), settings)?));
    }
    if let Some((scheme, _)) = place.split_once("://") {
        return Err(Error::new(format!("state cannot be kept at a `{scheme}://` URL"))
            .hint("give a path, or azblob://CONTAINER/PATH?storage_account=NAME"));
    }
    Ok(Arc::new(FileStore::new(place)))
}

/// The value of `cairn:state`, with the names of the project and the instance filled in.
pub(super) fn expanded(place: &str, project: &str, instance: &str) -> Result<String> {
    let place = place.replace("${pulumi.project}", project).replace("${pulumi.stack}", instance);
    if place.contains("${") {
        let error = Error::new("the config key `cairn:state` has a reference that it cannot have");
        return Err(error.hint("only ${pulumi.project} and ${pulumi.stack} are filled in"));
    }
    Ok(place)
}

fn sandbox_folder() -> PathBuf {
    Path::new(DATA_FOLDER).join("sandbox")
}

/// An instance's state file, unless state was moved.
pub(super) fn default_place(data_folder: &Path, instance: &str) -> String {
    data_folder.join(format!("{instance}.state.json")).display().to_string()
}

/// A key that exists already: the passphrase, or else the one in `key_file`.
pub(super) fn existing_keys(key_file: Option<PathBuf>) -> KeySource {
    let passphrase = super::passphrase::for_state();
    KeySource { passphrase, key_file, may_generate: false }
}

impl Context {
    /// Holds state in its default place and the key file; with `--sandbox`, the sandbox's own.
    pub(crate) fn data_folder(&self) -> PathBuf {
        if self.options.sandbox { sandbox_folder() } else { DATA_FOLDER.into() }
    }

    /// The key that an instance has already, if it has one.
    pub(crate) fn existing_keys(&self, instance: &str) -> KeySource {
        existing_keys(Some(self.data_folder().join(format!("{instance}.key"))))
    }

    /// Loads the stack, and opens its state without the lock.
    pub(crate) async fn workspace_and_state(
        &self,
        options: &LoadOptions,
        source: Source<'_>,
    ) -> Result<(Workspace<'_>, Ledger)> {
        // Only the stack can say whether its config moves state. It seldom does, and reading
        // changes nothing, so a local file is read while the stack loads.
        let (given, instance) = (self.given_place(), &options.instance);
        let (place, keys) =
            (self.place(given.as_deref(), instance), self.keys(given.as_deref(), instance));
        let early = (!place.contains("://")).then(|| {
            self.in_background(Ledger::open(Arc::new(FileStore::new(place)), keys, Access::Read))
        });
        let workspace = self.workspace_from(options, source)?;
        let ledger = match early {
            Some(early) if workspace.chosen_place()? == given => {
                workspace.noting_sandbox(early.await??)?
            }
            _ => workspace.read_state().await?,
        };
        Ok((workspace, ledger))
    }

    /// Where the command line or the environment moves state to.
    fn given_place(&self) -> Option<String> {
        let from_environment = || variable("CAIRN_STATE").filter(|_| !self.options.sandbox);
        self.options.state_place.clone().or_else(from_environment)
    }

    fn place(&self, moved_to: Option<&str>, instance: &str) -> String {
        moved_to.map_or_else(|| default_place(&self.data_folder(), instance), str::to_owned)
    }

    fn keys(&self, moved_to: Option<&str>, instance: &str) -> KeySource {
        let is_set =
            |name| variable(name).is_some_and(|it| it != "0" && !it.eq_ignore_ascii_case("false"));
        let is_private = moved_to.is_none() && !CI_VARIABLES.into_iter().any(is_set);
        KeySource {
            may_generate: self.options.sandbox || is_private,
            ..self.existing_keys(instance)
        }
    }
}

impl Workspace<'_> {
    /// Opens state without its lock.
    pub(crate) async fn read_state(&self) -> Result<Ledger> {
        self.open_state(Access::Read).await
    }

    /// The journal's writer and the lock's keeper stay on the runtime that opens state.
    pub(super) async fn open_state(&self, access: Access) -> Result<Ledger> {
        let (store, keys, console) = (self.store()?, self.keys()?, self.context.console.clone());
        let open = async move {
            Ledger::open_with_notices(store, keys, access, &|text| console.note(text)).await
        };
        self.noting_sandbox(self.context.in_background(open).await??)
    }

    /// Whoever has only tried the sandbox and leaves out `--sandbox` finds their resources gone.
    fn noting_sandbox(&self, ledger: Ledger) -> Result<Ledger> {
        let Context { options, console, .. } = self.context;
        let instance = &self.stack.instance;
        if !options.sandbox
            && self.chosen_place()?.is_none()
            && Path::new(&default_place(&sandbox_folder(), instance)).exists()
            && ledger.state() == State::default()
        {
            console.note(format!(
                "`{instance}` has state only on the sandbox; add --sandbox to use that"
            ));
        }
        Ok(ledger)
    }

    /// The store that holds this instance's state.
    pub(crate) fn store(&self) -> Result<Arc<dyn Store>> {
        store_at(
            self.stack,
            &self.context.place(self.chosen_place()?.as_deref(), &self.stack.instance),
            &self.context.console,
        )
    }

    /// The state that git shows to have been reverted, for a clone that has no history of its own.
    pub(crate) fn reverted_state(&self, ledger: &Ledger) -> Result<Option<LaterState>> {
        let place = self.context.place(self.chosen_place()?.as_deref(), &self.stack.instance);
        let is_worth_asking =
            matches!(ledger.precedence(), Precedence::Unknown) && Path::new(&place).is_file();
        Ok(is_worth_asking.then(|| reverted_state(&place)).flatten())
    }

    /// Where the key for the secrets in state comes from.
    pub(crate) fn keys(&self) -> Result<KeySource> {
        Ok(self.context.keys(self.chosen_place()?.as_deref(), &self.stack.instance))
    }

    /// Where state was moved to, if it was.
    fn chosen_place(&self) -> Result<Option<String>> {
        let options = &self.context.options;
        let given = self.context.given_place();
        if given.is_some() || options.sandbox {
            return Ok(given);
        }
        // A file that cannot be read may be the one that says where state is.
        if !self.stack.is_read
            && (self.stack.program_file.is_some() || options.stack_file.is_some())
        {
            return Err(self.context.console.rejected(self.stack, &self.stack.diagnostics));
        }
        let configured = self.stack.settings.get("cairn").and_then(|cairn| cairn.get("state"));
        match configured.map(|place| place.as_str()) {
            Some(Some(place)) => {
                expanded(place, &self.stack.project, &self.stack.instance).map(Some)
            }
            Some(None) => {
                Err(Error::new("the config key `cairn:state` cannot be read as a path or a URL"))
            }
            None => Ok(None),
        }
    }
}
