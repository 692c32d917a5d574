//! The segment picker in the toolbars of the Lab and Live. Its choice is in the address, so every view follows it.

use scoring::{AgeBand, Audience, Gender, Segment};

use super::{Overview, overview::CategoriesQuestion};
use crate::prelude::*;

/// Drop-down lists of the genders and age bands that the shop's events carry.
pub(super) fn audience_lists(
    overview: Memo<Arc<Overview>>,
    chosen: Signal<Audience>,
    choose: Callback<Audience>,
) -> AnyView {
    // A value from a link is listed even if no event has it.
    let known = move || [&overview.read().audiences[..], &[chosen.get()]].concat();
    let options = |all: &str, some: Vec<(&str, &str)>| {
        let own = |(value, text): (&str, &str)| (value.to_owned(), text.to_owned());
        [("", all)].into_iter().chain(some).map(own).collect::<Vec<_>>()
    };
    let genders = Signal::derive(move || {
        let found =
            Gender::ALL.into_iter().filter(|it| known().iter().any(|a| a.gender == Some(*it)));
        options("All genders", found.map(|it| (it.name(), format::gender(it))).collect())
    });
    let ages = Signal::derive(move || {
        let found =
            AgeBand::ALL.into_iter().filter(|it| known().iter().any(|a| a.age == Some(*it)));
        options("All ages", found.map(|it| (it.name(), it.name())).collect())
    });
    view! {
        <Select
            label="Gender"
            options=genders
            value=Signal::derive(move || chosen.get().gender.map_or("", Gender::name).to_owned())
            on_choose=move |it: String| choose.run(Audience { gender: it.parse().ok(), ..chosen.get_untracked() })
        />
        <Select
            label="Age"
            options=ages
            value=Signal::derive(move || chosen.get().age.map_or("", AgeBand::name).to_owned())
            on_choose=move |it: String| choose.run(Audience { age: it.parse().ok(), ..chosen.get_untracked() })
        />
    }
    .into_any()
}

pub fn segment_picker(
    overview: Memo<Arc<Overview>>,
    segment: Memo<Segment>,
    choose: Callback<Segment>,
    little_data: Latest<Option<i64>>,
) -> AnyView {
    let is_all = move || *segment.read() == Segment::default();
    let has_none = move || !overview.read().has_categories && overview.read().audiences.len() < 2;
    let label = move || format::shortened(&format::segment(&segment.read()), 36);
    let category = Signal::derive(move || segment.get().category.unwrap_or_default());
    let search = RwSignal::new(String::new());
    let tree = use_latest(Memo::new(move |_| CategoriesQuestion(search.get())));
    let categories = Signal::derive(move || {
        let branch = |(path, products): &(String, usize)| {
            let (depth, name) =
                (path.matches(" > ").count(), path.rsplit(" > ").next().unwrap_or(path));
            (
                path.clone(),
                format!(
                    "{}{name} ({})",
                    "\u{a0}".repeat(4 * depth),
                    format::count(*products as i64)
                ),
            )
        };
        let found = tree.get().unwrap_or_default();
        let chosen = segment.get().category.filter(|path| found.iter().all(|it| it.0 != *path));
        let all = (String::new(), "All categories".to_owned());
        let chosen = chosen.map(|path| (path.clone(), path));
        [all].into_iter().chain(chosen).chain(found.iter().map(branch)).collect::<Vec<_>>()
    });
    let choose_category = move |name: String| {
        choose.run(Segment { category: Some(name).filter(|it| !it.is_empty()), ..segment.get() });
    };
    let choose_audience =
        Callback::new(move |audience| choose.run(Segment { audience, ..segment.get_untracked() }));

    let warning = Memo::new(move |_| {
        let events = (*little_data.get()?)?;
        Some(format!(
            "This board rests on about {}, so its order is mostly chance. Try a longer period or a wider segment.",
            format::counted(events, "event", "events")
        ))
    });
    view! {
        <div class="segment-picker" hidden=move || has_none() && is_all()>
            <button class="button" class:chosen=move || !is_all() popovertarget="segment-choices" title="Choose a segment">
                {label}
            </button>
            <span class="thin-mark" role="status" hidden=move || warning.read().is_none() title=move || warning.get()>
                "Little data"
            </span>
            <div id="segment-choices" popover="auto">
                <Field label="Search the tree" value=search kind="search" />
                <Select label="Category" rows=9 options=categories value=category on_choose=choose_category />
                {audience_lists(overview, Signal::derive(move || segment.read().audience), choose_audience)}
                <p class="hint" hidden=move || warning.read().is_none()>{move || warning.get().unwrap_or_default()}</p>
                <button
                    class="button"
                    disabled=is_all
                    on:click=move |_| choose.run(Segment::default())
                >
                    "Show all segments"
                </button>
            </div>
        </div>
    }
    .into_any()
}
