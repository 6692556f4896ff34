//! The hidden first line by which a comment is found again.

use std::path::Path;

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use pulldown_cmark::{Event, Parser};
use sha2::{Digest, Sha256};

use super::error::{CommentError, Result};
use super::hosts::Comment;

const HEADING: &str = "### Plan for ";

/// How the action of cairn 0.1 starts a comment. The hash of `DIRECTORY INSTANCE` follows.
const OLD_START: &str = "<!-- cairn plan ";

pub(super) struct Marker {
    pub(super) line: String,
    subject: Subject,
    directory: String,
}

#[derive(PartialEq)]
enum Subject {
    Key(String),
    /// `PROJECT/INSTANCE`.
    Stack(String),
    /// Their number is no part of the marker, since a push may change it.
    Stacks,
}

impl Subject {
    fn of(plan: &str) -> Option<Self> {
        let rest = plan.lines().next()?.strip_prefix(HEADING)?;
        Some(match Parser::new(rest).nth(1) {
            Some(Event::Code(name)) => Self::Stack(name.into_string()),
            _ => Self::Stacks,
        })
    }
}

impl Marker {
    pub(super) fn new(plan: &str, key: Option<String>, directory: Option<&Path>) -> Result<Self> {
        let subject = key.map(Subject::Key).or_else(|| Subject::of(plan));
        let subject = subject.ok_or(CommentError::NoHeading)?;
        // As a digest, no name can end the HTML comment.
        let name = Sha256::digest(match &subject {
            Subject::Key(key) => format!("key {key}"),
            Subject::Stack(name) => format!("stack {name}"),
            Subject::Stacks => "stacks".to_owned(),
        });
        let line = format!("<!-- cairn comment {} -->", hex::encode(name));
        let directory = directory.unwrap_or(Path::new(".")).display().to_string();
        Ok(Self { line, subject, directory })
    }

    /// Those of our own comments that hold this plan. A marker that is only quoted does not count.
    pub(super) fn select(&self, own: Vec<Comment>) -> Vec<Comment> {
        let (current, others): (Vec<_>, Vec<_>) =
            own.into_iter().partition(|comment| comment.body.starts_with(&self.line));
        if !current.is_empty() {
            return current;
        }
        others.into_iter().find(|comment| self.succeeds(&comment.body)).into_iter().collect()
    }

    /// Whether the action of cairn 0.1 posted this for the same stack.
    fn succeeds(&self, body: &str) -> bool {
        let Some((line, plan)) = body.split_once('\n').filter(|_| body.starts_with(OLD_START))
        else {
            return false;
        };
        let is_for = |key: &str| line.trim_end() == old_line(key);
        match (&self.subject, Subject::of(plan)) {
            (Subject::Key(key), _) => is_for(key),
            (subject, Some(named)) => *subject == named,
            // The comment of a plan that failed has no heading.
            (Subject::Stack(name), None) => name
                .rsplit_once('/')
                .is_some_and(|(_, instance)| is_for(&format!("{} {instance}", self.directory))),
            (Subject::Stacks, None) => false,
        }
    }
}

/// That action hashed with `git hash-object`.
fn old_line(key: &str) -> String {
    let object = format!("blob {}\0{key}", key.len());
    format!("{OLD_START}{} -->", hex::encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, object.as_bytes())))
}
