//! Formulas and rules in few enough bytes for a link.

use serde::{Serialize, de::DeserializeOwned};

use super::Rule;

/// Deflated JSON, so that a link outlasts a new field.
pub fn pack(value: &impl Serialize) -> Vec<u8> {
    let json = serde_json::to_vec(value).expect("a formula is plain data");
    miniz_oxide::deflate::compress_to_vec(&json, 6)
}

pub fn unpack<T: DeserializeOwned>(packed: &[u8]) -> Option<T> {
    let json = miniz_oxide::inflate::decompress_to_vec_with_limit(packed, 2 * Rule::MAX_BYTES);
    serde_json::from_slice(&json.ok()?).ok()
}
