//! `apimanagement:Policy`. A new service has a global policy that only forwards requests.

use async_trait::async_trait;
use cairn_engine::provider::{Observed, ProviderError, ReadHint};
use quick_xml::events::Event;

use crate::members::text;
use crate::resource::{Hooks, Target};

const FIRST_ELEMENTS: [&str; 7] =
    ["policies", "inbound", "backend", "outbound", "on-error", "base", "forward-request"];

pub(super) struct GlobalPolicy;

fn is_untouched(policy: &str) -> bool {
    let mut reader = quick_xml::Reader::from_str(policy);
    loop {
        match reader.read_event() {
            Ok(Event::Eof) => return true,
            Ok(Event::Start(it) | Event::Empty(it))
                if !FIRST_ELEMENTS.iter().any(|name| it.name() == quick_xml::name::QName(name)) =>
            {
                return false;
            }
            Ok(_) => {}
            Err(_) => return false,
        }
    }
}

#[async_trait]
impl Hooks for GlobalPolicy {
    async fn read(
        &self,
        target: &Target<'_>,
        hint: ReadHint<'_>,
    ) -> Result<Option<Observed>, ProviderError> {
        let observed = target.read(hint).await?;
        Ok(observed.map(|it| Observed {
            would_be_overwritten: !text(&it.live, "value").is_none_or(is_untouched),
            ..it
        }))
    }
}
