//! Erases a shopper's id. Their events get a random one in its place, so every total, and every void,
//! stays as it is.

use serde_json::Value;
use store::{events, experiments, history, random_token, streams};

use super::check_user;

use crate::{
    error::Result,
    log::{Commit, ERASED, Effect, Engine, Event, Write, encode_commit},
    settings::{Action, Task, VoidScope, collections},
};

impl Engine {
    /// Returns whether it is done. If not, the instance that leads does the rest.
    pub async fn erase_shopper(&self, author: &str, user_id: &str) -> Result<bool> {
        check_user(user_id)?;
        let (stand_in, mut write) =
            (format!("{ERASED}{}", &random_token()[..12]), self.write().await?);
        let settings = write.settings.clone();
        let is_theirs = |id: &&mut String| *id == user_id;
        for mut void in settings.voids.values().cloned() {
            let VoidScope { user_id, user_ids, .. } = &mut void.scope;
            let theirs = user_id.iter_mut().chain(user_ids).filter(is_theirs);
            if theirs.map(|id| id.clone_from(&stand_in)).count() > 0 {
                write.amend(collections::VOIDS, void.id, &void);
            }
        }
        let mut entries = history::about_voids(write.side_sql()).await?;
        entries.retain_mut(|entry| {
            let scopes = entry.action.as_object_mut().into_iter().flat_map(|it| it.values_mut());
            let fields = scopes.filter_map(Value::as_object_mut).flatten();
            let ids = fields.filter(|(name, _)| name.starts_with("user_id")).flat_map(
                |(_, ids)| match ids {
                    Value::Array(ids) => &mut ids[..],
                    id => std::slice::from_mut(id),
                },
            );
            ids.filter(|id| **id == user_id).map(|id| *id = stand_in.clone().into()).count() > 0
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
    // Before any event changes, or it would be counted under both ids.
    write.catch_up_recall().await?;
    let (mut before, mut after) = (Vec::new(), Vec::new());
    for mut commit in commits {
        let is_earlier = commit.position <= position;
        let theirs = commit
            .events
            .iter_mut()
            .filter(|it| it.user == user_id && (is_earlier || !it.is_original()));
        for event in theirs {
            let opposite = if event.sign() > 0 { Effect::Voids } else { Effect::Restores };
            before.extend((event.sign() != 0).then(|| Event { effect: opposite, ..event.clone() }));
            event.user = stand_in.into();
            after.push(event.clone());
        }
        events::replace(write.side_sql(), encode_commit(&commit)).await?;
    }
    write.rename_recalled((user_id, stand_in), position, &mut [before, after].concat()).await?;
    for experiment in write.settings.clone().experiments.iter() {
        experiments::forget_user(write.side_sql(), experiment.id, experiment.user_key(user_id))
            .await?;
    }
    Ok(())
}
