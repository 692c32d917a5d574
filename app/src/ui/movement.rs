//! A product's place against another board, as a colour, a mark and words.

use super::format;

#[derive(Debug, Clone, PartialEq)]
pub struct Movement {
    pub class: &'static str,
    pub mark: String,
    pub words: String,
}

impl Movement {
    /// `None` is off the board. Only the `top` of each board is shown.
    pub fn of(rank: Option<u32>, before: Option<u32>, top: u32) -> Self {
        let count = |number: u32| format::count(number.into());
        let (class, mark, words) = match (rank, before) {
            (_, None) => ("new", "new".into(), "New: not on the live board".into()),
            (rank, Some(live)) if rank.is_none_or(|rank| rank > top) => {
                ("down", format!("was {}", count(live)), format!("Dropped out, from rank {live}"))
            }
            (_, Some(live)) if live > top => {
                ("new", "new".into(), format!("New in the top {top}, from rank {}", count(live)))
            }
            (Some(rank), Some(live)) if rank < live => (
                "up",
                format!("▲ {}", count(live - rank)),
                format!("Up {}, from rank {live}", live - rank),
            ),
            (Some(rank), Some(live)) if rank > live => {
                let fall = rank - live;
                ("down", format!("▼ {}", count(fall)), format!("Down {fall}, from rank {live}"))
            }
            _ => ("same", "–".into(), "No change".into()),
        };
        Self { class, mark, words }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_movement_has_its_words() {
        let check = |rank, live_rank, words: &str| {
            assert_eq!(Movement::of(rank, live_rank, 20).words, words);
        };
        check(Some(3), Some(3), "No change");
        check(Some(1), Some(20), "Up 19, from rank 20");
        check(Some(20), Some(1), "Down 19, from rank 1");
        check(Some(20), Some(21), "New in the top 20, from rank 21");
        check(Some(5), None, "New: not on the live board");
        check(Some(21), Some(20), "Dropped out, from rank 20");
        check(None, Some(2), "Dropped out, from rank 2");
    }
}
