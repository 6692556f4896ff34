//! `azblob://CONTAINER/PATH?storage_account=NAME&endpoint=URL`.

use cairn_engine::error::EngineError;
use percent_encoding::percent_decode_str;
use url::Url;

/// Where a state is. It holds no credential, so it can be shown.
#[derive(Debug, PartialEq)]
pub(crate) struct Address {
    pub(crate) container: String,
    pub(crate) path: String,
    pub(crate) account: String,
    pub(crate) endpoint: Option<String>,
    /// The URL on either side of the end of its path.
    spelled: (String, String),
}

impl Address {
    /// No error quotes the text, into which a signature may have been pasted.
    pub(crate) fn parse(text: &str) -> Result<Self, EngineError> {
        let url = Url::parse(text).map_err(|error| invalid(&format!("cannot be read: {error}")))?;
        let (mut account, mut endpoint) = (None, None);
        for (name, value) in url.query_pairs() {
            match &*name {
                "storage_account" => account = Some(value.into_owned()),
                "endpoint" if !value.contains(['?', '@']) => endpoint = Some(value.into_owned()),
                _ => {
                    return Err(invalid("takes only `storage_account` and a plain `endpoint`")
                        .hint("put a signature in ARM_SAS_TOKEN, or a key in ARM_ACCESS_KEY"));
                }
            }
        }
        let container = url.host_str().filter(|container| container == &url.authority());
        let container = container.ok_or_else(|| invalid("names no container"))?;
        let path = percent_decode_str(url.path().trim_start_matches('/')).decode_utf8_lossy();
        if path.split('/').any(str::is_empty) || url.fragment().is_some() {
            return Err(invalid("names no blob"));
        }
        let query = url.query().unwrap_or_default().to_owned();
        Ok(Self {
            container: container.to_owned(),
            path: path.into_owned(),
            account: account.ok_or_else(|| invalid("names no storage account"))?,
            endpoint,
            spelled: (format!("azblob://{container}{}", url.path()), query),
        })
    }

    /// The URL of the blob whose name is the state's with `suffix` added.
    pub(crate) fn describe(&self, suffix: &str) -> String {
        format!("{}{suffix}?{}", self.spelled.0, self.spelled.1)
    }
}

fn invalid(fault: &str) -> EngineError {
    EngineError::state(format!("the state's azblob:// URL {fault}"))
        .hint("write azblob://CONTAINER/PATH?storage_account=NAME")
}

#[cfg(test)]
mod tests {
    use super::Address;

    #[test]
    fn reads_each_part() {
        let text = "azblob://state/team%20a/prod.json?storage_account=acme&endpoint=http://127.0.0.1:1/acme";
        let address = Address::parse(text).unwrap();
        assert_eq!((&*address.container, &*address.path), ("state", "team a/prod.json"));
        assert_eq!(address.account, "acme");
        assert_eq!(address.endpoint.as_deref(), Some("http://127.0.0.1:1/acme"));
        assert_eq!(address.describe(""), text);
    }

    #[test]
    fn names_the_fault_and_quotes_no_credential() {
        for (text, fault) in [
            ("azblob://state/prod", "no storage account"),
            ("azblob://state?storage_account=a", "no blob"),
            ("azblob://state/folder/?storage_account=a", "no blob"),
            ("azblob:///prod?storage_account=a", "no container"),
            ("azblob://me:hush@state/prod?storage_account=a", "no container"),
            ("azblob://state/prod?storage_account=a&sig=hush", "takes only"),
            ("azblob://state/prod?storage_account=a&endpoint=https://h?sig=hush", "takes only"),
        ] {
            let message = Address::parse(text).unwrap_err().message;
            assert!(message.contains(fault) && !message.contains("hush"), "{message}");
        }
    }
}
