//! The few Blob service calls that blobs and static websites need, under `/blob/{account}/`.

use axum::http::Method;
use base64::prelude::{BASE64_STANDARD, Engine};
use md5::{Digest, Md5};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value, json};

use crate::CLIENT;
use crate::cloud::Cloud;
use crate::http::{Answer, Call, Reply};
use crate::id::Id;
use crate::json::text;
use crate::kinds::STORAGE_ACCOUNT;
use crate::store::Resource;

pub(super) const METADATA: &str = "x-ms-meta-";
const PROPERTIES: [&str; 6] = [
    "cache-control",
    "content-disposition",
    "content-encoding",
    "content-language",
    "content-md5",
    "content-type",
];
const NO_WEBSITE: &str = "<Enabled>false</Enabled>";

impl Cloud {
    pub(crate) fn blob_service(&mut self, call: &Call) -> Answer {
        let (account, container, blob) = account_and_path(self, call)?;
        if container.is_empty() && call.parameter("comp") == Some("properties") {
            return self.service_properties(call, &account);
        }
        if container.is_empty() {
            return Err(error(400, "UnsupportedQueryParameter"));
        }
        let container = container_id(&account, container);
        if blob.is_empty() && call.parameter("restype") == Some("container") {
            return self.container(call, &container);
        }
        if self.store.get(&container.key).is_none() {
            return Err(error(404, "ContainerNotFound"));
        }
        if blob.is_empty() {
            return Err(error(400, "UnsupportedQueryParameter"));
        }
        // Unlike the rest of the key, a blob's name keeps its case and may hold slashes.
        self.blob(
            call,
            &format!("{}/$blobs/{}", container.key, utf8_percent_encode(blob, NON_ALPHANUMERIC)),
        )
    }

    /// Of the service's properties, only the static website is kept.
    fn service_properties(&mut self, call: &Call, account: &Id) -> Answer {
        let key = format!("{}/$website/default", account.key);
        if call.method == Method::GET {
            let stored = self.store.get(&key);
            let website =
                stored.as_ref().and_then(|stored| stored.sent.as_str()).unwrap_or(NO_WEBSITE);
            return Ok(xml(
                200,
                "StorageServiceProperties",
                &format!("<StaticWebsite>{website}</StaticWebsite>"),
            ));
        }
        let request = String::from_utf8_lossy(&call.body);
        let website = request
            .split_once("<StaticWebsite>")
            .and_then(|(_, rest)| rest.split_once("</StaticWebsite>"));
        if let Some((website, _)) = website {
            let container = container_id(account, "$web");
            if website.contains("<Enabled>true<") && self.store.get(&container.key).is_none() {
                self.write_unchecked(&container, json!({}), CLIENT);
            }
            self.store.insert(&key, Resource { sent: website.into(), ..Resource::default() });
        }
        Ok(Reply::empty(202))
    }

    /// Unlike a blob that is put whole, this one gets no MD5 of the service's own.
    fn commit_blocks(&mut self, call: &Call, key: &str) -> Answer {
        let list = String::from_utf8_lossy(&call.body);
        let ids = list.split("<Latest>").skip(1).filter_map(|rest| rest.split('<').next());
        let keys: Vec<_> = ids.map(|id| block_key(key, id)).collect();
        let mut content = Vec::new();
        for key in &keys {
            let block =
                self.store.get(key).and_then(|it| BASE64_STANDARD.decode(it.sent.as_str()?).ok());
            content.extend(block.ok_or_else(|| error(400, "InvalidBlockList"))?);
        }
        keys.iter().for_each(|key| self.store.remove(key));
        let usual = [
            ("x-ms-blob-type", "BlockBlob"),
            ("x-ms-access-tier", "Hot"),
            ("content-type", "application/octet-stream"),
        ];
        let headers = usual
            .into_iter()
            .map(|(name, value)| (name.to_owned(), value.into()))
            .chain(described(call));
        let sent = BASE64_STANDARD.encode(content).into();
        self.store.insert(
            key,
            Resource { body: headers.collect::<Map<_, _>>().into(), sent, ..Resource::default() },
        );
        Ok(Reply::empty(201))
    }

    /// A blob's `body` holds the headers that describe it, and its `sent` the content in base64.
    fn blob(&mut self, call: &Call, key: &str) -> Answer {
        let old = self.store.get(key);
        if let (&Method::PUT, Some("block"), Some(id)) =
            (&call.method, call.parameter("comp"), call.parameter("blockid"))
        {
            let sent = BASE64_STANDARD.encode(&call.body).into();
            self.store.insert(&block_key(key, id), Resource { sent, ..Resource::default() });
            return Ok(Reply::empty(201));
        }
        if call.method == Method::PUT && call.parameter("comp") == Some("blocklist") {
            return self.commit_blocks(call, key);
        }
        if call.method == Method::PUT && call.parameter("comp").is_none() {
            if old.is_some() && call.header("if-none-match") == Some("*") {
                return Err(error(409, "BlobAlreadyExists"));
            }
            let blob = upload(call)?;
            let reply = Reply::empty(201).with("content-md5", text(&blob.body, "content-md5"));
            self.store.insert(key, blob);
            return Ok(reply);
        }
        let mut blob = Resource::clone(&*old.ok_or_else(|| error(404, "BlobNotFound"))?);
        let mut headers = blob.body.as_object().cloned().unwrap_or_default();
        match (&call.method, call.parameter("comp")) {
            (&Method::GET | &Method::HEAD, None) => {
                let content = BASE64_STANDARD
                    .decode(blob.sent.as_str().unwrap_or_default())
                    .unwrap_or_default();
                let reply = Reply { body: content.into(), ..Reply::empty(200) };
                return Ok(headers.iter().fold(reply, |reply, (name, value)| {
                    reply.with(name, value.as_str().unwrap_or_default())
                }));
            }
            (&Method::DELETE, None) => {
                self.store.remove(key);
                return Ok(Reply::empty(202));
            }
            (&Method::PUT, Some("properties")) => {
                headers.retain(|name, _| !PROPERTIES.contains(&name.as_str()));
                headers.extend(properties(call));
            }
            (&Method::PUT, Some("metadata")) => {
                headers.retain(|name, _| !name.starts_with(METADATA));
                headers.extend(copied(call, METADATA));
            }
            (&Method::PUT, Some("tier")) => headers.extend(copied(call, "x-ms-access-tier")),
            _ => return Err(error(400, "UnsupportedQueryParameter")),
        }
        blob.body = headers.into();
        self.store.insert(key, blob);
        Ok(Reply::empty(200))
    }
}

/// The account that a call is for, the first segment of its path there, and the rest.
pub(super) fn account_and_path<'a>(
    cloud: &Cloud,
    call: &'a Call,
) -> Answer<(Id, &'a str, &'a str)> {
    if call.header("authorization").is_none() && call.parameter("sig").is_none() {
        return Err(error(401, "NoAuthenticationInformation"));
    }
    let mut parts = call.path.trim_start_matches('/').splitn(4, '/').skip(1);
    let [account, first, rest] = [(); 3].map(|()| parts.next().unwrap_or_default());
    Ok((
        cloud.named(STORAGE_ACCOUNT, account).ok_or_else(|| error(404, "ResourceNotFound"))?,
        first,
        rest,
    ))
}

fn container_id(account: &Id, name: &str) -> Id {
    account.child(&format!("blobServices/default/containers/{name}"))
}

fn upload(call: &Call) -> Answer<Resource> {
    let kind = call.header("x-ms-blob-type").ok_or_else(|| error(400, "MissingRequiredHeader"))?;
    let mut headers = Map::new();
    headers.insert("x-ms-blob-type".into(), kind.into());
    headers.insert(
        "content-type".into(),
        call.header("content-type").unwrap_or("application/octet-stream").into(),
    );
    if kind == "BlockBlob" {
        let hash = BASE64_STANDARD.encode(Md5::digest(&call.body));
        if call.header("content-md5").is_some_and(|given| given != hash) {
            return Err(error(400, "Md5Mismatch"));
        }
        headers.insert("content-md5".into(), hash.into());
        headers.insert("x-ms-access-tier".into(), "Hot".into());
    }
    headers.extend(described(call));
    Ok(Resource {
        body: headers.into(),
        sent: BASE64_STANDARD.encode(&call.body).into(),
        ..Resource::default()
    })
}

fn block_key(blob: &str, id: &str) -> String {
    format!("{blob}.{}", utf8_percent_encode(id, NON_ALPHANUMERIC))
}

/// The headers that a write gives its blob.
fn described(call: &Call) -> impl Iterator<Item = (String, Value)> {
    properties(call).chain(copied(call, METADATA)).chain(copied(call, "x-ms-access-tier"))
}

fn properties(call: &Call) -> impl Iterator<Item = (String, Value)> {
    PROPERTIES.iter().filter_map(|name| {
        Some(((*name).to_owned(), call.header(&format!("x-ms-blob-{name}"))?.into()))
    })
}

/// The request's headers whose names start with `prefix`.
pub(super) fn copied(call: &Call, prefix: &str) -> impl Iterator<Item = (String, Value)> {
    let headers = call.headers.iter().filter(move |(name, _)| name.as_str().starts_with(prefix));
    headers.filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.into())))
}

pub(super) fn xml(status: u16, root: &str, content: &str) -> Reply {
    Reply::content(
        status,
        "application/xml",
        format!(r#"<?xml version="1.0" encoding="utf-8"?><{root}>{content}</{root}>"#),
    )
}

pub(super) fn error(status: u16, code: &str) -> Reply {
    xml(status, "Error", &format!("<Code>{code}</Code><Message>{code}</Message>"))
        .with("x-ms-error-code", code)
}
