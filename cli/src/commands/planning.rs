//! What `plan`, `apply`, `destroy` and `graph` share: their options, and printing a plan.

use cairn_engine::deployment::{self, CheckedPlan};
use cairn_engine::findings::{self, Policy, Rule};
use cairn_engine::load::{LoadOptions, POLICY_KEY};
use cairn_engine::plan::Op;
use cairn_engine::stack::Stack;
use clap::ValueEnum;

use crate::console::Console;
use crate::context::Context;
use crate::context::Member;
use crate::context::{Reach, Runner, Workspace};
use crate::error::Error;
use crate::error::Result;
use crate::sources::Checkout;
use crate::view::many;
use crate::view::part::Part;
use crate::view::{self, Review};

/// What to plan.
#[derive(clap::Args, Clone, Default)]
pub(super) struct Scope {
    /// Read Azure first, and take in what changed outside cairn
    #[arg(long)]
    pub(super) refresh: bool,

    /// Delete everything that is in state
    #[arg(long)]
    pub(super) destroy: bool,

    /// Keep to this resource and what it needs; may be repeated
    #[arg(long = "target", value_name = "KEY")]
    pub(super) targets: Vec<String>,

    /// Replace this resource even if nothing forces it, and consent to losing its data; may be
    /// repeated
    #[arg(long, value_name = "KEY", conflicts_with = "destroy")]
    pub(super) replace: Vec<String>,
    /// Work on every project under this directory that has the instance
    #[arg(long, conflicts_with = "targets")]
    pub(super) all: bool,
}

/// How a plan is shown, and what it must not hold.
#[derive(clap::Args, Clone)]
pub(super) struct Presentation {
    /// How to print the plan
    #[arg(long, default_value = "text")]
    pub(super) format: Format,

    /// Hold the plan against the Azure Policy files and the team's rules in this folder; may be
    /// repeated [default: the config key cairn:policy]
    #[arg(long = "policy", value_name = "DIR")]
    pub(super) policy_folders: Vec<String>,

    /// Print the plan, then fail if it has a step of these kinds, or a finding of high risk
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    deny: Vec<Kind>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Format {
    Text,
    Markdown,
    Json,
    Sarif,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Kind {
    Create,
    Update,
    Replace,
    Delete,
    Import,
    Move,
    Forget,
    Risk,
}

impl Scope {
    /// What it takes to make the plan, short of applying it.
    pub(super) fn reach(&self, stack: &Stack) -> Reach {
        if self.refresh || stack.always_refresh { Reach::Azure } else { Reach::to_plan(stack) }
    }

    pub(super) fn to_engine(&self) -> deployment::Scope {
        let Self { refresh, destroy, targets, replace, .. } = self.clone();
        deployment::Scope { refresh, destroy, targets, replace }
    }

    /// The scope of each member of an estate. A key in `--replace` is for the project that has it.
    pub(super) fn for_each(&self, members: &[Member]) -> Result<Vec<Self>> {
        let mut scopes = vec![Self { replace: Vec::new(), ..self.clone() }; members.len()];
        for given in &self.replace {
            let own = |member: &Member| {
                let key = given.strip_prefix(&format!("{}:", member.name)).unwrap_or(given);
                member.workspace.stack.declares(key).then_some(key)
            };
            match members
                .iter()
                .enumerate()
                .filter_map(|(at, it)| Some((at, own(it)?)))
                .collect::<Vec<_>>()[..]
            {
                [(at, key)] => scopes[at].replace.push(key.to_owned()),
                [] => {
                    return Err(Error::new(format!(
                        "--replace names `{given}`, which is a resource of no project"
                    )));
                }
                [(at, _), ..] => {
                    return Err(Error::new(format!(
                        "--replace names `{given}`, which several projects have"
                    ))
                    .hint(format!("put the folder first, as in `{}:{given}`", members[at].name)));
                }
            }
        }
        Ok(scopes)
    }

    /// The plan of a command that only shows it.
    pub(super) async fn preview(
        &self,
        runner: &Runner<'_>,
        policy: &Policy,
    ) -> Result<CheckedPlan> {
        let (deployment, scope) = (runner.workspace.deployment, self.to_engine());
        let checked = runner.run(async |it| deployment.plan(it, &scope, policy).await).await?;
        admit(&checked, runner.workspace)?;
        Ok(checked)
    }
}

/// Shows a plan's warnings. The plan of a file that was emptied by accident is not shown at all.
pub(super) fn admit(checked: &CheckedPlan, workspace: &Workspace<'_>) -> Result<()> {
    if checked.findings.iter().any(|finding| finding.rule == Rule::EmptyFile) {
        findings::refuse_denied(&checked.findings)?;
    }
    workspace.context.console.diagnostics(workspace.stack, &checked.planned.plan.warnings);
    Ok(())
}

impl Presentation {
    pub(super) fn policy(&self) -> Policy {
        let deny = self.deny.iter().filter_map(|kind| kind.op()).collect();
        Policy { deny, deny_risk: self.deny.contains(&Kind::Risk), ..Policy::default() }
    }

    /// Which stack the command line names, with its policy folders.
    pub(super) fn load_options(&self, context: &Context) -> Result<LoadOptions> {
        let mut options = context.load_options()?;
        if !self.policy_folders.is_empty() {
            // They are given from the working directory, and read from the project's.
            let back: std::path::PathBuf = context.folder.iter().map(|_| "..").collect();
            let folders: Vec<_> = self.policy_folders.iter().map(|it| back.join(it)).collect();
            options.overrides.push((POLICY_KEY.to_owned(), serde_json::to_string(&folders)?));
        }
        Ok(options)
    }

    pub(super) fn show(&self, review: &Review, console: &Console) {
        match self.format {
            Format::Text => {
                let mut text = console.result_text();
                view::terminal::render(review, &mut text);
                console.show(&text);
            }
            Format::Markdown => console.print(view::markdown::render(review)),
            Format::Json => console.print_json(&view::json::document(review)),
            Format::Sarif => console.print_json(&view::sarif::document(review, &from_root())),
        }
    }

    /// Shows the plans of several stacks. Programs get all of them or none.
    pub(super) fn show_all(&self, parts: &[Part<'_>], console: &Console) {
        match self.format {
            Format::Text => {
                let mut text = console.result_text();
                many::text(parts, &mut text);
                console.show(&text);
            }
            Format::Markdown => console.print(many::comment(parts)),
            _ if parts.iter().any(|it| it.plan.is_err()) => {}
            Format::Json => console.print_json(&many::document(parts)),
            Format::Sarif => console.print_json(&many::sarif(parts, &from_root())),
        }
    }
}

/// Gives a file's path in its repository.
fn from_root() -> impl Fn(&str) -> Option<std::path::PathBuf> {
    let checkout = Checkout::around_here().ok();
    move |file| checkout.as_ref()?.inside(file.as_ref()).ok()
}

impl Kind {
    fn op(self) -> Option<Op> {
        Some(match self {
            Self::Create => Op::Create,
            Self::Update => Op::Update,
            Self::Replace => Op::Replace,
            Self::Delete => Op::Delete,
            Self::Import => Op::Import,
            Self::Move => Op::Move,
            Self::Forget => Op::Forget,
            Self::Risk => return None,
        })
    }
}
