//! The text of each comment: the marker, a part of the plan, and where it came from.

use super::error::{CommentError, Result};
use super::hosts::Job;
use super::marker::Marker;
use super::split;

/// Past this, a plan would bury the review and run into the host's rate limit.
const MOST_COMMENTS: usize = 50;

/// A heading or a link that is longer is not repeated in each comment.
const MOST_FRAME_BYTES: usize = 500;

/// For the line that numbers a part, and the blank lines around it.
const NUMBERING_BYTES: usize = 100;

pub(super) fn bodies(plan: &str, marker: &Marker, job: &Job) -> Result<Vec<String>> {
    let (plan, origin) = (job.host.dialect.adapt(plan), origin(job));
    let framed = |text: &str| {
        let body = format!("{}\n\n{}\n\n{origin}", marker.line, text.trim_end());
        body.trim_end().to_owned()
    };
    let whole = framed(&plan);
    if whole.len() <= job.host.most_bytes {
        return Ok(vec![whole]);
    }
    let is_heading = |line: &&str| line.starts_with("### ") && line.len() <= MOST_FRAME_BYTES;
    let heading = plan.lines().next().filter(is_heading).unwrap_or("### Plan");
    let frame = framed(heading).len() + NUMBERING_BYTES;
    let parts = split::parts(&plan, job.host.most_bytes.saturating_sub(frame));
    let count = parts.len();
    if count > MOST_COMMENTS {
        return Err(CommentError::TooLong(count));
    }
    let body = |(number, part): (usize, String)| match number {
        1 => framed(&format!("{part}**Part 1 of {count}. The plan goes on in the next.**")),
        _ => framed(&format!("{heading} (part {number} of {count})\n\n{part}")),
    };
    Ok((1..).zip(parts).map(body).collect())
}

/// An edited comment keeps its place, so it must say which commit it is for.
fn origin(job: &Job) -> String {
    let is_hash = |it: &&str| it.len() <= 64 && it.bytes().all(|byte| byte.is_ascii_hexdigit());
    let commit = job.commit.as_deref().filter(is_hash);
    let page = job.page.as_ref().map(|page| page.as_str().replace('(', "%28").replace(')', "%29"));
    match (commit, page.filter(|page| page.len() <= MOST_FRAME_BYTES)) {
        (Some(commit), Some(page)) => {
            format!("<sub>For commit `{commit}`, from [this run]({page}).</sub>")
        }
        (Some(commit), None) => format!("<sub>For commit `{commit}`.</sub>"),
        (None, Some(page)) => format!("<sub>From [this run]({page}).</sub>"),
        (None, None) => String::new(),
    }
}
