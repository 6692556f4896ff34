//! Signing in: which credential the settings choose, and the tokens that it gives.

mod assertion;
mod azure_cli;
mod bridge;
mod certificate;
mod choice;
mod fetch;
mod outcome;
mod tokens;

use std::sync::Arc;

pub(crate) use azure_cli::cli_subscription;
pub(crate) use choice::Credential;
pub(crate) use tokens::Tokens;

use crate::error::{Error, Result};
use crate::http::Transport;
use crate::settings::Variables;

/// What a token is wanted for, and the means to get it.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub(crate) transport: &'a Arc<dyn Transport>,
    pub(crate) variables: &'a Variables,
    pub(crate) scope: &'a str,
    /// Another tenant than the credential's own.
    pub(crate) tenant: Option<&'a str>,
}

/// A credential, or where to read it each time that it is needed: such files are rotated.
#[derive(Clone, PartialEq)]
enum Source {
    Text(String),
    File(String),
}

impl Source {
    fn text(&self) -> Result<String> {
        match self {
            Self::Text(text) => Ok(text.clone()),
            Self::File(path) => {
                let bytes = read_file(path)?;
                let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
                Ok(text.trim().to_owned())
            }
        }
    }
}

fn read_file(path: &str) -> Result<Vec<u8>> {
    fs_err::read(path).map_err(|error| Error::invalid(error.to_string()))
}
