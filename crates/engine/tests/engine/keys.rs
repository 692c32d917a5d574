use engine::*;

use crate::fixture::*;

on_both_stores!(an_invitation_is_accepted_on_any_instance_until_it_expires,);

async fn an_invitation_is_accepted_on_any_instance_until_it_expires(store: Store) {
    let (one, other) = (store.open().await.engine, store.open().await.engine);
    let early = one.invite("tester", "mina", Role::Editor).await.unwrap();
    let late = one.invite("tester", "jun", Role::Editor).await.unwrap();
    store.pass_hours(24 * Invitation::DAYS - 1);
    let key = other.accept_invitation(&early).await.unwrap().unwrap();
    assert_eq!(other.settings().keys[&other.hash_secret(&key)].role, Role::Editor);
    assert_eq!(one.accept_invitation(&early).await.unwrap(), None);
    store.pass_hours(2);
    assert_eq!(other.accept_invitation(&late).await.unwrap(), None);
}
