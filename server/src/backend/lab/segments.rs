//! The Segments tab.

use app::lab::{
    segments::{Cell, Grid, is_pair},
    sheet::Sheet,
};
use engine::{MIN_SEGMENT_EVENTS, Result};

use super::sheet::Case;

pub async fn sheet(case: &Case<'_>) -> Result<Sheet> {
    let found = case
        .lab
        .in_turn(case.segments.grid(&case.spec, case.live.formula.clone(), case.top()))
        .await?;
    let columns = [("apart", "Gender, age", false), ("crossed", "Gender × age", true)];
    let cell = |cell: &engine::Cell| Cell {
        distance: cell.change.distance,
        new: cell.change.new,
        moved: cell.change.moved,
        events: cell.events,
    };
    let grid = Grid {
        moment: case.spec.moment,
        is_live: case.spec.formula == case.live.formula,
        is_crossed: found.audiences.iter().any(is_pair)
            && case.choose(("columns", "Columns"), "apart", columns),
        audiences: found.audiences.clone(),
        rows: found
            .rows
            .iter()
            .map(|(name, cells)| (name.clone(), cells.iter().map(cell).collect()))
            .collect(),
        categories_left_out: found.categories_left_out,
        fewest_events: MIN_SEGMENT_EVENTS,
    };
    Ok(case.draw(move |reader| grid.sections(reader)).await)
}
