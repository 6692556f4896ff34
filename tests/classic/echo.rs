//! The classic types on a server that knows no type: it merges each write into what it holds, and
//! has no actions.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::{LAB, pool_id};
use crate::support::Project;

type Held = Arc<Mutex<BTreeMap<String, Value>>>;

fn merge(target: &mut Value, patch: &Value) {
    let Some(patch) = patch.as_object() else { return target.clone_from(patch) };
    if !target.is_object() {
        *target = json!({});
    }
    for (key, member) in patch {
        match member {
            Value::Null => drop(target.as_object_mut().unwrap().remove(key)),
            _ => merge(&mut target[key], member),
        }
    }
}

fn answer(held: &Held, method: &str, path: &str, body: &Value) -> Option<Value> {
    let mut held = held.lock().unwrap();
    match method {
        "PUT" | "PATCH" => {
            merge(held.entry(path.to_owned()).or_insert(json!({ "id": path })), body)
        }
        "DELETE" => return held.remove(path).map(|_| json!({})),
        "GET" if path.ends_with("/resources") => return Some(json!({ "value": [] })),
        _ => {}
    }
    held.get(path).cloned()
}

fn serve(stream: &TcpStream, held: &Held) {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> =
        (&mut reader).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: "));
    let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).unwrap();
    let request: Vec<_> = head[0].split([' ', '?']).collect();
    let found =
        answer(held, request[0], request[1], &serde_json::from_slice(&body).unwrap_or_default());
    let missing = json!({ "error": { "code": "ResourceNotFound", "message": "Not here." } });
    let (status, body) = found.map_or((404, missing), |body| (200, body));
    write!(reader.get_mut(), "HTTP/1.1 {status} \r\nconnection: close\r\n\r\n{body}").unwrap();
}

#[test]
fn a_stack_is_applied_stripped_and_destroyed() {
    let (listener, held) = (TcpListener::bind("127.0.0.1:0").unwrap(), Held::default());
    let mut project = Project::new(&format!(
        "{}      startTask: {{commandLine: warm, userIdentity: {{autoUser: {{}}}}}}
      userAccounts: [{{name: ops, password: echoed-password, elevationLevel: Admin}}]
  files:
    type: azure:storage:Account
    properties: {{resourceGroupName: lab, accountTier: Standard, accountReplicationType: LRS}}
",
        LAB.replace("North Europe}", "North Europe, tags: {last: tag}}")
    ));
    project.set_variable(
        "ARM_RESOURCE_MANAGER_ENDPOINT",
        &format!("http://{}", listener.local_addr().unwrap()),
    );
    let served = held.clone();
    std::thread::spawn(move || {
        listener.incoming().for_each(|stream| serve(&stream.unwrap(), &served))
    });

    project.apply().never_says("warning");
    assert_eq!(project.steps_with(&["--refresh"]), [""; 0]);
    assert!(!project.read(".cairn/dev.state.json").contains("echoed-password"));

    project.set_stack(LAB);
    project.apply().never_says("warning");
    assert!(held.lock().unwrap().contains_key(&pool_id()));
    let left = json!(*held.lock().unwrap()).to_string();
    for gone in ["warm", "ops", "last", "storageAccounts"] {
        assert!(!left.contains(gone), "{gone} in {left}");
    }
    project.destroy();
    assert!(held.lock().unwrap().is_empty());
}
