//! The Carry-over tab.

use app::{
    lab::{
        carry_over::CarryCheck,
        sheet::{Sheet, empty},
    },
    ui::format,
};
use engine::Result;
use scoring::Period;

use super::sheet::Case;

/// The ratios that are replayed beside the draft's.
const CARRIES: [f64; 5] = [0.0, 0.1, 0.3, 0.5, 0.8];

pub async fn sheet(case: &Case<'_>) -> Result<Sheet> {
    let advice = match case.spec.moment.period() {
        Period::Day => None,
        Period::Hour => {
            Some("An hour board carries over from the hour before, which this does not replay.")
        }
        Period::Week | Period::Month => Some("Carry-over has no effect on a week or month board."),
    };
    if let Some(advice) = advice {
        let advice = format!("{advice} Choose Day.");
        return Ok(case.sheet(|_| vec![empty("This replays the day board only", advice)]));
    }
    let (formula, day, top) = (case.spec.formula.clone(), case.spec.moment.day(), case.top());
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
