//! A create with its writes refused. It shows whether the resource exists, and where a real one
//! would write first: a request does not say which step it belongs to.

use std::time::Duration;

use cairn_arm::{Method, Relayed};
use cairn_engine::provider::Settings;
use cairn_engine::value::Map;

use super::Resource;
use crate::children::Child;
use crate::error::{Error, Result};
use crate::gateway::Role;
use crate::lock;
use crate::protocol::State;

/// After this, a provider is taken to be retrying a refused write.
const PATIENCE: Duration = Duration::from_secs(20);

pub(super) enum Rehearsed {
    /// The provider has found the resource, with this ID.
    Exists(String),
    /// `is_vacant` says that the provider had found nothing where it writes.
    Writes {
        request: Box<Relayed>,
        is_vacant: bool,
    },
    WritesNothing,
}

impl Resource {
    /// [`Self::rehearse`], unless a resource that differs only in its name and tags has shown that
    /// the provider looks at the path which ends in the name, and then writes there.
    pub(super) async fn first_write(
        &self,
        settings: &Settings,
        inputs: &Map,
        planned: &State,
        config: &Map,
    ) -> Result<Rehearsed> {
        let is_plain =
            |name: &&str| name.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_".contains(&it));
        let Some(name) =
            inputs["name"].as_str().filter(|it| self.is_owner && !it.is_empty()).filter(is_plain)
        else {
            return self.rehearse(settings, inputs, planned, config).await;
        };
        let mut others = inputs.clone();
        others.retain(|input, _| !["name", "tags"].contains(&input.as_str()));
        let likeness = super::hash_of([settings, &others]);
        let alike = lock(&self.rehearsed).get(&likeness).cloned();
        if let Some(mut request) = alike {
            request.url.path_segments_mut().into_iter().for_each(|mut it| _ = it.pop().push(name));
            return Ok(Rehearsed::Writes { request: Box::new(request), is_vacant: true });
        }
        let rehearsed = self.rehearse(settings, inputs, planned, config).await?;
        if let Rehearsed::Writes { request, is_vacant: true } = &rehearsed
            && request.method == Method::PUT
            && request.url.path().rsplit('/').next() == Some(name)
            && !config.iter().any(|(input, it)| input != "name" && it.as_str() == Some(name))
        {
            lock(&self.rehearsed).insert(likeness, Relayed::clone(request));
        }
        Ok(rehearsed)
    }

    pub(super) async fn rehearse(
        &self,
        settings: &Settings,
        inputs: &Map,
        planned: &State,
        config: &Map,
    ) -> Result<Rehearsed> {
        let child = self.child(Role::Rehearsal, settings, inputs).await?;
        let Some(gateway) = &child.gateway else { return Ok(Rehearsed::WritesNothing) };
        let refused_before = gateway.refused.borrow().len();
        let outcome = tokio::time::timeout(PATIENCE, self.attempt(&child, planned, config)).await;
        match outcome {
            Ok(Err(error)) if let Some(request) = gateway.write_behind(&error.to_string()) => {
                Ok(Rehearsed::Writes {
                    is_vacant: gateway.was_found_vacant(&request.url),
                    request: Box::new(request),
                })
            }
            Ok(Ok(exists @ Rehearsed::Exists(_))) => Ok(exists),
            Ok(outcome) if gateway.refused.borrow().len() == refused_before => outcome,
            // The provider may have swallowed a refusal, or that was another step's.
            _ => self.rehearse_alone(settings, inputs, planned, config).await,
        }
    }

    async fn rehearse_alone(
        &self,
        settings: &Settings,
        inputs: &Map,
        planned: &State,
        config: &Map,
    ) -> Result<Rehearsed> {
        let _permit = self.provider.children.private_rehearsals.acquire().await;
        let child =
            self.provider.own_child(Role::Rehearsal, settings, self.names_a_file(inputs)).await?;
        let Some(gateway) = &child.gateway else { return Ok(Rehearsed::WritesNothing) };
        gateway.secrets.learn(inputs);
        let mut refused = gateway.refused.subscribe();
        let outcome = tokio::select! {
            outcome = self.attempt(&child, planned, config) => outcome,
            _ = refused.changed() => Ok(Rehearsed::WritesNothing),
        };
        child.plugin.process.end().await;
        let first = gateway.refused.borrow().first().cloned();
        first.map_or(outcome, |request| {
            Ok(Rehearsed::Writes {
                is_vacant: gateway.was_found_vacant(&request.url),
                request: Box::new(request),
            })
        })
    }

    async fn attempt(&self, child: &Child, planned: &State, config: &Map) -> Result<Rehearsed> {
        // An upload opens its file before it writes anything.
        for name in config
            .values()
            .filter_map(|it| it.as_str())
            .filter(|it| crate::names::translate::is_file_name(it))
        {
            fs_err::write(child.folder.path().join(name), [0; 512])?;
        }
        match child.plugin.apply(&self.terraform, None, Some((planned, config))).await.outcome {
            Ok(()) => Ok(Rehearsed::WritesNothing),
            Err(error) => existing_id(&error).map(Rehearsed::Exists).ok_or(error),
        }
    }
}

/// The ID in the error with which azurerm and azuread refuse to create what exists.
pub(super) fn existing_id(error: &Error) -> Option<String> {
    let text = error.to_string();
    let before = text.split_once("\" already exists")?.0;
    // An association has the ID of the first of the two.
    let rest =
        before.split_once("with the ID \"").or(before.split_once("association between \""))?.1;
    rest.split('"').next().map(str::to_owned)
}
