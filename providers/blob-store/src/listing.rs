//! Lists of blobs, by the start of their names.

use cairn_arm::{BlobRequest, Method};
use cairn_engine::error::EngineError;
use cairn_engine::id;
use serde::Deserialize;

use crate::blobs::{Blobs, HISTORY};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Page {
    blobs: Entries,
    #[serde(default)]
    next_marker: String,
}

#[derive(Deserialize)]
struct Entries {
    #[serde(default, rename = "Blob")]
    all: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Entry {
    name: String,
}

impl Page {
    fn parse(xml: &[u8]) -> Result<Self, quick_xml::DeError> {
        quick_xml::de::from_reader(xml)
    }

    fn names(&self) -> impl Iterator<Item = String> {
        self.blobs.all.iter().map(|blob| blob.name.clone())
    }
}

impl Blobs {
    pub(crate) async fn list_history(&self) -> Result<Vec<String>, EngineError> {
        let paths = self.list(&format!("{}{HISTORY}", self.address.path)).await?;
        Ok(paths.iter().map(|path| id::name(path).to_owned()).collect())
    }

    pub(crate) async fn list(&self, prefix: &str) -> Result<Vec<String>, EngineError> {
        let list = BlobRequest::new(Method::GET, &self.address.container)
            .query("restype", "container")
            .query("comp", "list")
            .query("prefix", prefix);
        let (mut names, mut request) = (Vec::new(), list.clone());
        loop {
            let reply = self.send(request).await.map_err(|error| self.explain(error))?;
            let page = Page::parse(&reply.body).map_err(|error| {
                EngineError::state(format!(
                    "cannot list the container `{}`: {error}",
                    self.address.container
                ))
            })?;
            names.extend(page.names());
            if page.next_marker.is_empty() {
                return Ok(names);
            }
            request = list.clone().query("marker", page.next_marker);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Page;

    fn page(content: &str) -> Page {
        let head = "\u{feff}<?xml version=\"1.0\" encoding=\"utf-8\"?>";
        let xml =
            format!("{head}<EnumerationResults Container=\"c\">{content}</EnumerationResults>");
        Page::parse(xml.as_bytes()).unwrap()
    }

    #[test]
    fn a_page_gives_its_names_and_its_marker_unescaped() {
        let blob = |name| format!("<Blob><Name>r&amp;d.history/{name}</Name><Properties/></Blob>");
        let blobs = blob("1") + &blob("2");
        let full = page(&format!("<Blobs>{blobs}</Blobs><NextMarker>r&amp;d</NextMarker>"));
        assert_eq!(full.names().collect::<Vec<_>>(), ["r&d.history/1", "r&d.history/2"]);
        assert_eq!(full.next_marker, "r&d");

        let last = page("<Prefix>p</Prefix><Blobs /><NextMarker />");
        assert_eq!((last.names().count(), &*last.next_marker), (0, ""));
    }

    #[test]
    fn a_page_from_a_proxy_is_not_an_empty_history() {
        assert!(Page::parse(b"<html><body>Sign in</body></html>").is_err());
    }
}
