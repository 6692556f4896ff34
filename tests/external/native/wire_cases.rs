//! Each example of the API specification, from a stack to the request that it must give.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{in_parallel, pinned};
use crate::support::{Echo, Project, shared};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Case {
    pub(super) token: String,
    pub(super) api_version: String,
    pub(super) inputs: Value,
    pub(super) method: String,
    pub(super) path: String,
    pub(super) body: Value,
    pub(super) response: Value,
}

pub(super) fn cases() -> Vec<Case> {
    let text = fs_err::read_to_string(shared("corpus/wire-cases.jsonl")).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

impl Case {
    fn is_function(&self) -> bool {
        self.token.rsplit(':').next().unwrap().starts_with(char::is_lowercase)
    }

    /// Applies the case as a stack whose output `it` is the function's result.
    pub(super) fn apply(&self, project: &mut Project) -> Result<Echo, String> {
        let echo = Echo::start();
        echo.serve(project);
        if let Some(rest) = self.path.to_lowercase().strip_prefix("/subscriptions/") {
            project.set_variable("ARM_SUBSCRIPTION_ID", rest.split('/').next().unwrap());
        }
        let token = pinned(&self.token, &self.api_version);
        let inputs = self.inputs.to_string().replace("${", "$${");
        if self.is_function() {
            echo.hold(&self.path, self.response.clone());
            project.set_stack(&format!(
                "variables:\n  it:\n    fn::invoke:\n      function: {token}\n      \
                 arguments: {inputs}\noutputs:\n  it: ${{it}}\n"
            ));
        } else {
            project.set_stack(&format!(
                "resources:\n  it:\n    type: {token}\n    properties: {inputs}\n"
            ));
        }
        let run = project.run(&["apply", "--yes"]);
        if run.code == Some(0) { Ok(echo) } else { Err(run.stderr) }
    }

    fn check(&self, mut project: Project) -> Result<(), String> {
        let echo = self.apply(&mut project)?;
        let received = echo.received(&self.method);
        let sent = received.first().ok_or("nothing was sent")?;
        let version = format!("api-version={}", self.api_version);
        let is_empty = |body: &Value| body.is_null() || *body == json!({});
        if !sent.path.eq_ignore_ascii_case(&self.path) || !sent.query.starts_with(&version) {
            Err(format!("sent to {}?{}, not {}", sent.path, sent.query, self.path))
        } else if same(&sent.body, &self.body) || (is_empty(&sent.body) && is_empty(&self.body)) {
            Ok(())
        } else {
            Err(format!("sent {}\n not {}", sent.body, self.body))
        }
    }
}

/// Equal, with `6` the same as `6.0`.
fn same(left: &Value, right: &Value) -> bool {
    cairn_engine::value::Value::from(left.clone()) == right.clone().into()
}

#[test]
fn the_specifications_examples_are_sent_as_they_stand() {
    let cases = cases();
    let unused = Project::empty().cloud;
    let results = in_parallel(&cases, |case| {
        let result = case.check(Project::on(Arc::clone(&unused)));
        result.err().map(|cause| format!("{} at {}: {cause}", case.token, case.api_version))
    });
    let failures: Vec<_> = results.into_iter().flatten().collect();
    assert!(cases.len() >= 500);
    assert!(failures.is_empty(), "{} cases differ:\n{}", failures.len(), failures.join("\n"));
}
