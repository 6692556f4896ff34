//! The stacks that `--all` works on, with the references between them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cairn_engine::deployment::Order;
use cairn_engine::load::LoadOptions;
use cairn_engine::state::State;

use super::other_stacks::{Peers, Whereabouts};
use super::storage::{
    canonical, configured_place, data_folder, default_place, expanded, from_folder,
};
use super::{Context, Member, Reach, Revisions, Workspace, projects};
use crate::error::{Error, Result};

/// The projects that have the instance, each after those that it refers to.
pub(crate) struct Estate {
    pub(crate) members: Vec<Member>,
    pub(crate) order: Order,
    /// It is compared with a base revision, and not with state.
    pub(crate) is_compared: bool,
    /// The projects of that revision which are gone, or no longer have the instance, by folder.
    pub(crate) gone: Vec<(String, Workspace<'static>)>,
    index: Index,
}

/// The members' numbers, by all that a reference may find one by.
#[derive(Default)]
struct Index {
    /// By the canonical forms of its folder and of its state's places.
    by_path: HashMap<String, usize>,
    by_project: HashMap<String, Vec<usize>>,
}

impl Estate {
    /// Finds and loads the projects. With `revisions`, nothing is contacted.
    pub(crate) async fn open(
        context: &Context,
        options: &dyn Fn(&Context) -> Result<LoadOptions>,
        revisions: Option<&Revisions>,
    ) -> Result<Self> {
        if context.options.stack_file.is_some() {
            return Err(Error::new("--all cannot be used with -f")
                .hint("it finds each project by its usual file name"));
        }
        let folders = projects::folders()?;
        context.connect(&folders.iter().map(PathBuf::as_path).collect::<Vec<_>>())?;
        let load =
            |folder: &PathBuf| Member::load(context, folder, options, revisions.map(|it| &it.head));
        let mut members = folders.iter().map(load).collect::<Result<Vec<_>>>()?;
        drop_what_is_no_project(&mut members);
        let workspaces: Vec<_> = members.iter().map(|it| it.workspace.clone()).collect();
        let known = projects::have_instance(&workspaces, revisions.is_none()).await?;
        let mut has_instance: Vec<_> = known.iter().map(|it| *it == Some(true)).collect();
        if let Some(revisions) = revisions {
            let is_configured = workspaces.iter().any(|it| it.stack.has_config_file);
            let folders =
                revisions.former_folders(context, &workspaces.iter().collect::<Vec<_>>())?;
            for (at, (member, folder)) in members.iter_mut().zip(folders).enumerate() {
                member.former_folder = folder;
                if known[at].is_none() {
                    if !is_configured {
                        member.workspace.refuse_misspelt_instance(&State::default())?;
                    }
                    has_instance[at] = revisions.may_have_instance(context, member)?;
                }
            }
        }
        let (members, others): (Vec<_>, Vec<_>) =
            members.into_iter().zip(has_instance).partition(|(_, has)| *has);
        let [members, others] = [members, others]
            .map(|all| all.into_iter().map(|(member, _)| member).collect::<Vec<_>>());
        let gone = revisions
            .map(|it| it.gone(context, &members, &others))
            .transpose()?
            .unwrap_or_default();
        if gone.is_empty() || !members.is_empty() {
            report_left_out(context, &members, &others)?;
        }
        if !members.iter().any(|it| it.workspace.stack.has_config_file) {
            // The instance may be a slip for one that only the projects left out have.
            let is_new = |it: &Member| {
                it.workspace
                    .place()
                    .is_ok_and(|place| !super::is_shared(&place) && !Path::new(&place).exists())
            };
            let mut others = others.iter().filter(|_| members.iter().all(is_new));
            others.try_for_each(|it| {
                it.workspace.context.refuse_misspelt_instance(it.workspace.stack)
            })?;
        }
        refuse_unused_overrides(context, &members)?;
        members.iter().try_for_each(|it| context.share_sandbox_with(it.workspace.context))?;
        let gone = gone.into_iter().map(|it| (projects::label(&it.context.folder), it)).collect();
        Ok(Self { is_compared: revisions.is_some(), gone, ..Self::in_order(members).await? })
    }

    async fn in_order(members: Vec<Member>) -> Result<Self> {
        let index = Index::of(&members)?;
        let readable = members.iter().map(|it| &it.workspace).filter(|it| it.stack.is_read);
        let places = readable.map(|it| Ok((it.place()?, it.stack))).collect::<Result<_>>()?;
        let (peers, mut needs) = (Arc::new(Peers::new(places)), Vec::new());
        for member in &members {
            member.workspace.cloud.other_stacks.join(&peers);
            let links = index.links(&member.workspace).await?;
            needs.push(links.values().copied().collect());
            member.workspace.cloud.other_stacks.link(
                links.into_iter().map(|(name, at)| (name, members[at].outputs.clone())).collect(),
            );
        }
        let order = Order::new(&needs).map_err(|cycle| {
            let names: Vec<_> =
                cycle.iter().chain(cycle.first()).map(|at| members[*at].name.as_str()).collect();
            Error::new(format!(
                "the stacks refer to each other in a circle: {}",
                names.join(" -> ")
            ))
            .hint(
                "move what both need into a project of its own, or remove one of these references",
            )
        })?;
        Ok(Self { members, order, is_compared: false, gone: Vec::new(), index })
    }

    /// The members that another version of a member refers to, by name, as far as they are
    /// planned before it.
    pub(crate) async fn links_of(
        &self,
        at: usize,
        version: &Workspace<'_>,
    ) -> Result<HashMap<String, usize>> {
        let mut links = self.index.links(version).await?;
        let before: BTreeSet<_> = self.order.before(at).into_iter().collect();
        links.retain(|_, other| before.contains(other));
        Ok(links)
    }
}

/// Drops the projects in other languages, and the folders that another's `main` names.
fn drop_what_is_no_project(members: &mut Vec<Member>) {
    let programs: HashSet<_> =
        members.iter().filter_map(|it| projects::program_folder(&it.workspace)).collect();
    members.retain(|Member { workspace: Workspace { context, stack, .. }, .. }| {
        if stack.is_foreign {
            context.console.note("left out, since it is not a YAML program");
        }
        !stack.is_foreign
            && (programs.is_empty()
                || stack.has_config_file
                || !programs.contains(&canonical(&context.folder.to_string_lossy())))
    });
}

fn report_left_out(context: &Context, members: &[Member], others: &[Member]) -> Result<()> {
    let Some(other) = others.first() else {
        let error =
            || Error::new("there is no Pulumi.yaml or cairn.yaml here or in a folder below");
        return members.first().map(drop).ok_or_else(error);
    };
    let instance = &other.workspace.stack.instance;
    if members.is_empty() {
        let known: Vec<_> = others
            .iter()
            .flat_map(|it| it.workspace.context.configured_instances(it.workspace.stack))
            .collect();
        return Err(Error::new(format!("no project here has the instance `{instance}`"))
            .hint(format!(
                "to start it, create `Pulumi.{instance}.yaml` in each project that is to have it"
            ))
            .or_meant(instance, known.iter().map(String::as_str)));
    }
    let names: Vec<_> = others.iter().map(|it| it.name.as_str()).collect();
    context.console.note(format!(
        "left out, with neither config nor state for `{instance}`: {}",
        names.join(", ")
    ));
    Ok(())
}

fn refuse_unused_overrides(context: &Context, members: &[Member]) -> Result<()> {
    let is_used = |key: &String| {
        members.iter().flat_map(|it| &it.options.overrides).any(|(used, _)| used == key)
    };
    match context.load_options()?.overrides.iter().find(|(key, _)| !is_used(key)) {
        Some((key, _)) => Err(Error::new(format!("-c sets `{key}`, which no project uses"))),
        None => Ok(()),
    }
}

impl Index {
    fn of(members: &[Member]) -> Result<Self> {
        let mut index = Self::default();
        for (at, Member { workspace: workspace @ Workspace { context, stack, .. }, name, .. }) in
            members.iter().enumerate()
        {
            index.by_project.entry(stack.project.clone()).or_default().push(at);
            index.by_path.insert(canonical(&context.folder.to_string_lossy()), at);
            if !stack.is_read {
                continue;
            }
            if let Some(other) = index.by_path.insert(canonical(&workspace.place()?), at) {
                return Err(Error::new(format!(
                    "`{}` and `{name}` keep their state in the same place",
                    members[other].name
                ))
                .hint("give each a place of its own, as with ${pulumi.project} in it"));
            }
            // On the sandbox, a reference still names the place of the real state.
            if context.options.sandbox {
                let real = match configured_place(stack)? {
                    Some(place) => from_folder(
                        &context.folder,
                        &expanded(place, &stack.project, &stack.instance)?,
                    ),
                    None => default_place(&data_folder(&context.folder, false), &stack.instance),
                };
                index.by_path.entry(canonical(&real)).or_insert(at);
            }
        }
        Ok(index)
    }

    /// The members that a stack refers to, by the names that it gives them.
    async fn links(&self, workspace: &Workspace<'_>) -> Result<HashMap<String, usize>> {
        let (stack, state) = (workspace.stack, State::default());
        if !stack.uses("pulumi") {
            return Ok(HashMap::new());
        }
        let expanded = workspace.expanded(&state, false).await?;
        let names =
            expanded.deployment.references(&expanded.environment(&state, Reach::Offline).await?);
        let find = |name: &str| match workspace.cloud.other_stacks.whereabouts(name, stack) {
            Ok(Whereabouts::Place(place)) => self.by_path.get(&canonical(&place)).copied(),
            Ok(Whereabouts::Project(folder, instance)) => self
                .by_path
                .get(&canonical(&folder.to_string_lossy()))
                .copied()
                .filter(|_| instance == stack.instance),
            Err(_) => match name.rsplit('/').collect::<Vec<_>>()[..] {
                [instance, project, ..] if instance == stack.instance => {
                    <[usize; 1]>::try_from(&self.by_project.get(project)?[..])
                        .ok()
                        .map(|[only]| only)
                }
                _ => None,
            },
        };
        Ok(names.into_iter().filter_map(|name| find(&name).map(|at| (name, at))).collect())
    }
}
