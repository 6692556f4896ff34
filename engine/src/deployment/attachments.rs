//! The files of assets in a saved plan. They may be large, so they wait in a temporary file, and
//! are written and read a piece at a time.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::ser::{Error, SerializeSeq};
use serde::{Serialize, Serializer};

use crate::asset::digest_of_stream;
use crate::files::Reader;
use crate::secrets::Cipher;

const PIECE_BYTES: u64 = 3 << 20;

/// Files end to end. Clones share them.
#[derive(Clone)]
pub(super) struct Attachments(Arc<Mutex<File>>);

impl Attachments {
    pub(super) fn new() -> io::Result<Self> {
        Ok(Self(Arc::new(tempfile::tempfile()?.into())))
    }

    /// The reverse of [`Pieces`]. `None` if a piece cannot be decoded.
    pub(super) fn from_pieces(
        pieces: &[String],
        cipher: Option<&Cipher>,
    ) -> io::Result<Option<Self>> {
        let attachments = Self::new()?;
        for piece in pieces {
            let bytes =
                cipher.map_or_else(|| BASE64_STANDARD.decode(piece).ok(), |it| it.open(piece));
            let Some(bytes) = bytes else { return Ok(None) };
            attachments.append(bytes.as_slice())?;
        }
        Ok(Some(attachments))
    }

    fn file(&self) -> MutexGuard<'_, File> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds a file, and says where it is.
    pub(super) fn append(&self, mut content: impl Read) -> io::Result<Range<u64>> {
        let mut file = self.file();
        let start = file.seek(SeekFrom::End(0))?;
        Ok(start..start + io::copy(&mut content, &mut *file)?)
    }

    pub(super) fn open(&self, range: Range<u64>) -> Reader {
        let length = range.end.saturating_sub(range.start);
        Box::new(Position { attachments: self.clone(), at: range.start }.take(length))
    }

    /// The SHA-256 of all of them.
    pub(super) fn digest(&self) -> io::Result<String> {
        digest_of_stream(self.open(0..u64::MAX))
    }
}

struct Position {
    attachments: Attachments,
    at: u64,
}

impl Read for Position {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.attachments.file();
        file.seek(SeekFrom::Start(self.at))?;
        let count = file.read(buffer)?;
        self.at += count as u64;
        Ok(count)
    }
}

/// Attachments as a list of texts in base64, encrypted if there is a cipher.
pub(super) struct Pieces(pub(super) Attachments, pub(super) Option<Cipher>);

impl Serialize for Pieces {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut list = out.serialize_seq(None)?;
        for start in (0..u64::MAX).step_by(PIECE_BYTES as usize) {
            let mut bytes = Vec::new();
            self.0
                .open(start..start + PIECE_BYTES)
                .read_to_end(&mut bytes)
                .map_err(S::Error::custom)?;
            if bytes.is_empty() {
                break;
            }
            let text = match &self.1 {
                Some(cipher) => cipher.seal(&start.to_be_bytes(), bytes),
                None => Some(BASE64_STANDARD.encode(bytes)),
            };
            list.serialize_element(
                &text.ok_or_else(|| S::Error::custom("cannot encrypt a file"))?,
            )?;
        }
        list.end()
    }
}
