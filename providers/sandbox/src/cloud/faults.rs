//! Makes calls go wrong, with faults drawn from a seed.

use std::collections::{HashMap, HashSet};

use axum::http::Method;
use serde_json::json;

use super::Cloud;
use super::graph;
use super::resources::not_found;
use crate::http::{Answer, Call, Reply};
use crate::json::set;
use crate::{Fault, Options, invent, operations, quota};

pub(crate) struct Injector {
    rate: f64,
    seed: u64,
    kinds: Vec<Fault>,
    /// How often each request has come. Drawing by that, and not in order of arrival, keeps a run
    /// repeatable.
    attempts: HashMap<String, u64>,
    /// The keys of new resources that the next read will miss.
    unseen: HashSet<String>,
    /// For each namespace that a fault or a caller has touched, whether it is registered.
    pub(crate) registered: HashMap<String, bool>,
}

impl Injector {
    pub(crate) fn new(options: &Options) -> Self {
        Self {
            rate: options.fault_rate,
            seed: options.fault_seed,
            kinds: options.faults.clone(),
            attempts: HashMap::new(),
            unseen: HashSet::new(),
            registered: HashMap::new(),
        }
    }

    /// The fault that meets this call, if any, and a number that picks among its variants.
    fn draw(&mut self, call: &Call, creates: bool) -> Option<(Fault, u8)> {
        let poll = operations::is_poll(&call.id);
        let request = format!("{} {}", call.method, if poll { "poll" } else { &call.id.key });
        let attempt = self.attempts.entry(request.clone()).or_default();
        *attempt += 1;
        let mut random =
            fastrand::Rng::with_seed(invent::number(&format!("{} {attempt} {request}", self.seed)));
        let writes = [Method::PUT, Method::PATCH, Method::DELETE].contains(&call.method);
        let namespace = call.id.namespace().to_lowercase();
        let fits = |fault: &Fault| match fault {
            Fault::Throttle | Fault::Drop | Fault::ServerError => true,
            Fault::LostReply if graph::is_for(call) => !call.method.is_safe(),
            _ if graph::is_for(call) => false,
            Fault::Busy | Fault::LostReply => writes,
            Fault::NotReady => call.method == Method::PUT,
            Fault::FailedCreate | Fault::LateRead => creates,
            Fault::ExpiredToken => poll,
            Fault::Unregistered => {
                let registrable =
                    namespace != "microsoft.resources" && call.id.subscription().is_some();
                creates && registrable && !self.registered.contains_key(&namespace)
            }
        };
        let fitting: Vec<Fault> = self.kinds.iter().copied().filter(fits).collect();
        (random.f64() < self.rate).then(|| Some((random.choice(fitting)?, random.u8(..))))?
    }
}

impl Cloud {
    pub(crate) fn route_with_faults(&mut self, call: &Call) -> Answer {
        if self.faults.rate <= 0.0 {
            return self.route(call);
        }
        let id = &call.id;
        if call.method == Method::GET && self.faults.unseen.remove(&id.key) {
            return Err(not_found(id));
        }
        if call.method == Method::PUT
            && self.faults.registered.get(&id.namespace().to_lowercase()) == Some(&false)
        {
            return Err(unregistered(id.namespace()));
        }
        let creates = call.method == Method::PUT && self.store.get(&id.key).is_none();
        let Some((fault, variant)) = self.faults.draw(call, creates) else {
            return self.route(call);
        };
        self.counts.faults += 1;
        self.inject(call, fault, variant)
    }

    fn inject(&mut self, call: &Call, fault: Fault, variant: u8) -> Answer {
        let id = &call.id;
        Err(match fault {
            Fault::Throttle => self.operations.ask_to_wait(quota::throttled()),
            Fault::Busy => busy(variant),
            Fault::NotReady => not_ready(variant),
            Fault::LostReply => {
                self.route(call)?;
                if variant.is_multiple_of(2) {
                    Reply::error(504, "GatewayTimeout", "The provider did not answer in time.")
                } else {
                    Reply::empty(Reply::HANG_UP)
                }
            }
            Fault::Drop => Reply::empty(Reply::HANG_UP),
            Fault::FailedCreate => return self.fail_create(call),
            Fault::LateRead => {
                let reply = self.route(call)?;
                self.faults.unseen.insert(id.key.clone());
                return Ok(reply);
            }
            Fault::ExpiredToken => {
                Reply::error(401, "ExpiredAuthenticationToken", "The access token has expired.")
            }
            Fault::Unregistered => {
                self.faults.registered.insert(id.namespace().to_lowercase(), false);
                unregistered(id.namespace())
            }
            Fault::ServerError => server_error(variant),
        })
    }

    fn fail_create(&mut self, call: &Call) -> Answer {
        let reply = self.route(call)?;
        // Some requests that look like creates, such as those for tags, store nothing under their
        // own path.
        let Some(stored) = self.store.get(&call.id.key) else { return Ok(reply) };
        let mut failed = (*stored).clone();
        set(&mut failed.body, "properties.provisioningState", "Failed");
        self.store.insert(&call.id.key, failed);
        if self.operations.fail(&call.id.key) { Ok(reply) } else { Err(internal_error()) }
    }
}

fn busy(variant: u8) -> Reply {
    if variant.is_multiple_of(2) {
        return Reply::error(
            409,
            "AnotherOperationInProgress",
            "Another operation is in progress.",
        );
    }
    let cause = json!({
        "code": "RetryableErrorDueToAnotherOperation",
        "message": "A neighbour is being updated.",
    });
    Reply::error_with(429, "RetryableError", "A retryable error occurred.", cause)
}

fn not_ready(variant: u8) -> Reply {
    let (code, message) = match variant % 2 {
        0 => ("PrincipalNotFound", "The principal does not exist yet."),
        _ => ("ReferencedResourceNotProvisioned", "A referenced resource is not ready."),
    };
    Reply::error(400, code, message)
}

fn server_error(variant: u8) -> Reply {
    let page = "<html><body><h2>Service Unavailable</h2></body></html>";
    match variant % 3 {
        0 => Reply::content(503, "text/html", page),
        1 => Reply::empty(502),
        _ => internal_error(),
    }
}

fn internal_error() -> Reply {
    Reply::error(500, "InternalServerError", "An internal error occurred.")
}

fn unregistered(namespace: &str) -> Reply {
    let code = "MissingSubscriptionRegistration";
    let message = format!("The subscription is not registered to use namespace '{namespace}'.");
    let cause = json!({"code": code, "target": namespace, "message": message});
    Reply::error_with(409, code, &message, cause)
}
