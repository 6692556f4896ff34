//! Fetches a remote asset.

use std::fs::File;
use std::io::Seek;
use std::sync::Arc;

use reqwest::Method;
use url::Url;

use super::Session;
use super::exchange::Service;
use crate::error::{Error, Result};
use crate::http::spool_error;
use crate::http::{CONTENT_LIMIT, Outgoing};
use crate::purpose::Purpose;

const MAX_REDIRECTS: usize = 10;

impl Session<'_> {
    /// The content at an HTTP address, in a temporary file. No credentials go with it, so redirects are followed,
    /// except from HTTPS to plain HTTP.
    pub async fn download(&self, address: &str) -> Result<File> {
        let invalid = |error| Error::invalid(format!("the asset's address is not a URL: {error}"));
        let mut url = Url::parse(address).map_err(invalid)?;
        for _ in 0..=MAX_REDIRECTS {
            let sink = Arc::new(tempfile::tempfile().map_err(spool_error)?);
            let outgoing = Outgoing {
                reply_limit: CONTENT_LIMIT,
                sink: Some(sink.clone()),
                ..Outgoing::new(Method::GET, url)
            };
            let error = match self.exchange(Service::Anonymous, Purpose::Read, &outgoing).await {
                Ok(_) => {
                    return (&*sink).rewind().and_then(|()| sink.try_clone()).map_err(spool_error);
                }
                Err(error) => error.context("cannot download the asset"),
            };
            let next =
                error.fault().and_then(|fault| outgoing.url.join(fault.redirect.as_ref()?).ok());
            let is_safe = |next: &Url| ["https", outgoing.url.scheme()].contains(&next.scheme());
            url = next.filter(is_safe).ok_or(error.hint("check the asset's address"))?;
        }
        Err(Error::unexpected("the asset's address redirects without end"))
    }
}
