//! From the command line to the resources that it names.

use std::path::Path;
use std::time::Duration;

use cairn_engine::execute::{Controls, Event, Failure};
use cairn_engine::files::{self, Disk, Files};
use cairn_engine::import::{self, ExportError, Import, PulumiExport, Wanted};
use cairn_engine::provider::{Call, Environment, ProviderError, SUBSCRIPTION, package_name};
use cairn_engine::state::State;
use cairn_native::discover::{self, Discovered, Inventory};
use futures::StreamExt;

use super::filter::Filter;
use super::{Args, bulk, terraform};
use crate::context::{Context, Workspace};
use crate::error::{Error, Result};

const NATIVE: &str = "azure-native";
const READ_TIMEOUT: Duration = Duration::from_secs(600);

pub(super) enum Source {
    /// One with no token gets the azure-native one.
    Listed {
        wanted: Vec<Wanted>,
        left_out: Vec<(String, String)>,
    },
    /// By its name or its ID.
    Group(String, Filter),
    Pulumi(PulumiExport),
}

/// What is known before the engine reads.
#[derive(Default)]
struct Found {
    wanted: Vec<Wanted>,
    left_out: Vec<(String, String)>,
    failed: Vec<Failure>,
}

impl Source {
    pub(super) fn of(args: &Args, context: &Context) -> Result<Self> {
        let listed = |wanted| Self::Listed { wanted, left_out: Vec::new() };
        if let Some(group) = &args.resource_group {
            Ok(Self::Group(group_of(group)?, args.filter.compile()?))
        } else if let Some(path) = &args.file {
            parse_file(path, bulk::parse).map(listed)
        } else if let Some(path) = &args.from_terraform {
            parse_file(path, terraform::parse)
        } else if let Some(path) = &args.from_pulumi {
            let passphrase = context.load_options()?.passphrase;
            let parse = |text: &str| Ok(PulumiExport::parse(text, passphrase.as_deref())?);
            parse_file(path, parse).map(Self::Pulumi)
        } else {
            Ok(listed(vec![one_resource(&args.resource)?]))
        }
    }

    pub(super) fn is_offline(&self) -> bool {
        matches!(self, Self::Pulumi(_))
    }

    /// The subscription of the first ID that has one.
    pub(super) fn subscription(&self) -> Option<&str> {
        match self {
            Self::Listed { wanted, .. } => {
                wanted.iter().find_map(|it| cairn_arm::id::parse(&it.id)?.subscription)
            }
            Self::Group(group, _) => cairn_arm::id::parse(group)?.subscription,
            Self::Pulumi(export) => export.subscription(),
        }
    }

    pub(super) async fn gather(
        &self,
        workspace: &Workspace<'_>,
        state: &State,
        environment: &Environment,
        controls: &Controls<'_>,
    ) -> Result<Import> {
        let settings = environment.settings.get(NATIVE).cloned().unwrap_or_default();
        let call = Call { settings: &settings, timeout: READ_TIMEOUT, progress: &() };
        let finder = Finder { workspace, call, controls };
        let found = match self {
            Self::Pulumi(export) => return Ok(export.import(workspace.stack, state, environment)),
            Self::Group(group, filter) => finder.group(group, filter).await?,
            Self::Listed { wanted, left_out } => {
                Found { left_out: left_out.clone(), ..finder.listed(wanted).await }
            }
        };
        let mut import =
            import::read(&found.wanted, workspace.stack, state, environment, controls).await;
        import.left_out.extend(found.left_out);
        import.failed.extend(found.failed);
        Ok(import)
    }
}

struct Finder<'a> {
    workspace: &'a Workspace<'a>,
    call: Call<'a>,
    controls: &'a Controls<'a>,
}

impl Finder<'_> {
    async fn listed(&self, wanted: &[Wanted]) -> Found {
        let complete = async |wanted: &Wanted| {
            let is_native = package_name(&wanted.token) == NATIVE && wanted.provider.is_none();
            let is_mixed =
                wanted.id.contains(char::is_uppercase) && wanted.id.contains(char::is_lowercase);
            if !wanted.token.is_empty() && (is_mixed || !is_native) {
                return Ok(wanted.clone());
            }
            match (self.discover(&wanted.id).await, wanted.token.is_empty()) {
                (Ok(Discovered { id, token, .. }), true) => {
                    Ok(Wanted { id, token: token.to_owned(), ..wanted.clone() })
                }
                (Ok(Discovered { id, .. }), false) => Ok(Wanted { id, ..wanted.clone() }),
                (Err(error), true) => Err(failure(wanted.id.clone(), error)),
                // Only the ID's spelling was asked for. The read that counts is still to come.
                (Err(_), false) => Ok(wanted.clone()),
            }
        };
        let mut outcomes =
            futures::stream::iter(wanted).map(complete).buffered(self.controls.parallel);
        let mut found = Found::default();
        while let Some(outcome) = outcomes.next().await {
            match outcome {
                Ok(wanted) => found.wanted.push(wanted),
                Err(failure) => found.failed.push(failure),
            }
            self.progress(found.wanted.len() + found.failed.len(), wanted.len());
        }
        found
    }

    async fn discover(&self, id: &str) -> Result<Discovered, ProviderError> {
        discover::discover(&self.workspace.cloud.connections.open(self.call)?, id).await
    }

    async fn group(&self, group: &str, filter: &Filter) -> Result<Found> {
        let id = match self.call.settings.get(SUBSCRIPTION).and_then(|it| it.as_str()) {
            _ if group.starts_with('/') => group.to_owned(),
            Some(subscription) => format!("/subscriptions/{subscription}/resourceGroups/{group}"),
            None => {
                return Err(Error::new("no subscription is set").hint(
                    "set ARM_SUBSCRIPTION_ID, run `az login`, or give the group's whole ID",
                ));
            }
        };
        let connections = &self.workspace.cloud.connections;
        let (is_excluded, progress) =
            (|found: &Discovered| filter.excludes(found), |done, total| self.progress(done, total));
        let Inventory { found, left_out, failed } =
            discover::walk_group(connections, self.call, &id, &is_excluded, &progress).await?;
        let mut all = found.iter().chain(left_out.iter().map(|(found, _)| found));
        let is_included = filter.inclusion(&mut all, &id);
        let wanted = found.into_iter().filter(|found| is_included(&found.id));
        let want = |Discovered { id, token, .. }| Wanted {
            id,
            token: token.to_owned(),
            ..Wanted::default()
        };
        let left_out = left_out.into_iter().map(|(found, reason)| (found.id, reason));
        let failed = failed.into_iter().filter(|(path, _)| is_included(path));
        Ok(Found {
            wanted: wanted.map(want).collect(),
            left_out: left_out.filter(|(id, _)| is_included(id)).collect(),
            failed: failed.map(|(path, error)| failure(path, error)).collect(),
        })
    }

    fn progress(&self, done: usize, total: usize) {
        (self.controls.observer)(Event::Read { done, total });
    }
}

fn failure(key: String, ProviderError { message, hint, .. }: ProviderError) -> Failure {
    Failure { key, message, hint }
}

fn one_resource(words: &[String]) -> Result<Wanted> {
    match words {
        [id] => Ok(Wanted { id: parse_id(id)?, ..Wanted::default() }),
        [token, name, id] if !token.is_empty() && !name.is_empty() => Ok(Wanted {
            id: parse_typed_id(id)?,
            token: token.clone(),
            key: Some(name.clone()),
            is_chosen: true,
            ..Wanted::default()
        }),
        _ => Err(Error::new("import takes an ID alone, or a type, a name and an ID")
            .hint("to import several resources at once, list them in a file for --file")),
    }
}

/// A few types have IDs of a form of their own, which only they can judge.
pub(super) fn parse_typed_id(text: &str) -> Result<String> {
    let as_it_is = || text.trim_end_matches('/').to_owned();
    parse_id(text)
        .or_else(|error| cairn_engine::id::looks_like_id(text).then(as_it_is).ok_or(error))
}

fn parse_id(text: &str) -> Result<String> {
    discover::resource_id(text).ok_or_else(|| {
        Error::new(format!("`{text}` is not the ID of a resource")).hint(
            "give /subscriptions/ID/resourceGroups/GROUP/providers/NAMESPACE/TYPE/NAME, or the \
             resource's URL in the portal",
        )
    })
}

/// A group's name as it is, or its ID.
fn group_of(text: &str) -> Result<String> {
    let is_group = |id: &String| cairn_arm::id::parse(id).is_some_and(|it| it.group.is_some());
    let id = discover::resource_id(text).filter(|id| is_group(id) && id.matches('/').count() == 4);
    let name = cairn_arm::id::check_name(text).ok().map(|()| text.to_owned());
    id.or(name).ok_or_else(|| Error::new(format!("`{text}` is not the name or the ID of a group")))
}

fn parse_file<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    let text = files::decode(&Disk.read(path)?);
    let text =
        text.ok_or_else(|| Error::new("it is neither UTF-8 nor UTF-16 with a byte-order mark"));
    text.and_then(|text| parse(&text)).map_err(|error| match error {
        Error::Failed { message, hint } => Error::Failed {
            message: format!("cannot import from {}: {message}", path.display()),
            hint,
        },
        reported => reported,
    })
}

impl From<ExportError> for Error {
    fn from(error: ExportError) -> Self {
        Self::new(error.to_string()).hint(match error {
            ExportError::Unfinished => "run `pulumi refresh`, and then export the stack again",
            _ => "make it with `pulumi stack export --show-secrets --file export.json`",
        })
    }
}
