//! A scratch project.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use serde_json::Value;
use tempfile::TempDir;

use super::{Request, Run, Running, SUBSCRIPTION, Sandbox};

const STACK_FILE: &str = "Pulumi.yaml";

/// A folder that the binary runs in. It sees none of the test's own environment, and the only
/// server that it knows is `cloud`.
pub struct Project {
    pub cloud: Arc<Sandbox>,
    folder: TempDir,
    variables: BTreeMap<String, String>,
}

impl Project {
    /// A project with this `Pulumi.yaml`, and a sandbox of its own.
    pub fn new(stack: &str) -> Self {
        let project = Self::empty();
        project.set_stack(stack);
        project
    }

    /// A project with no files, and a sandbox of its own.
    pub fn empty() -> Self {
        Self::on(Arc::new(Sandbox::start(cairn_sandbox::Options::default()).unwrap()))
    }

    /// A project with no files, on a sandbox that is set up or shared by the test.
    pub fn on(cloud: Arc<Sandbox>) -> Self {
        let variables = [
            ("ARM_RESOURCE_MANAGER_ENDPOINT", cloud.url().to_owned()),
            ("CAIRN_ACCESS_TOKEN", cairn_sandbox::access_token()),
            ("ARM_SUBSCRIPTION_ID", SUBSCRIPTION.to_owned()),
        ];
        let variables = variables.into_iter().map(|(name, value)| (name.to_owned(), value));
        Self { cloud, folder: TempDir::new().unwrap(), variables: variables.collect() }
    }

    /// A copy of a folder, less any `.cairn` in it, with a sandbox of its own.
    pub fn copy_of(folder: impl AsRef<Path>) -> Self {
        let project = Self::empty();
        project.copy_in(folder);
        project
    }

    /// Copies a folder's files over the project's.
    pub fn copy_in(&self, folder: impl AsRef<Path>) {
        let entries = walkdir::WalkDir::new(&folder).into_iter();
        for entry in entries.filter_entry(|entry| entry.file_name() != ".cairn") {
            let entry = entry.unwrap();
            if entry.path().is_file() {
                let name = entry.path().strip_prefix(&folder).unwrap();
                self.write(name, fs_err::read(entry.path()).unwrap());
            }
        }
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Writes a file, and makes its folder.
    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs_err::create_dir_all(path.parent().unwrap()).unwrap();
        fs_err::write(path, content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: impl AsRef<Path>) -> String {
        fs_err::read_to_string(self.path(name)).unwrap()
    }

    /// Every file in the project, by relative path.
    pub fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let entries = walkdir::WalkDir::new(self.folder.path()).into_iter().map(Result::unwrap);
        let files = entries.filter(|entry| entry.file_type().is_file());
        let name = |path: &Path| path.strip_prefix(self.folder.path()).unwrap().to_owned();
        files.map(|file| (name(file.path()), fs_err::read(file.path()).unwrap())).collect()
    }

    pub fn set_stack(&self, stack: &str) {
        self.write(STACK_FILE, stack);
    }

    /// Replaces each `from` in the stack file, which must hold one.
    #[track_caller]
    pub fn edit(&self, from: &str, to: &str) {
        let stack = self.read(STACK_FILE);
        assert!(stack.contains(from), "no `{from}` in\n{stack}");
        self.set_stack(&stack.replace(from, to));
    }

    /// Sets a variable for every later run.
    pub fn set_variable(&mut self, name: &str, value: &str) {
        self.variables.insert(name.to_owned(), value.to_owned());
    }

    pub fn unset_variable(&mut self, name: &str) {
        self.variables.remove(name);
    }

    /// Takes away the endpoint, the token and the subscription, as for a user with no Azure.
    pub fn without_azure(mut self) -> Self {
        self.variables.clear();
        self
    }

    /// The binary, ready to run. Its `PATH` is the project's own `bin`, so it finds no `az`.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cairn"));
        command.args(arguments).current_dir(self.folder.path()).stdin(Stdio::null());
        command.env_clear().env("HOME", self.folder.path()).env("PATH", self.path("bin"));
        // Windows cannot open a socket without it.
        command.envs(std::env::var_os("SYSTEMROOT").map(|root| ("SYSTEMROOT", root)));
        // No test downloads a provider from anywhere but a registry of its own.
        command.env("CAIRN_REGISTRY", "http://127.0.0.1:9");
        command.envs(&self.variables);
        command
    }

    pub fn start(&self, arguments: &[&str]) -> Running {
        Running::start(&mut self.command(arguments))
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        self.start(arguments).wait()
    }

    /// Applies, which must succeed and leave an empty plan.
    #[track_caller]
    pub fn apply(&self) -> Run {
        let run = self.run(&["apply", "--yes"]).success();
        self.assert_empty_plan();
        run
    }

    /// Destroys, which must succeed and leave state empty.
    #[track_caller]
    pub fn destroy(&self) -> Run {
        let run = self.run(&["destroy", "--yes"]).success();
        let left = self.run(&["plan", "--destroy", "--format", "json"]).success().json();
        assert_eq!(left["steps"], Value::Array(Vec::new()));
        run
    }

    /// The plan as JSON.
    #[track_caller]
    pub fn plan(&self) -> Value {
        self.run(&["plan", "--format", "json"]).success().json()
    }

    /// Each step of the plan as `op key`, sorted.
    #[track_caller]
    pub fn steps(&self) -> Vec<String> {
        self.steps_with(&[])
    }

    /// Like [`Self::steps`], with more options for `plan`.
    #[track_caller]
    pub fn steps_with(&self, options: &[&str]) -> Vec<String> {
        let plan = self.run(&[&["plan", "--format", "json"], options].concat()).success().json();
        let name = |step: &Value| {
            format!("{} {}", step["op"].as_str().unwrap(), step["key"].as_str().unwrap())
        };
        let mut steps: Vec<_> = plan["steps"].as_array().unwrap().iter().map(name).collect();
        steps.sort();
        steps
    }

    #[track_caller]
    pub fn assert_empty_plan(&self) {
        self.run(&["plan", "--detailed-exitcode"]).success();
    }

    /// The outputs, with secrets in the clear.
    #[track_caller]
    pub fn outputs(&self) -> Value {
        self.run(&["output", "--json", "--show-secrets"]).success().json()
    }

    /// The writes that `cloud` got since its requests were last taken.
    pub fn take_writes(&self) -> Vec<Request> {
        self.cloud.take_requests().into_iter().filter(Request::is_write).collect()
    }
}
