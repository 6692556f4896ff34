//! `cairn comment`, against a stand-in for each host.

mod failures;
mod markdown;
mod recipes;
mod upkeep;

use crate::support::forge::{Host, Kind, US, WRITER};
use crate::support::{Project, Run};

const HEADING: &str = "### Plan for `lab/dev`";

/// A CI job for a pull request.
struct Job {
    host: Host,
    project: Project,
}

impl Job {
    fn on(kind: Kind) -> Self {
        let (host, mut project) = (Host::start(kind), Project::empty());
        host.enter(&mut project);
        Self { host, project }
    }

    fn comment(&self, file: &str, options: &[&str]) -> Run {
        self.project.write("plan.md", file);
        self.project.run(&[&["comment", "-v", "plan.md"], options].concat()).never_says(WRITER)
    }

    /// Comments with a plan of `lab/dev`.
    fn post(&self, text: &str) -> Run {
        self.comment(&format!("{HEADING}\n\n{text}\n"), &[])
    }

    fn ours(&self) -> Vec<String> {
        self.host.bodies_by(US)
    }

    #[track_caller]
    fn only(&self) -> String {
        let [body] = self.ours().try_into().unwrap();
        body
    }
}
