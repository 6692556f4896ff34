//! The job's variables. No error quotes a value, since it may hold a credential.

use cairn_arm::is_loopback;
use url::Url;

use super::error::{CommentError, Result};

/// The first of these that has a value.
pub(super) fn optional(names: &[&str]) -> Option<String> {
    let values = names.iter().filter_map(|name| std::env::var(name).ok());
    // Azure Pipelines leaves `$(Name)` as it is when there is no such variable.
    values.map(|it| it.trim().to_owned()).find(|it| !it.is_empty() && !it.starts_with("$("))
}

pub(super) fn required(name: &'static str) -> Result<String> {
    optional(&[name]).ok_or(CommentError::Variable { name, problem: "is not set" })
}

pub(super) fn number(name: &'static str) -> Result<Option<u64>> {
    let number = optional(&[name]).map(|text| text.parse()).transpose();
    number.map_err(|_| CommentError::Variable { name, problem: "is not a number" })
}

/// An address that a token may be sent to.
pub(super) fn api_root(name: &'static str) -> Result<Url> {
    let unfit = |problem| CommentError::Variable { name, problem };
    let url = Url::parse(&required(name)?).map_err(|_| unfit("is not a URL"))?;
    if !(url.scheme() == "https" || url.scheme() == "http" && is_loopback(&url)) {
        return Err(unfit("must start with https://, since the token is sent there"));
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err(unfit("must not hold a user or a password"));
    }
    Ok(url)
}
