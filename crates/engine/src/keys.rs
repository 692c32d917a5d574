//! Access keys and browser sessions. The store holds only their hashes.

use jiff::SignedDuration;
use sha2::{Digest, Sha256};
use store::{random_token, sessions};

use crate::{
    error::{Error, Result},
    log::Engine,
    settings::{Action, Key, Role, collections},
};

/// A token that stands in for a key for a while.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pass {
    /// Works once.
    Link,
    Session,
}

impl Pass {
    pub fn lifetime(self) -> SignedDuration {
        SignedDuration::from_hours(if self == Self::Link { 24 } else { 14 * 24 })
    }

    fn name(self) -> &'static str {
        if self == Self::Link { "link" } else { "session" }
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
        let mut write = self.write().await?;
        if name == ADMIN || write.settings.record(collections::KEYS, name).is_some() {
            return Err(Error::Conflict(format!("The name {name:?} is taken.")));
        }
        write.put(author, collections::KEYS, name, &key);
        write.record(author, Action::AddKey { name: key.name, role });
        write.commit().await?;
        Ok(secret)
    }

    /// Ends a key, and every session that was opened with it.
    pub async fn revoke_key(&self, author: &str, name: &str) -> Result<()> {
        let mut write = self.write().await?;
        if write.settings.record(collections::KEYS, name).is_none() {
            return Err(Error::NotFound(format!("There is no key named {name:?}.")));
        }
        write.delete(collections::KEYS, name);
        write.record(author, Action::RevokeKey { name: name.to_owned() });
        write.commit().await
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
