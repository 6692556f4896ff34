//! A stand-in for the API of each host, with one pull request: number 7.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{AppendHeaders, IntoResponse, Response};
use serde_json::{Value, json};

use crate::support::Project;

/// The account of every token.
pub const US: &str = "planner[bot]";
pub const WRITER: &str = "token-that-writes";
/// On GitHub, the others are an app's.
pub const PERSONAL: &str = "token-of-a-person";
pub const READER: &str = "token-that-reads";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    GitHub,
    Azure,
    GitLab,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::GitHub, Self::Azure, Self::GitLab];

    pub fn limit(self) -> usize {
        match self {
            Self::GitHub => 65_536,
            Self::Azure => 150_000,
            Self::GitLab => 1_000_000,
        }
    }

    pub fn token_variable(self) -> &'static str {
        match self {
            Self::GitHub => "GITHUB_TOKEN",
            Self::Azure => "SYSTEM_ACCESSTOKEN",
            Self::GitLab => "GITLAB_TOKEN",
        }
    }

    fn list(self) -> &'static str {
        match self {
            Self::GitHub => "/api/v3/repos/team/infra/issues/7/comments",
            Self::Azure => "/org/My%20Team/_apis/git/repositories/r1/pullRequests/7/threads",
            Self::GitLab => "/api/v4/projects/42/merge_requests/7/notes",
        }
    }

    /// The ID of the comment at this path.
    fn comment_at(self, path: &str) -> Option<usize> {
        let id = match self {
            Self::GitHub => path.strip_prefix("/api/v3/repos/team/infra/issues/comments")?,
            Self::Azure => path.strip_prefix(self.list())?.strip_suffix("/comments/1")?,
            Self::GitLab => path.strip_prefix(self.list())?,
        };
        id.strip_prefix('/')?.parse().ok()
    }
}

type Headers = Vec<(&'static str, String)>;

/// An answer in place of that to the next call with this method.
pub struct Fault {
    pub method: Method,
    pub status: u16,
    pub headers: Headers,
    /// Whether the call takes effect all the same.
    pub acts: bool,
}

struct Memory {
    kind: Kind,
    /// Each one's author and body, which is gone once it is deleted. Its ID is its position.
    comments: Vec<(String, Option<String>)>,
    faults: VecDeque<Fault>,
    calls: Vec<Method>,
    next_page: String,
}

pub struct Host {
    pub url: String,
    memory: Arc<Mutex<Memory>>,
    _runtime: tokio::runtime::Runtime,
}

impl Host {
    pub fn start(kind: Kind) -> Self {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder.worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (comments, faults, calls) = Default::default();
        let memory = Memory { kind, comments, faults, calls, next_page: url.clone() };
        let memory = Arc::new(Mutex::new(memory));
        let router = axum::Router::new().fallback(answer).with_state(Arc::clone(&memory));
        runtime.spawn(async { axum::serve(listener, router).await });
        Self { url, memory, _runtime: runtime }
    }

    /// Sets the variables of a job for the pull request.
    pub fn enter(&self, project: &mut Project) {
        let kind = self.memory.lock().unwrap().kind;
        let variables: &[_] = match kind {
            Kind::GitHub => &[
                ("GITHUB_ACTIONS", "true"),
                ("GITHUB_API_URL", "URL/api/v3"),
                ("GITHUB_SERVER_URL", "URL"),
                ("GITHUB_REPOSITORY", "team/infra"),
                ("GITHUB_RUN_ID", "1"),
                ("GITHUB_EVENT_PATH", "event.json"),
            ],
            Kind::Azure => &[
                ("TF_BUILD", "True"),
                ("SYSTEM_COLLECTIONURI", "URL/org/"),
                ("SYSTEM_TEAMPROJECT", "My Team"),
                ("BUILD_REPOSITORY_ID", "r1"),
                ("BUILD_REPOSITORY_PROVIDER", "TfsGit"),
                ("BUILD_BUILDID", "1"),
                ("SYSTEM_PULLREQUEST_PULLREQUESTID", "7"),
                ("SYSTEM_PULLREQUEST_SOURCECOMMITID", "abc123"),
            ],
            Kind::GitLab => &[
                ("GITLAB_CI", "true"),
                ("CI_API_V4_URL", "URL/api/v4"),
                ("CI_PROJECT_ID", "42"),
                ("CI_MERGE_REQUEST_PROJECT_ID", "42"),
                ("CI_MERGE_REQUEST_IID", "7"),
                ("CI_COMMIT_SHA", "abc123"),
                ("CI_JOB_URL", "URL/jobs/1"),
            ],
        };
        for (name, value) in variables {
            project.set_variable(name, &value.replace("URL", &self.url));
        }
        project.set_variable(kind.token_variable(), WRITER);
        let event = json!({"pull_request": {"number": 7, "head": {"sha": "abc123"}}});
        project.write("event.json", event.to_string());
    }

    pub fn add(&self, author: &str, body: &str) {
        self.memory.lock().unwrap().comments.push((author.to_owned(), Some(body.to_owned())));
    }

    pub fn delete(&self, id: usize) {
        self.memory.lock().unwrap().comments[id].1 = None;
    }

    pub fn bodies_by(&self, author: &str) -> Vec<String> {
        let memory = self.memory.lock().unwrap();
        memory.comments.iter().filter(|it| it.0 == author).filter_map(|it| it.1.clone()).collect()
    }

    pub fn fail(&self, fault: Fault) {
        self.memory.lock().unwrap().faults.push_back(fault);
    }

    /// Makes `Link` headers name another server.
    pub fn link_pages_to(&self, other: &Self) {
        self.memory.lock().unwrap().next_page.clone_from(&other.url);
    }

    pub fn take_calls(&self) -> Vec<Method> {
        std::mem::take(&mut self.memory.lock().unwrap().calls)
    }
}

async fn answer(
    State(memory): State<Arc<Mutex<Memory>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let mut memory = memory.lock().unwrap();
    memory.calls.push(method.clone());
    let header = |name| headers.get(name).map_or("", |it| it.to_str().unwrap());
    let token = match memory.kind {
        Kind::GitLab => header("private-token"),
        _ => header("authorization").strip_prefix("Bearer ").unwrap_or(""),
    };
    let body = serde_json::from_slice(&body).unwrap_or_default();
    let is_due = |fault: &mut Fault| fault.method == method && uri.path() != "/api/graphql";
    let (status, headers, mut reply) = match memory.faults.pop_front_if(is_due) {
        Some(fault) => {
            if fault.acts {
                memory.route(&method, &uri, token, &body);
            }
            (fault.status, fault.headers, Value::Null)
        }
        None => memory.route(&method, &uri, token, &body),
    };
    if status >= 400 {
        reply = json!({"message": format!("not with {token}")});
    }
    (StatusCode::from_u16(status).unwrap(), AppendHeaders(headers), reply.to_string())
        .into_response()
}

impl Memory {
    fn route(
        &mut self,
        method: &Method,
        uri: &Uri,
        token: &str,
        body: &Value,
    ) -> (u16, Headers, Value) {
        let (kind, path) = (self.kind, uri.path());
        let pairs = uri.query().unwrap_or("").split('&');
        let query: HashMap<_, _> = pairs.filter_map(|pair| pair.split_once('=')).collect();
        let ok = |reply| (200, Vec::new(), reply);
        let bare = |status| (status, Vec::new(), Value::Null);
        match (kind, path) {
            _ if ![WRITER, PERSONAL, READER].contains(&token) => return bare(401),
            (Kind::GitHub, "/api/v3/user") if token == PERSONAL => return ok(json!({"login": US})),
            (Kind::GitHub, "/api/graphql") if token == PERSONAL => return bare(403),
            (Kind::GitHub, "/api/v3/user") => return bare(403),
            (Kind::GitHub, "/api/graphql") => {
                return ok(json!({"data": {"viewer": {"login": US}}}));
            }
            (Kind::GitLab, "/api/v4/user") => return ok(json!({"username": US})),
            (Kind::Azure, "/org/_apis/connectionData") => {
                return ok(json!({"authenticatedUser": {"id": US}}));
            }
            (Kind::Azure, _) if !query.contains_key("api-version") => return bare(400),
            _ if method == Method::GET && path == kind.list() => return self.list(&query),
            _ if token == READER => return bare(403),
            _ => {}
        }
        let text = match (kind, method.as_str()) {
            (Kind::Azure, "POST") => &body["comments"][0]["content"],
            (Kind::Azure, _) => &body["content"],
            _ => &body["body"],
        };
        let text = text.as_str().filter(|it| it.len() <= kind.limit()).map(str::to_owned);
        let edit = if kind == Kind::GitLab { "PUT" } else { "PATCH" };
        let comment = kind.comment_at(path).filter(|id| self.comments[*id].1.is_some());
        match (method.as_str(), comment) {
            ("DELETE", Some(id)) => self.comments[id].1 = None,
            ("DELETE", None) => return bare(404),
            _ if text.is_none() => return bare(422),
            ("POST", None) if path == kind.list() => self.comments.push((US.to_owned(), text)),
            // As for a token with a high role, anybody's comment can be edited.
            (method, Some(id)) if method == edit => self.comments[id].1 = text,
            _ => return bare(404),
        }
        ok(json!({}))
    }

    fn list(&self, query: &HashMap<&str, &str>) -> (u16, Headers, Value) {
        let all = self.comments.iter().enumerate();
        if self.kind == Kind::Azure {
            let thread = |(id, (author, body)): (usize, &(String, Option<String>))| {
                let mut first =
                    json!({"id": 1, "author": {"id": author}, "isDeleted": body.is_none()});
                body.iter().for_each(|body| first["content"] = json!(body));
                let reply = json!({"id": 2, "author": {"id": "reviewer"}, "content": "Why?"});
                json!({"id": id, "comments": [first, reply]})
            };
            return (200, Vec::new(), json!({"value": all.map(thread).collect::<Vec<_>>()}));
        }
        let comment = |(id, (author, body)): (usize, &(String, Option<String>))| {
            let body = body.as_ref()?;
            Some(match self.kind {
                Kind::GitLab => json!({"id": id, "author": {"username": author}, "body": body}),
                _ => json!({"id": id, "user": {"login": author}, "body": body}),
            })
        };
        let mut all: Vec<_> = all.filter_map(comment).collect();
        if self.kind == Kind::GitLab && query.get("sort") != Some(&"asc") {
            all.reverse();
        }
        // Pages are shorter than was asked for, so only the header says that there are more.
        let page: usize = query["page"].parse().unwrap();
        let next =
            format!("<{}{}?page={}>; rel=\"next\"", self.next_page, self.kind.list(), page + 1);
        let headers = Vec::from_iter((all.len() > page * 60).then_some(("link", next)));
        (200, headers, json!(all.chunks(60).nth(page - 1).unwrap_or(&[])))
    }
}
