//! The proxy through which an Azure provider reaches anything. It signs and paces what it passes
//! on, and decides by the child's [`Role`] what it passes on at all.

mod authority;
mod secrets;
mod server;
mod stand_in;
mod steps;

use std::collections::HashSet;
use std::ffi::OsString;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::sync::{Arc, Mutex};

use cairn_arm::{Answer, ClientConfig, Connections, Relayed};
use cairn_engine::provider::{Call, Settings, WRITE_TIMEOUT};
use hyper::Method;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio_util::sync::{CancellationToken, DropGuard};
use url::Url;

use self::authority::Authority;
pub(crate) use self::server::refusal;
pub(crate) use self::steps::{Errand, FirstWrite, Steps};
use crate::lock;

/// Followed by a number, it tells which refused write an error is about.
const MARKER: &str = "rehearsed-write-";
/// How the names of the actions that change nothing start.
const QUERIES: [&str; 9] = [
    "check",
    "get",
    "list",
    "query",
    "retrieve",
    "search",
    "sharedkeys",
    "validate",
    "readonlykeys",
];

/// What a child is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// It validates and plans, and reaches nothing.
    Planner,
    /// It runs a create with its writes refused, which shows what the first would be.
    Rehearsal,
    /// It reads and writes.
    Live,
}

pub(crate) struct Gateway {
    role: Role,
    connections: Arc<Connections>,
    settings: Settings,
    identity: ClientConfig,
    authority: Authority,
    address: SocketAddr,
    password: String,
    pub(crate) steps: Steps,
    pub(crate) secrets: secrets::Secrets,
    /// The writes of rehearsals, by number.
    pub(crate) refused: watch::Sender<Vec<Relayed>>,
    /// Where the last read of a rehearsal found nothing.
    vacant: Mutex<HashSet<String>>,
}

impl Gateway {
    /// It serves until the guard is dropped.
    pub(crate) async fn start(
        role: Role,
        connections: Arc<Connections>,
        settings: Settings,
        identity: ClientConfig,
    ) -> io::Result<(Arc<Self>, DropGuard)> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let gateway = Arc::new(Self {
            role,
            connections,
            settings,
            identity,
            authority: Authority::new()?,
            address: listener.local_addr()?,
            password: uuid::Uuid::new_v4().simple().to_string(),
            steps: Steps::default(),
            secrets: Default::default(),
            refused: watch::Sender::default(),
            vacant: Mutex::default(),
        });
        let stop = CancellationToken::new();
        tokio::spawn(
            stop.clone().run_until_cancelled_owned(server::serve(gateway.clone(), listener)),
        );
        Ok((gateway, stop.drop_guard()))
    }

    /// The environment of a child that trusts this gateway, and nobody else.
    pub(crate) fn variables(&self, folder: &Path) -> io::Result<Vec<(OsString, OsString)>> {
        let file = folder.join("authority.pem");
        fs_err::write(&file, self.authority.pem())?;
        let proxy =
            OsString::from(format!("http://{}:{}@{}", server::USER, self.password, self.address));
        let variables = [
            ("HTTPS_PROXY", proxy.clone()),
            ("HTTP_PROXY", proxy),
            ("SSL_CERT_FILE", file.into()),
            ("SSL_CERT_DIR", folder.into()),
            ("TMPDIR", folder.into()),
            ("ARM_PROVIDER_ENHANCED_VALIDATION", "false".into()),
            // That sandbox's operations are over at once, and azurerm would sleep for ten seconds
            // after a delete whatever it is told.
            (
                "GO_AZURE_SDK_SKIP_POLLING_DELAY",
                self.connections.is_redirected().to_string().into(),
            ),
        ];
        Ok(variables.map(|(name, value)| (name.into(), value)).into())
    }

    pub(crate) fn token_endpoint(&self) -> String {
        format!("http://{}{}", self.address, server::TOKEN_PATH)
    }

    /// The refused write that a provider's error quotes.
    pub(crate) fn write_behind(&self, error: &str) -> Option<Relayed> {
        let number: usize = error
            .split(MARKER)
            .nth(1)?
            .split(|it: char| !it.is_ascii_digit())
            .next()?
            .parse()
            .ok()?;
        self.refused.borrow().get(number).cloned()
    }

    /// Whether the provider has looked at this place, and found nothing.
    pub(crate) fn was_found_vacant(&self, url: &Url) -> bool {
        lock(&self.vacant).contains(&place(url))
    }

    async fn pass(self: Arc<Self>, request: Relayed) -> Answer {
        let is_write = !is_query(&request);
        match (self.role, is_write) {
            (Role::Planner, _) => return refusal("a plan makes no call"),
            (Role::Rehearsal, true) => return self.refuse_in_rehearsal(request),
            (Role::Live, true) => {
                if let Some(answer) = self.steps.hand_over(&request) {
                    return answer.await.unwrap_or_else(|_| refusal("its step has ended"));
                }
                // A read may call an action that is not named like one.
                if !self.steps.allow().await && request.method != Method::POST {
                    return refusal("no step of an apply is under way");
                }
            }
            (_, false) => {}
        }
        let call =
            Call { settings: &self.settings, timeout: WRITE_TIMEOUT, progress: &self.secrets };
        let relayed = async { self.connections.open(call)?.relay(&request, is_write).await };
        let answer = relayed.await.unwrap_or_else(|error| refusal(&error.to_string()));
        if self.role == Role::Rehearsal && request.method == Method::GET {
            let (mut vacant, place) = (lock(&self.vacant), place(&request.url));
            if answer.status == 404 {
                vacant.insert(place)
            } else {
                vacant.remove(&place)
            };
        }
        answer
    }

    fn refuse_in_rehearsal(&self, mut request: Relayed) -> Answer {
        // Only a POST's content tells what it makes.
        if request.method != Method::POST {
            request.body = Vec::new();
        }
        let mut number = 0;
        self.refused.send_modify(|refused| {
            number = refused.len();
            refused.push(request);
        });
        refusal(&format!("{MARKER}{number}"))
    }
}

fn place(url: &Url) -> String {
    url[..url::Position::AfterPath].to_lowercase()
}

fn is_query(request: &Relayed) -> bool {
    let action = cairn_engine::id::name(request.url.path()).to_lowercase();
    request.method.is_safe()
        || (request.method == Method::POST && QUERIES.iter().any(|it| action.starts_with(it)))
}
