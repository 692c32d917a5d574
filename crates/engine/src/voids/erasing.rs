//! Erases a shopper's id. Their events get a random one in its place, so every total, and every void,
//! stays as it is.

use store::{events, experiments, history, random_token, streams};

use super::check_user;

use crate::{
    error::Result,
    log::{Commit, ERASED, Engine, Write, encode_commit},
    settings::{Action, Task, Void, VoidScope, collections},
};

impl Engine {
    /// Returns whether it is done. If not, the instance that leads does the rest.
    pub async fn erase_shopper(&self, author: &str, user_id: &str) -> Result<bool> {
        check_user(user_id)?;
        let (stand_in, mut write) =
            (format!("{ERASED}{}", &random_token()[..12]), self.write().await?);
        let settings = write.settings.clone();
        for void in
            settings.voids.values().filter(|void| void.scope.user_id.as_deref() == Some(user_id))
        {
            let scope = VoidScope { user_id: Some(stand_in.clone()), ..void.scope.clone() };
            write.amend(collections::VOIDS, void.id, &Void { scope, ..void.clone() });
        }
        let mut entries = history::about_voids(write.side_sql()).await?;
        entries.retain_mut(|entry| {
            let scopes = entry.action.as_object_mut().into_iter().flat_map(|it| it.values_mut());
            scopes
                .filter(|scope| scope["user_id"] == user_id)
                .map(|it| it["user_id"] = stand_in.clone().into())
                .count()
                > 0
        });
        history::put(write.side_sql(), entries).await?;
        for letter in streams::dead_letters(write.side_sql(), streams::MAX_DEAD_LETTERS).await? {
            if has_word(&String::from_utf8_lossy(&letter.payload), user_id) {
                streams::delete_dead_letter(write.side_sql(), &letter).await?;
            }
        }
        write.record(author, Action::EraseShopper {});
        self.start_job(write, author, Task::Erase { user_id: user_id.to_owned(), stand_in }).await
    }
}

fn has_word(text: &str, word: &str) -> bool {
    text.match_indices(word).any(|(at, _)| {
        !text[..at].ends_with(char::is_alphanumeric)
            && !text[at + word.len()..].starts_with(char::is_alphanumeric)
    })
}

/// One step of the job. What the shopper did after it was asked for, at `position`, keeps their id.
pub(super) async fn rename(
    write: &mut Write<'_>,
    position: i64,
    user_id: &str,
    stand_in: &str,
    commits: Vec<Commit>,
) -> Result<()> {
    for mut commit in commits {
        let is_earlier = commit.position <= position;
        let theirs = commit
            .events
            .iter_mut()
            .filter(|it| it.user == user_id && (is_earlier || !it.is_original()));
        theirs.for_each(|event| event.user = stand_in.into());
        events::replace(write.side_sql(), encode_commit(&commit)).await?;
    }
    for experiment in write.settings.clone().experiments.iter() {
        experiments::forget_user(write.side_sql(), experiment.id, experiment.user_key(user_id))
            .await?;
    }
    Ok(())
}
