//! People and keys.

use app::pages::settings::keys::{Holder, KeyChange, KeysQuestion, Standing};
use engine::{Error, Record, Result, Role};

use crate::backend::{handlers::Site, pages::incidents::signature};

pub async fn keys(site: Site, _: KeysQuestion) -> Result<Option<Vec<Holder>>> {
    if !site.caller.role.allows(Role::Admin) {
        return Ok(None);
    }
    let engine = &site.context.engine;
    let (settings, zone) = (engine.settings(), engine.zone());
    let holder = |name: &str, role: Role, standing, record: &Record| Holder {
        name: name.to_owned(),
        role: role.name().to_owned(),
        standing,
        signature: signature(record, &zone),
    };
    let mut holders = Vec::new();
    for (name, key, record) in settings.key_records()? {
        holders.push(holder(name, key.role, Standing::HasKey, record));
    }
    for (name, invitation, record) in settings.invitations()? {
        let standing = if invitation.expires_at > engine.clock.now() {
            Standing::InvitedUntil(zone.wall_clock(invitation.expires_at))
        } else {
            Standing::Expired
        };
        holders.push(holder(name, invitation.role, standing, record));
    }
    holders.sort_by_cached_key(|holder| holder.name.to_lowercase());
    Ok(Some(holders))
}

pub async fn change(site: Site, change: KeyChange) -> Result<String> {
    let (engine, author) = (&site.context.engine, &site.caller.name);
    match change {
        KeyChange::Add { name, role } => engine.add_key(author, &name, role_named(&role)?).await,
        KeyChange::Invite { name, role } => {
            let token = engine.invite(author, &name, role_named(&role)?).await?;
            Ok(format!("/invitation?token={token}"))
        }
        KeyChange::Revoke(name) => {
            engine.revoke_key(author, &name).await?;
            Ok(format!("The key “{name}” is revoked."))
        }
        KeyChange::Withdraw(name) => {
            engine.withdraw_invitation(author, &name).await?;
            Ok(format!("The invitation of “{name}” is withdrawn."))
        }
    }
}

fn role_named(name: &str) -> Result<Role> {
    let found = Role::ALL.into_iter().find(|role| role.name() == name);
    found.ok_or_else(|| Error::invalid("role", "is not one of the choices"))
}
