//! A state that was saved after the present one, which version control has since taken back.

use super::format::{self, digest};
use super::writer::Writer;
use super::{Part, State, history};
use crate::error::EngineError;

/// A state that may know more of the cloud than the present one does. Its secrets are sealed.
#[derive(Clone)]
pub struct LaterState {
    pub(crate) state: State,
    /// The present state is known to be an earlier version, and not merely another.
    pub(crate) is_certain: bool,
    /// The command that restores it.
    pub(crate) way_back: String,
}

impl LaterState {
    /// From a state file that was found elsewhere, if it can be read.
    pub fn parse(file: &[u8], way_back: String) -> Option<Self> {
        Some(Self { state: format::parse(file).ok()?.state, is_certain: true, way_back })
    }

    /// What the history says of the state file that `writer` has open.
    pub(super) async fn in_history(writer: &Writer) -> Result<Precedence, EngineError> {
        let versions = history::list(&*writer.store).await?;
        let Some(newest) = versions.last() else { return Ok(Precedence::Unknown) };
        if writer.is_current(newest) {
            return Ok(Precedence::Newest);
        }
        let file = writer.store.read(Part::Version(&newest.name)).await?.unwrap_or_default();
        let later = Self::parse(&file, format!("cairn state rollback {}", newest.number));
        let is_certain = versions.iter().any(|version| writer.is_current(version));
        let later = later.filter(|_| newest.holds(&digest(&file)));
        Ok(later
            .map_or(Precedence::Unknown, |it| Precedence::Before(Self { is_certain, ..it }.into())))
    }
}

/// How a state file stands to the history beside it.
#[derive(Clone, Default)]
pub enum Precedence {
    /// There is no history, as in a fresh clone.
    #[default]
    Unknown,
    /// It is the last one that was saved there.
    Newest,
    /// Another was saved last.
    Before(Box<LaterState>),
}
