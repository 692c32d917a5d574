//! Which board the draft is tried on: the ranking, the segment, the period and the date.

use scoring::{Day, Hour, Period, WallTime};

use super::{Overview, segment_picker::segment_picker, use_draft};
use crate::prelude::*;

/// A view without a board has only the choice of ranking.
pub fn toolbar(overview: Memo<Arc<Overview>>, shows_board: Memo<bool>) -> AnyView {
    let path = use_address().path;
    let (draft, hydrated) = (use_draft(), use_hydrated());
    let period = Memo::new(move |_| draft.url.read().selection.period);
    let segment = Memo::new(move |_| draft.url.read().selection.segment.clone());
    let choose_segment =
        Callback::new(move |segment| draft.update(|url| url.selection.segment = segment));
    let generated = || {
        view! { <span class="badge" title="This shop and its shoppers are made up.">"Generated data"</span> }
    };
    let choose_period = move |period: Period| {
        draft.update(|url| {
            url.selection.period = period;
            url.selection.hour = None;
        });
    };
    let judges_the_past =
        move || ["/backtest", "/tune", "/carry-over"].contains(&path.read().as_str());
    let as_of = move |time: WallTime| {
        view! {
            <button class="chip" aria-pressed="true" title="Judge the rules now" on:click=move |_| draft.update(|url| url.selection.as_of = None)>
                {format!("Rules as of {} ✕", time.words())}
            </button>
        }
    };
    view! {
        <fieldset class="toolbar" disabled=move || !hydrated.get()>
            {move || overview.read().generated.then(generated)}
            <Rankings overview />
            <div class="board-choice" hidden=move || !shows_board.get()>
                <div hidden=move || *path.read() == "/segments">{segment_picker(overview, segment, choose_segment, draft.little_data)}</div>
                <PeriodChoice value=period on_choose=choose_period />
                <DateChoice overview />
                <Show when=move || period.get() == Period::Hour><HourChoice overview /></Show>
                {move || draft.url.read().selection.as_of.filter(|_| !judges_the_past()).map(as_of)}
            </div>
        </fieldset>
    }
    .into_any()
}

#[component]
fn Rankings(overview: Memo<Arc<Overview>>) -> impl IntoView {
    let draft = use_draft();
    let names = Signal::derive(move || overview.read().rankings.clone());
    let choose = move |name: String| {
        draft.update(|url| {
            url.selection.ranking = name;
            url.selection.formula = None;
        });
    };
    let value = Signal::derive(move || draft.url.read().selection.ranking.clone());
    let several = move || overview.read().rankings.len() > 1;
    view! { <Show when=several><RankingChoice names value on_choose=choose /></Show> }.into_any()
}

fn latest(overview: Memo<Arc<Overview>>) -> Hour {
    overview.read().span.map_or(Hour(0), |span| span.last)
}

#[component]
fn DateChoice(overview: Memo<Arc<Overview>>) -> impl IntoView {
    let draft = use_draft();
    let first = move || overview.read().span.map_or(Day(0), |span| span.first);
    let last = move || latest(overview).day();
    let day = Memo::new(move |_| draft.url.read().selection.date.unwrap_or_else(last));
    let choose = move |day: Day| draft.update(|url| url.selection.date = Some(day));
    // A year that is still being typed is not a date yet. Leaving the field puts the date back.
    let typed = move |event| {
        if let Ok(day) = event_target_value(&event).parse() {
            choose(day);
        }
    };
    view! {
        <div class="date-choice">
            <button
                class="button"
                aria-label="Day before"
                data-repeats
                disabled=move || day.get() <= first()
                on:click=move |_| choose(day.get() - 1)
            >
                "‹"
            </button>
            <input
                type="date"
                aria-label="Date"
                min=move || first().to_string()
                max=move || last().to_string()
                value=day.get_untracked().to_string()
                prop:value=move || day.get().to_string()
                on:change=typed
                on:blur:target=move |event| event.target().set_value(&day.get_untracked().to_string())
            />
            <button
                class="button"
                aria-label="Day after"
                data-repeats
                disabled=move || { day.get() >= last() }
                on:click=move |_| choose(day.get() + 1)
            >
                "›"
            </button>
        </div>
        <button
            class="button"
            title="Follow the latest day with data"
            disabled=move || draft.url.read().selection.date.is_none()
            on:click=move |_| draft.update(|url| {
                url.selection.date = None;
                url.selection.hour = None;
            })
        >
            "Latest"
        </button>
    }
    .into_any()
}

#[component]
fn HourChoice(overview: Memo<Arc<Overview>>) -> impl IntoView {
    let draft = use_draft();
    let options: Vec<_> = (0..24).map(|hour| (hour.to_string(), format::clock(hour))).collect();
    let value = Signal::derive(move || {
        draft.url.read().selection.moment(latest(overview)).start().of_day().to_string()
    });
    let choose = move |hour: String| draft.update(|url| url.selection.hour = hour.parse().ok());
    view! { <Select label="At" options value on_choose=choose /> }.into_any()
}
