//! Where state is kept, and where its key comes from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cairn_arm::Connections;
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

/// A place that is given from `folder`, from the working directory.
pub(super) fn from_folder(folder: &Path, place: &str) -> String {
    if place.contains("://") { place.to_owned() } else { folder.join(place).display().to_string() }
}

/// The same text for every spelling of a place, whether or not a state is there yet.
pub(crate) fn canonical(place: &str) -> String {
    let path = Path::new(".").join(place);
    let real = |above: &Path| Some(above.canonicalize().ok()?.join(path.strip_prefix(above).ok()?));
    match path.ancestors().filter(|_| !is_shared(place)).find_map(real) {
        Some(real) => real.components().collect::<PathBuf>().display().to_string(),
        None => place.to_owned(),
    }
}

/// The store at a path or an `azblob://` URL.
pub(super) fn store_at(
    stack: &Stack,
    place: &str,
    connections: impl FnOnce() -> Arc<Connections>,
) -> Result<Arc<dyn Store>> {
    if is_shared(place) {
        // The stack's own cloud and identity, even when its resources go to the sandbox.
        let configured = ["azure-native", "azure"].map(|name| stack.settings.get(name));
        let settings = configured.into_iter().flatten().rev().flatten();
        let settings = settings.map(|(key, value)| (key.clone(), value.clone())).collect();
        return Ok(Arc::new(BlobStore::new(place, connections(), settings)?));
    }
    if let Some((scheme, _)) = place.split_once("://") {
        return Err(Error::new(format!("state cannot be kept at a `{scheme}://` URL"))
            .hint("give a path, or azblob://CONTAINER/PATH?storage_account=NAME"));
    }
    Ok(Arc::new(FileStore::new(place)))
}

/// What the config key `cairn:state` says, with its references still in it.
pub(super) fn configured_place(stack: &Stack) -> Result<Option<&str>> {
    let configured = stack.settings.get("cairn").and_then(|cairn| cairn.get("state"));
    let unreadable =
        || Error::new("the config key `cairn:state` cannot be read as a path or a URL");
    configured.map(|place| place.as_str().ok_or_else(unreadable)).transpose()
}

/// A place, with the names of the project and the instance filled in.
pub(super) fn expanded(place: &str, project: &str, instance: &str) -> Result<String> {
    let place = place.replace("${pulumi.project}", project).replace("${pulumi.stack}", instance);
    if place.contains("${") {
        let error = Error::new(
            "a place for state, as in `cairn:state`, has a reference that it cannot have",
        );
        return Err(error.hint("only ${pulumi.project} and ${pulumi.stack} are filled in"));
    }
    Ok(place)
}

/// Holds a project's state in its default place, and the key file.
pub(super) fn data_folder(project: &Path, is_sandbox: bool) -> PathBuf {
    let folder = project.join(DATA_FOLDER);
    if is_sandbox { folder.join("sandbox") } else { folder }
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
        data_folder(&self.folder, self.options.sandbox)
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
        let early = (!place.contains("://") && !place.contains("${")).then(|| {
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
    pub(super) fn given_place(&self) -> Option<String> {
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
        self.open_state(Access::Read)?.await
    }

    /// [`Self::read_state`], begun at once.
    pub(crate) fn start_reading(&self) -> Result<impl Future<Output = Result<Ledger>>> {
        self.open_state(Access::Read)
    }

    /// The journal's writer and the lock's keeper stay on the runtime that opens state.
    pub(super) fn open_state(
        &self,
        access: Access,
    ) -> Result<impl Future<Output = Result<Ledger>>> {
        let Context { console, state_connections, .. } = self.context;
        let connections =
            || state_connections.get_or_init(|| Arc::new(console.connections())).clone();
        let (store, keys, console) =
            (store_at(self.stack, &self.place()?, connections)?, self.keys()?, console.clone());
        let open = async move {
            Ledger::open_with_notices(store, keys, access, &|text| console.note(text)).await
        };
        let opened = self.context.in_background(open);
        Ok(async { self.noting_sandbox(opened.await??) })
    }

    /// Whoever has only tried the sandbox and leaves out `--sandbox` finds their resources gone.
    fn noting_sandbox(&self, ledger: Ledger) -> Result<Ledger> {
        let Context { options, console, .. } = self.context;
        let instance = &self.stack.instance;
        if !options.sandbox
            && self.chosen_place()?.is_none()
            && Path::new(&default_place(&data_folder(&self.context.folder, true), instance))
                .exists()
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
        self.store_at(&self.place()?)
    }

    /// The store at another place, reached as this stack would reach it.
    pub(crate) fn store_at(&self, place: &str) -> Result<Arc<dyn Store>> {
        store_at(self.stack, place, || Arc::new(self.context.console.connections()))
    }

    /// Where its state is, from the working directory.
    pub(crate) fn place(&self) -> Result<String> {
        Ok(self.context.place(self.chosen_place()?.as_deref(), &self.stack.instance))
    }

    /// If not, the key file may be that of another state too.
    pub(crate) fn is_state_in_default_place(&self) -> bool {
        matches!(self.chosen_place(), Ok(None))
    }

    /// The state that git shows to have been reverted, for a clone that has no history of its own.
    pub(crate) fn reverted_state(&self, ledger: &Ledger) -> Result<Option<LaterState>> {
        let place = self.place()?;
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
        let instance = &self.stack.instance;
        let (Context { options, console, folder, .. }, stack) = (self.context, self.stack);
        let given = self.context.given_place();
        if given.is_some() || options.sandbox {
            return given.map(|place| expanded(&place, &stack.project, instance)).transpose();
        }
        // A file that cannot be read may be the one that says where state is.
        if !stack.is_read && (stack.program_file.is_some() || options.stack_file.is_some()) {
            return Err(console.rejected(stack, &stack.diagnostics));
        }
        configured_place(stack)?
            .map(|place| Ok(from_folder(folder, &expanded(place, &stack.project, instance)?)))
            .transpose()
    }
}
