//! Assets and archives: content that is compared by its hash and read only when it is sent.

/// A file, a text or an archive.
#[derive(Clone, Debug)]
pub struct Asset {
    sha256: String,
}

impl Asset {
    /// An asset as state remembers it: a hash with no content.
    pub fn from_sha256(sha256: String) -> Self {
        Self { sha256 }
    }

    /// The content's SHA-256, in hex.
    pub fn sha256(&self) -> &str {
        &self.sha256
    }

    /// The bytes to upload; for an archive, a zip file.
    pub fn bytes(&self) -> std::io::Result<Vec<u8>> {
        todo!()
    }
}

impl PartialEq for Asset {
    fn eq(&self, other: &Self) -> bool {
        self.sha256 == other.sha256
    }
}
