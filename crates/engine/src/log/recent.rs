//! The latest changes of one kind, for a reader that is only a little behind.

use std::collections::VecDeque;

/// Forgets the oldest once their sizes add up to more than `MOST`.
#[derive(Debug, Clone, Default)]
pub(crate) struct Recent<Change, const MOST: usize> {
    /// Each after the position by which it had happened, and before its size.
    changes: VecDeque<(i64, Change, usize)>,
    /// `changes` has everything that happened after this position.
    complete_after: i64,
    size: usize,
}

impl<Change, const MOST: usize> Recent<Change, MOST> {
    pub fn since(position: i64) -> Self {
        Self { changes: VecDeque::new(), complete_after: position, size: 0 }
    }

    pub fn push(&mut self, position: i64, change: Change, size: usize) {
        self.changes.push_back((position, change, size));
        self.size += size;
        while self.size > MOST
            && let Some((position, _, size)) = self.changes.pop_front()
        {
            self.complete_after = position;
            self.size -= size;
        }
    }

    /// Newest first; `None` if some of them are forgotten.
    pub fn later_than(&self, position: i64) -> Option<impl Iterator<Item = &Change>> {
        let later = self.changes.iter().rev().take_while(move |(at, ..)| *at > position);
        (position >= self.complete_after).then_some(later.map(|(_, change, _)| change))
    }
}
