//! The stored form of blocks, events, ids and catalog patches: a version byte, then postcard.

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

const VERSION: u8 = 1;

pub fn encode(value: &(impl Serialize + ?Sized)) -> Vec<u8> {
    postcard::to_extend(value, vec![VERSION]).expect("a vector takes any length")
}

pub fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T> {
    match bytes {
        [VERSION, body @ ..] => {
            postcard::from_bytes(body).map_err(|error| Error::Damaged(error.to_string()))
        }
        _ => Err(Error::Damaged("it is in the format of a newer Ranking Lab".to_owned())),
    }
}
