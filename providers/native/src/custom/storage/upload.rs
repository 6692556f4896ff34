//! Sends content to a block blob, a block at a time, so that memory does not grow with its size.

use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use cairn_arm::{BlobRequest, Method};
use cairn_engine::asset::Asset;
use cairn_engine::files::Reader;
use cairn_engine::provider::ProviderError;
use md5::{Digest, Md5};

use crate::custom::base::Place;

const BLOCK_BYTES: u64 = 8 << 20;
const BLOB_MD5: &str = "x-ms-blob-content-md5";

fn next_block(content: &mut Reader) -> Result<Vec<u8>, ProviderError> {
    let mut block = Vec::new();
    let read = content.take(BLOCK_BYTES).read_to_end(&mut block);
    read.map(|_| block).map_err(|error| ProviderError::refused(error.to_string()))
}

impl Place<'_> {
    async fn content(&self, asset: &Asset) -> Result<Reader, ProviderError> {
        match asset.url() {
            Some(url) => Ok(Box::new(self.session.download(url).await?)),
            None => asset.open().map_err(|error| ProviderError::refused(error.to_string())),
        }
    }

    /// The MD5 of an asset's bytes, in base64.
    pub(super) async fn md5_of(&self, asset: &Asset) -> Result<String, ProviderError> {
        let _turn = self.transfers.acquire().await;
        let (mut content, mut md5) = (self.content(asset).await?, Md5::new());
        loop {
            match next_block(&mut content)? {
                block if block.is_empty() => return Ok(BASE64_STANDARD.encode(md5.finalize())),
                block => md5.update(block),
            }
        }
    }

    /// Makes the blob `name` hold `asset`, and gives the content's MD5. `describe` adds the blob's
    /// own headers. The blob changes only with the last request, so it is never seen in part.
    pub(super) async fn upload(
        &self,
        name: &str,
        asset: &Asset,
        describe: impl FnOnce(BlobRequest) -> BlobRequest,
    ) -> Result<String, ProviderError> {
        let _turn = self.transfers.acquire().await;
        let put = || self.blob_request(Method::PUT, name);
        let whole = || put().header("x-ms-blob-type", "BlockBlob");
        let send = |request| self.session.account_blob(self.owner(), request);
        let mut content = self.content(asset).await?;
        let mut block = next_block(&mut content)?;
        if (block.len() as u64) < BLOCK_BYTES {
            let md5 = BASE64_STANDARD.encode(Md5::digest(&block));
            send(describe(whole()).body(block)).await?;
            return Ok(md5);
        }
        let (mut md5, mut ids) = (Md5::new(), Vec::new());
        while !block.is_empty() {
            md5.update(&block);
            let id = BASE64_STANDARD.encode(format!("{:06}", ids.len()));
            let request = put().query("comp", "block").query("blockid", &id).body(block);
            match send(request.clone()).await {
                // An archived blob takes no blocks, but can be written over.
                Err(error) if error.code() == Some("BlobArchived") => {
                    send(whole()).await?;
                    send(request).await?
                }
                reply => reply?,
            };
            ids.push(format!("<Latest>{id}</Latest>"));
            block = next_block(&mut content)?;
        }
        // Azure computes no MD5 of a blob that came in blocks.
        let md5 = BASE64_STANDARD.encode(md5.finalize());
        let list = format!(
            r#"<?xml version="1.0" encoding="utf-8"?><BlockList>{}</BlockList>"#,
            ids.concat()
        );
        send(describe(put().query("comp", "blocklist").header(BLOB_MD5, &md5)).body(list)).await?;
        Ok(md5)
    }
}
