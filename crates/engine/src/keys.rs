//! Access keys and browser sessions. The store holds only their hashes.

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use store::{random_token, sessions};

use crate::{
    error::{Error, Result},
    log::Engine,
    settings::Action,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Rankings.
    Read,
    /// Events and products.
    Ingest,
    /// The Lab and previews, and so rankings too.
    Viewer,
    /// Everything.
    Editor,
}

impl Role {
    pub const ALL: [Self; 4] = [Self::Read, Self::Ingest, Self::Viewer, Self::Editor];

    pub fn name(self) -> &'static str {
        ["read", "ingest", "viewer", "editor"][self as usize]
    }

    pub fn allows(self, needed: Self) -> bool {
        self == needed || self == Self::Editor || (self, needed) == (Self::Viewer, Self::Read)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Key {
    pub name: String,
    pub role: Role,
    pub hash: String,
}

/// A token that stands in for a key for a while.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pass {
    /// Works once.
    Link,
    Session,
}

impl Pass {
    pub fn lifetime(self) -> SignedDuration {
        SignedDuration::from_hours([24, 14 * 24][self as usize])
    }

    fn name(self) -> &'static str {
        ["link", "session"][self as usize]
    }
}

/// The name under which the administrator's actions are recorded.
pub const ADMIN: &str = "admin";

impl Engine {
    /// The stored form of a key or token. Salted by the store; keys are too random to need more.
    pub fn hash_secret(&self, secret: &str) -> String {
        const_hex::encode(
            Sha256::new().chain_update(&self.store.secret).chain_update(secret).finalize(),
        )
    }

    /// Makes a key, and returns it for the only time.
    pub async fn add_key(&self, author: &str, name: &str, role: Role) -> Result<String> {
        let name = name.trim();
        if !(1..=60).contains(&name.chars().count()) || name.chars().any(char::is_control) {
            return Err(Error::invalid("name", "must be 1 to 60 characters on one line"));
        }
        let secret = format!("rl_{}", random_token());
        let key = Key { name: name.to_owned(), role, hash: self.hash_secret(&secret) };
        self.decide(author, |settings| {
            if name == ADMIN || settings.keys.values().any(|key| key.name == name) {
                return Err(Error::Conflict(format!("The name {name:?} is taken.")));
            }
            Ok(vec![Action::AddKey(key)])
        })
        .await?;
        Ok(secret)
    }

    /// Ends a key, and every session that was opened with it.
    pub async fn revoke_key(&self, author: &str, name: &str) -> Result<()> {
        self.decide(author, |settings| {
            if !settings.keys.values().any(|key| key.name == name) {
                return Err(Error::NotFound(format!("There is no key named {name:?}.")));
            }
            Ok(vec![Action::RevokeKey { name: name.to_owned() }])
        })
        .await
    }

    /// Makes a token that stands for the key with this hash.
    pub async fn issue_pass(&self, pass: Pass, key_hash: &str) -> Result<String> {
        let token = random_token();
        let expires_at = (self.clock.now() + pass.lifetime()).as_millisecond();
        sessions::add(&self.store, &self.hash_secret(&token), pass.name(), key_hash, expires_at)
            .await?;
        Ok(token)
    }

    /// The hash of the key that a token stands for. With `spend`, the token ends.
    pub async fn check_pass(&self, pass: Pass, token: &str, spend: bool) -> Result<Option<String>> {
        let (hash, now) = (self.hash_secret(token), self.clock.now().as_millisecond());
        let key_hash = sessions::find(&self.store, &hash, pass.name(), now).await?;
        if spend && key_hash.is_some() && !sessions::end(&self.store, &hash).await? {
            return Ok(None);
        }
        Ok(key_hash)
    }
}
