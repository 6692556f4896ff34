//! A create that cannot leave an orphan: its first write is in the journal before it leaves.

use cairn_arm::{Answer, Method, Relayed};
use cairn_engine::id;
use cairn_engine::provider::{Call, Effect, Observed, ProviderError};
use cairn_engine::value::Map;
use cairn_engine::value::Value;

use super::Resource;
use super::home::Home;
use super::recover::Trail;
use super::rehearse::{Rehearsed, existing_id};
use super::write::{attended, in_time, wait_for_lock};
use crate::children::Child;
use crate::error::Error;
use crate::gateway::{Errand, FirstWrite, Role, refusal};
use crate::lock;
use crate::protocol::{Applied, Kind, State};
use crate::provider::Family;

type Outcome<T> = Result<T, ProviderError>;

/// One create, once its first write is known.
struct Create<'a> {
    resource: &'a Resource,
    call: Call<'a>,
    home: &'a Home,
    first: FirstWrite,
    /// What was journalled, once the write may have left.
    trail: Option<Trail>,
    /// The first write makes a resource of its own, and does not change another.
    is_own: bool,
    operation: Option<String>,
    /// Its last attempt got no reply.
    is_unanswered: bool,
}

impl Resource {
    pub(super) async fn create(
        &self,
        call: Call<'_>,
        inputs: &Map,
        home: &Home,
    ) -> Outcome<Observed> {
        let config = self.timed_config(inputs, "create", call);
        let plan = async {
            let child = self.child(Role::Live, call.settings, inputs).await?;
            let known =
                lock(&self.planned_creates).remove(&super::hash_of([call.settings, &config]));
            if let Some(planned) = known {
                return Ok((child, planned));
            }
            child.plugin.validate(Kind::Resource, &self.terraform, &config).await?;
            let planned = child.plugin.plan(&self.terraform, None, &config).await?.planned;
            Ok::<_, Error>((child, planned))
        };
        let is_rehearsed = self.provider.family == Family::Azure;
        // The two children start side by side.
        let warm = async {
            if is_rehearsed {
                drop(self.child(Role::Rehearsal, call.settings, inputs).await)
            }
        };
        let (child, planned) = tokio::join!(plan, warm).0?;
        let rehearsed = match is_rehearsed {
            true => self.first_write(call.settings, inputs, &planned, &config).await?,
            false => Rehearsed::WritesNothing,
        };
        let _files = self.write_assets(call, &child, inputs).await?;
        let apply = child.plugin.apply(&self.terraform, None, Some((&planned, &config)));
        match rehearsed {
            Rehearsed::Exists(id) => Err(self.taken(&id)),
            Rehearsed::Writes { request, is_vacant } => {
                let mut create = self.begin(call, home, *request, is_vacant, &planned).await?;
                let applied = create.run(&child, apply).await?;
                create.conclude(inputs, applied).await
            }
            Rehearsed::WritesNothing => {
                if self.provider.family == Family::Other {
                    call.progress.intends(Trail::default().to_private()).await?;
                }
                self.created(inputs, attended(call, &child, "", apply).await).map_err(
                    |(error, partial)| {
                        let effect =
                            if error.is_interruption() && self.provider.family == Family::Other {
                                Effect::Uncertain
                            } else {
                                Effect::Refused
                            };
                        ProviderError { partial, ..error.with_effect(effect) }
                    },
                )
            }
        }
    }

    /// With an error comes what the provider says that it has left.
    fn created(
        &self,
        inputs: &Map,
        applied: Applied,
    ) -> Result<Observed, (Error, Option<Box<Observed>>)> {
        let has_id =
            |it: &State| !it.object["id"].is_blank() || self.terraform.block.field("id").is_none();
        let observed = applied
            .state
            .filter(|it| applied.outcome.is_ok() || has_id(it))
            .map(|it| self.observed("", inputs, &it));
        match (applied.outcome, observed) {
            (Ok(()), Some(observed)) => Ok(observed),
            (Ok(()), None) => {
                Err((Error::protocol("it lost sight of the resource that it had created"), None))
            }
            (Err(error), observed) => Err((error, observed.map(Box::new))),
        }
    }

    fn taken(&self, id: &str) -> ProviderError {
        ProviderError::refused(format!("{id} already exists, and this declaration did not make it"))
            .hint(format!(
                "give it another name; or, if nothing else manages it, the option `import: {id}`"
            ))
    }

    async fn begin<'a>(
        &'a self,
        call: Call<'a>,
        home: &'a Home,
        request: Relayed,
        is_vacant: bool,
        planned: &State,
    ) -> Outcome<Create<'a>> {
        let name = id::name(request.url.path()).to_lowercase();
        let mut is_given =
            |it: &Value| it.as_str().is_some_and(|it| it.to_lowercase().contains(&name));
        let is_drawn = request.method == Method::PUT
            && uuid::Uuid::try_parse(&name).is_ok()
            && !planned.object.values().any(|it| it.any(&mut is_given));
        let mut is_own = request.method == Method::POST || is_drawn || is_vacant;
        // A few types never look whether their resource exists, and would overwrite it.
        if !is_own
            && self.is_owner
            && let Some(address) = self.address_of_made(call, &request, planned)?
        {
            if self.provider.children.connections.open(call)?.get(&address.1).await?.is_some() {
                return Err(self.taken(&address.0));
            }
            is_own = true;
        }
        Ok(Create {
            resource: self,
            call,
            home,
            first: FirstWrite { request, is_drawn },
            trail: None,
            is_own,
            operation: None,
            is_unanswered: false,
        })
    }

    /// The ID that a request writes and how to read it, if that is a resource with the declared
    /// name, of a kind that only a create makes.
    fn address_of_made(
        &self,
        call: Call<'_>,
        request: &Relayed,
        planned: &State,
    ) -> Outcome<Option<(String, cairn_arm::Request)>> {
        let session = self.provider.children.connections.open(call)?;
        let address = super::recover::address(&session, &request.url)
            .filter(|_| request.method == Method::PUT);
        let is_made = |it: &&cairn_catalog::Resource| it.deletable && it.singleton.is_none();
        Ok(address.filter(|(path, _)| {
            planned.object["name"].as_str().is_some_and(|name| id::same(name, id::name(path)))
                && !path.contains("/configurations/")
                && cairn_catalog::resources_at(path).iter().any(is_made)
        }))
    }
}

impl Create<'_> {
    async fn run(
        &mut self,
        child: &Child,
        apply: impl Future<Output = Applied>,
    ) -> Outcome<Applied> {
        let call = self.call;
        let Some(gateway) = &child.gateway else { return Ok(apply.await) };
        // Two creates with the same first write could not be told apart. Of two for one place, the
        // second then finds that it exists.
        let mut turn = match self.is_own {
            true => Some(self.resource.provider.children.turn(self.first.pattern()).await),
            // Other steps write to the same resource, so any of those writes may be this one's.
            false => self.journal(&self.first.request.clone()).await.map(|()| None)?,
        };
        let mut step = gateway.steps.begin("", self.is_own.then(|| self.first.clone()));
        let mut apply = std::pin::pin!(in_time(call, apply));
        loop {
            let errand = tokio::select! {
                applied = &mut apply => return Ok(applied),
                Some(errand) = step.errands.recv() => errand,
            };
            match errand {
                Errand::Allow(leave) => {
                    wait_for_lock(call).await;
                    let _ = leave.send(());
                }
                Errand::Send(request, reply) => {
                    let answer =
                        self.send(&request).await.unwrap_or_else(|error| refusal(&error.message));
                    if (200..300).contains(&answer.status) {
                        step.stop_awaiting();
                        turn.take_if(|_| self.first.is_drawn || request.method == Method::POST);
                    }
                    drop(reply.send(answer));
                }
            }
        }
    }

    async fn journal(&mut self, request: &Relayed) -> Outcome<()> {
        let session = self.resource.provider.children.connections.open(self.call)?;
        let trail = Trail::of(&session, request, self.is_own).await?;
        // Nobody else can have come up with the same name, so whatever is found there is ours.
        if self.first.is_drawn {
            self.call.progress.accepted("");
        }
        self.call.progress.intends(self.home.noted_in(trail.to_private())).await?;
        self.trail = Some(trail);
        Ok(())
    }

    async fn send(&mut self, request: &Relayed) -> Outcome<Answer> {
        if self.trail.is_none() || self.first.is_drawn {
            self.journal(request).await?;
        }
        self.is_unanswered = true;
        let answer =
            self.resource.provider.children.connections.open(self.call)?.relay(request, true).await;
        self.is_unanswered = answer
            .as_ref()
            .map_or_else(|error| error.effect() != Effect::Refused, |it| it.status >= 500);
        let answer = answer?;
        if let Some(trail) = &mut self.trail
            && request.method == Method::POST
            && trail.learn(&answer)
        {
            self.call.progress.accepted("");
            self.call.progress.intends(self.home.noted_in(trail.to_private())).await?;
        }
        if (200..300).contains(&answer.status) {
            self.call.progress.accepted(answer.operation.as_deref().unwrap_or_default());
            self.operation = Some(answer.operation.clone().unwrap_or_default());
        }
        Ok(answer)
    }

    /// A provider often reports no state for something that it did make.
    async fn conclude(self, inputs: &Map, applied: Applied) -> Outcome<Observed> {
        let (error, partial) = match self.resource.created(inputs, applied) {
            Ok(observed) => return Ok(observed),
            Err(failure) => failure,
        };
        if let Some(id) = existing_id(&error).filter(|_| self.operation.is_none()) {
            return Err(self.resource.taken(&id));
        }
        let is_rejected = self.is_own && self.operation.is_none() && !self.is_unanswered;
        let Some(trail) = self.trail.filter(|_| !is_rejected) else {
            return Err(error.with_effect(Effect::Refused));
        };
        if partial.is_some() || matches!(error, Error::Timeout) {
            return Err(ProviderError { partial, ..error.with_effect(Effect::Uncertain) });
        }
        // With no reply, only the engine can judge whether what is there came of this write.
        let found = match self.is_unanswered {
            true => Err(Error::Timeout),
            false => {
                self.resource.follow(self.call, inputs, &trail, self.operation.as_deref()).await
            }
        };
        Err(match found {
            Ok(Some(left)) => {
                ProviderError { partial: Some(Box::new(left)), ..error.with_effect(Effect::Failed) }
            }
            Ok(None) if !error.is_interruption() => error.with_effect(Effect::Refused),
            _ => error.with_effect(Effect::Uncertain),
        })
    }
}
