//! `cairn policy pull`: saves a subscription's policies, for plans that have no credentials.

use std::collections::BTreeMap;
use std::path::PathBuf;

use cairn_arm::{Request, Session};
use cairn_engine::provider::{Call, SUBSCRIPTION};
use cairn_engine::state::State;
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::Value as Json;

use crate::context::{Context, DEFAULT_PARALLEL, Reach};
use crate::error::{Error, Result};
use crate::text::counted;

const POLICY_VERSION: &str = "2023-04-01";
const EXEMPTION_VERSION: &str = "2022-07-01-preview";

#[derive(clap::Args)]
#[command(after_help = "Examples:
  cairn -s prod policy pull policy
  cairn -s prod plan --policy policy")]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Save the assignments and exemptions that apply to the subscription, with their definitions
    #[command(after_help = "Examples:
  cairn -s prod policy pull policy")]
    Pull {
        /// The folder; of its files, only those of an earlier pull are replaced
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
}

pub(crate) async fn run(
    Args { command: Command::Pull { folder } }: Args,
    context: &Context,
) -> Result<()> {
    let workspace = context.workspace()?;
    let state = if workspace.stack.program_file.is_some() {
        workspace.read_state().await?.state()
    } else {
        State::default()
    };
    let environment = workspace.environment(&state, Reach::Azure).await?;
    let mut all = ["azure-native", "azure"].iter().filter_map(|it| environment.settings.get(*it));
    let (settings, subscription) =
        all.find_map(|it| Some((it, it[SUBSCRIPTION].as_str()?))).ok_or_else(|| {
            Error::new("there is no subscription to pull from")
                .hint("set ARM_SUBSCRIPTION_ID, or run `az login`")
        })?;
    let session = workspace.cloud.connections.open(Call::to_read(settings))?;

    // With no filter, these list what is inherited and what is on the groups below, too.
    let list = async |collection: &str, version| {
        session
            .list(&Request::new(
                format!(
                    "/subscriptions/{subscription}/providers/Microsoft.Authorization/{collection}"
                ),
                version,
            ))
            .await
    };
    let (assignments, exemptions) = futures::try_join!(
        list("policyAssignments", POLICY_VERSION),
        list("policyExemptions", EXEMPTION_VERSION)
    )?;
    let definitions = definitions(&session, &assignments).await?;

    fs_err::create_dir_all(&folder)?;
    let mut counts = Vec::new();
    for (noun, mut items) in
        [("definition", definitions), ("exemption", exemptions), ("assignment", assignments)]
    {
        items.sort_by_cached_key(|it| it["id"].as_str().map(str::to_lowercase));
        items.iter_mut().for_each(drop_authors);
        let name: String =
            subscription.chars().filter(|it| it.is_ascii_alphanumeric() || *it == '-').collect();
        fs_err::write(
            folder.join(format!("{name}.{noun}s.json")),
            serde_json::to_string_pretty(&items)? + "\n",
        )?;
        counts.insert(0, counted(items.len(), noun));
    }
    context.console.print(format!("Saved {} in {}.", counts.join(", "), folder.display()));
    Ok(())
}

/// The definitions and initiatives of some assignments, and the members of those initiatives.
async fn definitions(session: &Session<'_>, assignments: &[Json]) -> Result<Vec<Json>> {
    let (mut found, mut referring) = (BTreeMap::new(), assignments.to_vec());
    while !referring.is_empty() {
        let ids = referring
            .iter()
            .flat_map(cairn_review::referenced_definitions)
            .map(|id| (id.to_lowercase(), id));
        let ids: BTreeMap<_, _> = ids.filter(|(key, _)| !found.contains_key(key)).collect();
        let read = async |(key, id): (String, &str)| match session
            .get(&Request::new(id, POLICY_VERSION))
            .await?
        {
            Some(definition) => Ok((key, definition)),
            None => Err(Error::new(format!(
                "nothing was saved: the assigned definition {id} cannot be found"
            ))),
        };
        let read: Vec<_> =
            stream::iter(ids).map(read).buffered(DEFAULT_PARALLEL.into()).try_collect().await?;
        referring = read.iter().map(|(_, it)| it.clone()).collect();
        found.extend(read);
    }
    Ok(found.into_values().collect())
}

/// Who last changed an item, and when, decides nothing and does not belong in a repository.
fn drop_authors(item: &mut Json) {
    item.as_object_mut().map(|it| it.remove("systemData"));
    if let Some(Json::Object(metadata)) = item.pointer_mut("/properties/metadata") {
        metadata.retain(|key, _| {
            !["assignedBy", "createdBy", "createdOn", "updatedBy", "updatedOn"]
                .contains(&key.as_str())
        });
    }
}
