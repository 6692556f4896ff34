//! The reads that a plan needs. A pass only asks for them; they are made here, and handed to the
//! next as facts.

use std::collections::HashMap;

use futures::StreamExt;

use crate::provider::ProviderError;
use crate::reads::{Answer, READS_AT_ONCE, Read};
use crate::stack::NodeId;

/// Every read made so far, by the node that asked.
#[derive(Default)]
pub(super) struct Facts(HashMap<NodeId, Vec<Fact>>);

struct Fact {
    read: Read,
    answer: Result<Answer, ProviderError>,
}

impl Facts {
    pub(super) fn answer(
        &self,
        node: NodeId,
        read: &Read,
    ) -> Option<&Result<Answer, ProviderError>> {
        let fact = self.0.get(&node)?.iter().find(|fact| fact.read.asks_the_same(read))?;
        Some(&fact.answer)
    }

    pub(super) async fn gather(&mut self, reads: Vec<(NodeId, Read)>) {
        let make = async |(node, read): (NodeId, Read)| (node, read.make().await, read);
        let mut answers = futures::stream::iter(reads).map(make).buffer_unordered(READS_AT_ONCE);
        while let Some((node, answer, read)) = answers.next().await {
            self.0.entry(node).or_default().push(Fact { read, answer });
        }
    }
}
