//! `cairn comment`: keeps a plan in the pull request of the CI job that runs it.

mod api;
mod compose;
mod dialect;
mod error;
mod hosts;
mod marker;
mod split;
mod variables;

use std::path::{Path, PathBuf};

use clap::builder::NonEmptyStringValueParser;

use self::error::CommentError;
use self::hosts::{Comment, PullRequest};
use self::marker::Marker;
use crate::context::Context;
use crate::error::Result;
use crate::text::counted;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  cairn comment plan.md
  cairn comment --key west plan.md

The token comes from GITHUB_TOKEN, SYSTEM_ACCESSTOKEN (Azure Pipelines) or GITLAB_TOKEN.")]
pub(crate) struct Args {
    /// What `cairn plan --format markdown` printed; `-` for standard input
    #[arg(value_name = "FILE")]
    file: PathBuf,

    /// Keep one comment for each such text [default: the project and instance in the plan's heading]
    #[arg(long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new())]
    key: Option<String>,

    /// Whose comments to edit: a login, or an identity's ID on Azure DevOps [default: the token's]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    author: Option<String>,
}

pub(crate) async fn run(args: Args, context: &Context) -> Result<()> {
    let plan = read(&args.file)?;
    let marker = Marker::new(&plan, args.key, context.options.directory.as_deref())?;
    let (request, job) = hosts::detect()?;
    let bodies = compose::bodies(&plan, &marker, &job)?;
    let author = match args.author {
        Some(author) => author,
        None => request.whoami().await?,
    };
    let mut comments = request.comments().await?;
    // Anyone can write a marker, so the author must be us too.
    comments.retain(|comment| comment.author.eq_ignore_ascii_case(&author));
    let earlier = marker.select(comments);
    publish(request.as_ref(), &earlier, &bodies).await?;

    let action = if earlier.is_empty() { "posted" } else { "updated" };
    let (number, size) = (job.number, counted(bodies.len(), "comment"));
    context.console.note(format!("{action} the plan in {} {number}: {size}", job.host.noun));
    Ok(())
}

fn read(file: &Path) -> Result<String> {
    let text = match file == Path::new("-") {
        true => std::io::read_to_string(std::io::stdin())?,
        false => fs_err::read_to_string(file)?,
    };
    // The hosts disagree on whether a lone carriage return ends a line.
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    if text.trim().is_empty() {
        return Err(CommentError::Empty.into());
    }
    Ok(text)
}

/// Fills our comments from the oldest on, so that the parts read in order even if one was deleted
/// or a run broke off.
async fn publish(
    request: &dyn PullRequest,
    earlier: &[Comment],
    bodies: &[String],
) -> Result<(), CommentError> {
    for (position, body) in bodies.iter().enumerate() {
        match earlier.get(position) {
            Some(comment) if comment.body == *body => {}
            Some(comment) => request.edit(comment, body).await?,
            None => request.create(body).await?,
        }
    }
    for comment in earlier.iter().skip(bodies.len()) {
        match request.delete(comment).await {
            // An attempt whose reply was lost may have deleted it.
            Ok(()) | Err(CommentError::Refused { status: 404, .. }) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
