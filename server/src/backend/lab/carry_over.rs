//! The Carry-over tab.

use app::{
    lab::{
        carry_over::CarryCheck,
        sheet::{Sheet, empty},
    },
    ui::format,
};
use engine::Result;

use super::sheet::Case;

/// The ratios that are replayed beside the draft's.
const CARRIES: [f64; 5] = [0.0, 0.1, 0.3, 0.5, 0.8];

pub async fn sheet(case: &Case<'_>) -> Result<Sheet> {
    let (formula, mut day, top) = (case.spec.formula.clone(), case.spec.moment.day(), case.top());
    // A whole day says more than the start of today, unless today was asked for.
    let is_unfinished = case.reader.url.selection.date.is_none() && day == case.engine.today();
    if is_unfinished && case.study.timed_and_untimed(day - 1).0 > 0 {
        day = day - 1;
    }
    let (timed_events, untimed_events) = case.study.timed_and_untimed(day);
    if timed_events == 0 {
        let (title, advice) = match (untimed_events, format::day(day)) {
            (0, day) => (
                "Nothing happened on this day",
                format!("There are no events to replay on {day}. Choose another date."),
            ),
            (_, day) => (
                "These data have no hours",
                format!(
                    "{day} has ready-made daily totals only. A replay needs events with their times: import those, or send them live."
                ),
            ),
        };
        return Ok(case.sheet(|_| vec![empty(title, advice)]));
    }
    let mut carries = [&CARRIES[..], &[formula.carry]].concat();
    carries.sort_by(f64::total_cmp);
    carries.dedup();
    let replays = case.lab.in_turn(case.study.replay(formula.clone(), day, carries, top)).await?;
    let check = CarryCheck { formula, day, top, replays, untimed_events };
    Ok(case.draw(move |reader| check.sections(reader)).await)
}
