//! Made-up values that are well formed, and the same for the same seed.

use sha2::{Digest, Sha256};

pub(crate) fn digest(seed: impl AsRef<[u8]>) -> [u8; 32] {
    Sha256::digest(seed).into()
}

pub(crate) fn guid(seed: &str) -> String {
    let hash = digest(seed);
    uuid::Builder::from_random_bytes(std::array::from_fn(|index| hash[index]))
        .into_uuid()
        .to_string()
}

pub(crate) fn now() -> String {
    format!("{:.7}", jiff::Timestamp::now())
}
