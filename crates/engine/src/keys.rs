//! Access keys, invitations and browser sessions. The store holds only the hashes of secret ones.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use store::{documents::Record, random_token, sessions};

use crate::{
    error::{Error, Result},
    log::{Engine, Write},
    settings::{Action, Key, PublicKey, Role, Settings, collections},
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

/// How every storefront key begins, so that nobody takes a secret one for it.
pub const PUBLIC_PREFIX: &str = "rl_public_";

/// The name under which the administrator's actions are recorded.
pub const ADMIN: &str = "admin";

/// A key that is made when somebody opens a link. Its JSON is part of the stored format.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Invitation {
    pub name: String,
    pub role: Role,
    pub expires_at: Timestamp,
    hash: String,
}

impl Invitation {
    pub const DAYS: i64 = 7;
}

impl Settings {
    /// The keys in force by name, each with who made it.
    pub fn key_records(&self) -> Result<Vec<(&str, Key, &Record)>> {
        self.documents(collections::KEYS)
    }

    /// The storefront keys, each with its name.
    pub fn public_keys(&self) -> impl Iterator<Item = (&str, &PublicKey)> {
        self.keys.values().filter_map(|key| Some((key.name.as_str(), key.public.as_ref()?)))
    }

    /// The invitations that nobody has accepted, expired ones too, each with who made it.
    pub fn invitations(&self) -> Result<Vec<(&str, Invitation, &Record)>> {
        self.documents(collections::INVITATIONS)
    }
}

/// `name` as a new key would have it.
fn free_name<'a>(settings: &Settings, name: &'a str) -> Result<&'a str> {
    let name = name.trim();
    if !(1..=60).contains(&name.chars().count()) || name.chars().any(char::is_control) {
        return Err(Error::invalid("name", "must be 1 to 60 characters on one line"));
    }
    if name == ADMIN || settings.record(collections::KEYS, name).is_some() {
        return Err(Error::Conflict(format!("The name {name:?} is taken.")));
    }
    Ok(name)
}

impl Engine {
    /// The stored form of a key or token. Salted by the store; keys are too random to need more.
    pub fn hash_secret(&self, secret: &str) -> String {
        const_hex::encode(
            Sha256::new().chain_update(&self.store.secret).chain_update(secret).finalize(),
        )
    }

    /// Makes a key, and returns it for the only time.
    pub async fn add_key(&self, author: &str, name: &str, role: Role) -> Result<String> {
        self.add_key_for(author, name, role, Vec::new()).await
    }

    /// The same, with the sites whose pages may use it if it is a storefront key.
    pub async fn add_key_for(
        &self,
        author: &str,
        name: &str,
        role: Role,
        origins: Vec<String>,
    ) -> Result<String> {
        if role != Role::Storefront && !origins.is_empty() {
            return Err(Error::invalid("origin", "goes with the storefront role only"));
        }
        let mut write = self.write().await?;
        let secret = self.put_key(&mut write, author, name, role, origins)?;
        write.commit().await.map(|()| secret)
    }

    /// The key takes the place of any invitation under its name.
    fn put_key(
        &self,
        write: &mut Write,
        author: &str,
        name: &str,
        role: Role,
        origins: Vec<String>,
    ) -> Result<String> {
        let name = free_name(&write.settings, name)?;
        let is_public = role == Role::Storefront;
        let secret = format!("{}{}", if is_public { PUBLIC_PREFIX } else { "rl_" }, random_token());
        let public = is_public.then(|| PublicKey { text: secret.clone(), origins });
        let key = Key { name: name.to_owned(), role, hash: self.hash_secret(&secret), public };
        if write.settings.record(collections::INVITATIONS, name).is_some() {
            write.delete(collections::INVITATIONS, name);
        }
        write.put(author, collections::KEYS, name, &key);
        write.record(author, Action::AddKey { name: key.name, role });
        Ok(secret)
    }

    /// Returns an invitation's token for the only time. An earlier one under the name ends.
    pub async fn invite(&self, author: &str, name: &str, role: Role) -> Result<String> {
        if !role.allows(Role::Viewer) {
            return Err(Error::invalid("role", "must be viewer, editor or admin"));
        }
        let mut write = self.write().await?;
        let name = free_name(&write.settings, name)?;
        let token = random_token();
        let invitation = Invitation {
            name: name.to_owned(),
            role,
            expires_at: write.now + SignedDuration::from_hours(24 * Invitation::DAYS),
            hash: self.hash_secret(&token),
        };
        write.put(author, collections::INVITATIONS, name, &invitation);
        write.record(author, Action::Invite { name: invitation.name, role });
        write.commit().await.map(|()| token)
    }

    pub async fn withdraw_invitation(&self, author: &str, name: &str) -> Result<()> {
        let mut write = self.write().await?;
        if write.settings.record(collections::INVITATIONS, name).is_none() {
            return Err(Error::NotFound(format!(
                "No invitation of {name:?} is open. It may have been accepted."
            )));
        }
        write.delete(collections::INVITATIONS, name);
        write.record(author, Action::WithdrawInvitation { name: name.to_owned() });
        write.commit().await
    }

    /// The invitation that a token stands for, with who made it, while it can be accepted.
    pub async fn invitation(&self, token: &str) -> Result<Option<(Invitation, String)>> {
        // Another process may have made it a moment ago.
        self.refresh().await?;
        self.find_invitation(&self.settings(), token)
    }

    /// Ends an invitation and makes its key, which is returned for the only time.
    pub async fn accept_invitation(&self, token: &str) -> Result<Option<String>> {
        // A stranger's guess must not take the store's write lock.
        if self.invitation(token).await?.is_none() {
            return Ok(None);
        }
        let mut write = self.write().await?;
        let Some((invitation, author)) = self.find_invitation(&write.settings, token)? else {
            return Ok(None);
        };
        let secret =
            self.put_key(&mut write, &author, &invitation.name, invitation.role, Vec::new())?;
        write.commit().await.map(|()| Some(secret))
    }

    fn find_invitation(
        &self,
        settings: &Settings,
        token: &str,
    ) -> Result<Option<(Invitation, String)>> {
        let (hash, now) = (self.hash_secret(token), self.clock.now());
        let mut all = settings.invitations()?.into_iter();
        let found = all.find(|(_, it, _)| it.hash == hash && it.expires_at > now);
        Ok(found.map(|(_, invitation, record)| (invitation, record.author.clone())))
    }

    /// Ends a key, every session that was opened with it, and the invitations that it left open.
    pub async fn revoke_key(&self, author: &str, name: &str) -> Result<()> {
        let mut write = self.write().await?;
        if write.settings.record(collections::KEYS, name).is_none() {
            return Err(Error::NotFound(format!("There is no key named {name:?}.")));
        }
        let settings = write.settings.clone();
        for (invited, ..) in settings.invitations()?.iter().filter(|it| it.2.author == name) {
            write.delete(collections::INVITATIONS, invited);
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
