//! When the scheduled rules hold, and the time at which the Lab judges them.

use scoring::WallTime;

use super::{Doings, Told, pickers::time};
use crate::{lab::use_draft, prelude::*};

const DAY: i64 = 86_400;

pub fn timeline(doings: Memo<Arc<Doings>>) -> AnyView {
    let (draft, hydrated) = (use_draft(), use_hydrated());
    let as_of = Signal::derive(move || draft.url.read().selection.as_of);
    let choose = move |time| draft.update(|url| url.selection.as_of = time);
    let scheduled = Memo::new(move |_| {
        let rules = (1..).zip(doings.read().rules.clone());
        rules
            .filter(|(_, it): &(usize, Told)| it.rule.from.or(it.rule.until).is_some())
            .collect::<Vec<_>>()
    });
    // Whole days, with one to spare on each side.
    let span = Memo::new(move |_| {
        let (scheduled, Doings { now, at, .. }) = (scheduled.read(), &**doings.read());
        let edges = scheduled.iter().flat_map(|(_, it)| [it.rule.from, it.rule.until]).flatten();
        let days = edges.chain([*now, *at]).map(|time| time.0.div_euclid(DAY));
        (DAY * (days.clone().min().unwrap_or(0) - 1), DAY * (days.max().unwrap_or(0) + 2))
    });
    let share = move |time: i64| {
        let (first, last) = span.get();
        100.0 * (time - first) as f64 / (last - first) as f64
    };
    let row = move |(number, Told { rule, sentence, .. }): (usize, Told)| {
        let (from, until) =
            (rule.from.map_or(0.0, |it| share(it.0)), rule.until.map_or(100.0, |it| share(it.0)));
        let inside = rule.from.or(rule.until.map(|until| WallTime(until.0 - 60)));
        let (style, label) = (
            format!("left:{from:.2}%;width:{:.2}%", until - from),
            format!("Preview rule {number}: {sentence}"),
        );
        view! {
            <li>
                <span>{format!("{number}. {}", if rule.note.is_empty() { &sentence } else { &rule.note })}</span>
                <div class="track"><button style=style aria-label=label title=sentence on:click=move |_| choose(inside)></button></div>
            </li>
        }
    };
    let marks = move || {
        format!("--now:{:.2}%;--at:{:.2}%", share(doings.read().now.0), share(doings.read().at.0))
    };
    let hint = Signal::derive(move || {
        let Doings { at, zone, .. } = &**doings.read();
        format!(
            "The rules are judged as of {} ({zone}), on the data as they are. Choose a bar or a time to see another.",
            at.words()
        )
    });
    let end =
        move |pick: fn((i64, i64)) -> i64| move || format::day(WallTime(pick(span.get())).day());
    view! {
        <div hidden=move || scheduled.read().is_empty() && as_of.read().is_none()>
            <Card title="Schedule" hint>
                <fieldset disabled=move || !hydrated.get()>
                    <ul class="timeline" style=marks aria-label="Scheduled rules">
                        {move || scheduled.get().into_iter().map(row).collect_view()}
                        <li class="ends"><span></span><div><span>{end(|it| it.0)}</span><span>"The dashed line is now"</span><span>{end(|it| it.1 - 1)}</span></div></li>
                    </ul>
                    {time("As of", as_of, choose)}
                </fieldset>
            </Card>
        </div>
    }
    .into_any()
}
