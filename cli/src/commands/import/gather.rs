//! From the resources that are named to the import of them. All reads of Azure start here.

use std::time::Duration;

use cairn_engine::events::{Controls, Event, Failure};
use cairn_engine::import::{self, Import, Wanted};
use cairn_engine::provider::{Call, Environment, ProviderError, SUBSCRIPTION, package_name};
use cairn_engine::state::State;
use cairn_engine::value::Value;
use cairn_native::discover::{self, Discovered, Inventory};
use futures::StreamExt;

use super::filter::Filter;
use super::source::Source;
use crate::context::Workspace;
use crate::error::{Error, Result};

const NATIVE: &str = "azure-native";
const READ_TIMEOUT: Duration = Duration::from_secs(600);

/// What is known before the engine reads.
#[derive(Default)]
struct Found {
    wanted: Vec<Wanted>,
    left_out: Vec<(String, String)>,
    failed: Vec<Failure>,
}

impl Source {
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
            Self::Groups(groups, filter) => {
                let mut all = Found::default();
                for group in groups {
                    let Found { wanted, left_out, failed } = finder.group(group, filter).await?;
                    all.wanted.extend(wanted);
                    all.left_out.extend(left_out);
                    all.failed.extend(failed);
                }
                all
            }
            Self::Listed { wanted, left_out } => {
                let lacks_provider = |it: &Wanted| {
                    it.private != Value::Null && environment.packages.of(&it.token).is_err()
                };
                let (lacking, wanted): (Vec<_>, Vec<_>) =
                    wanted.iter().cloned().partition(lacks_provider);
                let reason = |it: Wanted| {
                    (
                        it.id,
                        format!(
                            "list the provider `{}` under `packages` to import it",
                            package_name(&it.token)
                        ),
                    )
                };
                let left_out =
                    left_out.iter().cloned().chain(lacking.into_iter().map(reason)).collect();
                Found { left_out, ..finder.listed(&wanted).await }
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
