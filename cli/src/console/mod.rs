//! The terminal: results go to standard output and everything else to standard error.

mod diagnostics;
pub(crate) mod log;
pub(crate) mod progress;

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use anstream::AutoStream;
use anstyle::Style;
use cairn_arm::Connections;
use clap::ColorChoice;

use crate::error::{Error, Result};
use crate::text::{self, BOLD, CYAN, PLAIN, RED, Text, YELLOW, hints};

/// Writes never fail on the spot: an apply must go on when nobody is reading any more.
#[derive(Clone)]
pub(crate) struct Console {
    color_stdout: bool,
    color_stderr: bool,
    verbose: bool,
    lost_output: Arc<OnceLock<io::Error>>,
    /// Set if a stack's errors are also printed as a comment.
    comments_on_errors: OnceLock<()>,
    /// The project that its messages are about, if the command works on several.
    project: Option<Arc<Project>>,
}

struct Project {
    folder: PathBuf,
    name: String,
    /// The comment on its stack's errors, which is kept for the comment on all the projects.
    errors: OnceLock<String>,
}

impl Console {
    pub(crate) fn new(color: ColorChoice, verbose: bool) -> Self {
        if verbose {
            log::start();
        }
        let decide = |detected| match color {
            ColorChoice::Auto => detected != anstream::ColorChoice::Never,
            chosen => chosen == ColorChoice::Always,
        };
        Self {
            color_stdout: decide(AutoStream::choice(&io::stdout())),
            color_stderr: decide(AutoStream::choice(&io::stderr())),
            verbose,
            lost_output: Arc::default(),
            comments_on_errors: OnceLock::new(),
            project: None,
        }
    }

    /// The console for one of several projects.
    pub(crate) fn within(&self, folder: &Path, name: &str) -> Self {
        let project =
            Project { folder: folder.to_owned(), name: name.to_owned(), errors: OnceLock::new() };
        Self { project: Some(Arc::new(project)), ..self.clone() }
    }

    fn qualified(&self, message: &str) -> String {
        hints::qualified_in(self.project.as_ref().map_or(Path::new(""), |it| &it.folder), message)
    }

    /// An empty text for [`Self::show`].
    pub(crate) fn result_text(&self) -> Text {
        Text::new(self.color_stdout)
    }

    /// An empty text for [`Self::tell`].
    pub(crate) fn message_text(&self) -> Text {
        Text::new(self.color_stderr)
    }

    /// Writes a styled result.
    pub(crate) fn show(&self, text: &Text) {
        self.write_result(text.as_str());
    }

    /// Writes a result and ends its line. Control codes in it are shown, not sent.
    pub(crate) fn print(&self, result: impl AsRef<str>) {
        let result = text::many_lines(result.as_ref());
        self.write_result(&result);
        if !result.ends_with('\n') {
            self.write_result("\n");
        }
    }

    /// Writes one value for a script to read: exactly as it is, unless a terminal would get it.
    pub(crate) fn print_value(&self, value: &str) {
        if io::stdout().is_terminal() {
            self.print(value);
        } else {
            self.keep_failure(writeln!(io::stdout().lock(), "{value}"));
        }
    }

    /// Writes a result as indented JSON.
    pub(crate) fn print_json(&self, result: &impl serde::Serialize) {
        match serde_json::to_string_pretty(result) {
            Ok(json) => self.print(json),
            Err(error) => self.keep_failure(Err(error.into())),
        }
    }

    /// Writes a styled message.
    pub(crate) fn tell(&self, text: &Text) {
        self.write_message(text.as_str());
    }

    /// Connections that say what their long waits are for. Many calls may wait together, so there
    /// is at most one line in each ten seconds.
    pub(crate) fn connections(&self) -> Connections {
        let (console, last) = (self.clone(), Mutex::new(None::<Instant>));
        Connections::from_environment().telling_of_waits(move |awaited| {
            let mut last = last.lock().unwrap_or_else(PoisonError::into_inner);
            if last.is_none_or(|last| last.elapsed().as_secs() >= 10) {
                *last = Some(Instant::now());
                console.note(format!("still waiting for {}", log::redacted(awaited.to_owned())));
            }
        })
    }

    /// Says what is going on.
    pub(crate) fn note(&self, message: impl AsRef<str>) {
        self.labelled(CYAN, "note", message.as_ref(), None);
    }

    pub(crate) fn warn(&self, message: impl AsRef<str>) {
        self.labelled(YELLOW, "warning", message.as_ref(), None);
    }

    pub(crate) fn error(&self, error: &Error) {
        if let Error::Failed { message, hint } = error {
            self.labelled(RED, "error", message, hint.as_deref());
        }
    }

    fn labelled(&self, style: Style, label: &str, message: &str, hint: Option<&str>) {
        let mut text = self.message_text();
        let subject = self.project.as_ref().map(|it| format!("{}: ", it.name)).unwrap_or_default();
        text.add(style.bold(), label)
            .add(PLAIN, ": ")
            .add(BOLD, subject)
            .paragraph(2, &self.qualified(message));
        if let Some(hint) = hint {
            text.add(CYAN.bold(), "  help").add(PLAIN, ": ").paragraph(4, &self.qualified(hint));
        }
        self.tell(&text);
    }

    /// Succeeds if `--yes` was given or the user agrees. With no terminal, nobody can.
    pub(crate) async fn confirm(&self, question: &str, yes: bool) -> Result<()> {
        if yes {
            return Ok(());
        }
        if !(io::stdin().is_terminal() && io::stderr().is_terminal()) {
            return Err(Error::new("nothing was changed: there is no terminal to confirm on")
                .hint("pass --yes to go ahead without being asked"));
        }
        self.tell(self.message_text().add(BOLD, question).add(PLAIN, " [y/N] "));
        let answer = tokio::task::spawn_blocking(|| io::stdin().lines().next()).await;
        let answer = answer.ok().flatten().transpose()?.unwrap_or_default();
        match answer.trim().to_lowercase().as_str() {
            "y" | "yes" => Ok(()),
            _ => Err(Error::new("cancelled: nothing was changed")),
        }
    }

    /// Fails if a result was lost, as on a full disk. A reader that left early lost nothing.
    pub(crate) fn finish(&self) -> Result<()> {
        self.keep_failure(io::stdout().flush());
        match self.lost_output.get() {
            Some(error) => Err(Error::new(format!("could not write to standard output: {error}"))),
            None => Ok(()),
        }
    }

    fn write_result(&self, text: &str) {
        let mut stdout = io::stdout().lock();
        self.keep_failure(match self.color_stdout {
            true => AutoStream::always(stdout).write_all(text.as_bytes()),
            false => stdout.write_all(text.as_bytes()),
        });
    }

    fn write_message(&self, text: &str) {
        let mut stderr = io::stderr().lock();
        // There is nowhere left to report a failure.
        let _ = match self.color_stderr {
            true => AutoStream::always(stderr).write_all(text.as_bytes()),
            false => stderr.write_all(text.as_bytes()),
        };
    }

    fn keep_failure(&self, outcome: io::Result<()>) {
        if let Err(error) = outcome
            && error.kind() != io::ErrorKind::BrokenPipe
        {
            let _ = self.lost_output.set(error);
        }
    }
}
