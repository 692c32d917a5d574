//! A slope chart of the leaders: live ranks on the left, draft ranks on the right.

use std::cmp::Ordering;

use plotters::{
    prelude::{Circle, Color, PathElement},
    style::text_anchor::HPos,
};

use super::{Ranking, within};
use crate::{
    prelude::*,
    ui::chart::{Canvas, Drawn, Ink},
};

const DEPTH: u32 = 10;
const WIDTH: u32 = 272;
const LEFT: i32 = 40;
const RIGHT: i32 = 128;

#[derive(PartialEq)]
struct Line {
    name: String,
    /// A rank below the chart's depth is one more than the depth.
    live: u32,
    draft: u32,
}

#[component]
pub fn Slope(ranking: Memo<Arc<Ranking>>) -> impl IntoView {
    let depth = Memo::new(move |_| ranking.read().top.min(DEPTH));
    // Most slider steps leave the leaders as they were, and then nothing is drawn.
    let lines = Memo::new(move |_| {
        let (ranking, depth) = (ranking.read(), depth.get());
        let place = |rank: Option<u32>| rank.unwrap_or(u32::MAX).min(depth + 1);
        (ranking.rows.iter())
            .filter(|row| within(row.rank, depth) || within(row.live_rank, depth))
            .map(|row| Line {
                name: label(row.title()),
                live: place(row.live_rank),
                draft: place(row.rank),
            })
            .collect::<Vec<_>>()
    });
    let svg = Memo::new(move |_| {
        let size = (WIDTH, height_of(depth.get() + 1) as u32 + 10);
        chart::svg(size, |canvas| draw(canvas, &lines.read(), depth.get()))
    });
    let hint = Signal::derive(move || {
        let (lines, depth) = (lines.read(), depth.get());
        let leaders = lines.iter().filter(|line| line.live <= depth);
        let staying = leaders.clone().filter(|line| line.draft <= depth).count();
        format!("The draft keeps {staying} of the live top {}.", leaders.count())
    });
    let label =
        "Slope chart of live ranks against draft ranks. The ranking table has the same figures.";
    view! { <Card title="Live against draft" hint><div class="chart" role="img" aria-label=label inner_html=move || svg.get()></div></Card> }.into_any()
}

/// As much of a name as fits beside the chart. Capitals and East Asian letters take more room.
fn label(name: &str) -> String {
    let mut room = WIDTH as i32 - RIGHT - 14;
    let fitting = name.chars().take_while(|letter| {
        room -= match letter {
            'A'..='Z' => 8,
            '\u{1100}'.. => 12,
            _ => 6,
        };
        room >= 0
    });
    format::shortened(name, fitting.count())
}

fn height_of(rank: u32) -> i32 {
    10 + 28 * rank as i32
}

fn draw(canvas: &Canvas, lines: &[Line], depth: u32) -> Drawn {
    for (title, x) in [("Live", LEFT), ("Draft", RIGHT)] {
        canvas.draw_text(title, &Ink::Muted.text(HPos::Center), (x, 9))?;
    }
    for rank in 1..=depth + 1 {
        let text = if rank > depth { format!("{rank}+") } else { rank.to_string() };
        canvas.draw_text(&text, &Ink::Muted.text(HPos::Right), (LEFT - 12, height_of(rank)))?;
    }
    for line in lines {
        let color = match line.draft.cmp(&line.live) {
            Ordering::Less => Ink::Up,
            Ordering::Equal => Ink::Line,
            Ordering::Greater => Ink::Down,
        }
        .color();
        let ends = [(LEFT, height_of(line.live)), (RIGHT, height_of(line.draft))];
        canvas.draw(&PathElement::new(ends, color.mix(0.8).stroke_width(2)))?;
        for end in ends {
            canvas.draw(&Circle::new(end, 3, color.filled()))?;
        }
        if line.draft <= depth {
            canvas.draw_text(&line.name, &Ink::Text.text(HPos::Left), (RIGHT + 10, ends[1].1))?;
        }
    }
    Ok(())
}
