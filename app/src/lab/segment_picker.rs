//! The segment picker in the Lab's toolbar. Its choice is in the address, so every view follows it.

use std::sync::Arc;

use leptos::{prelude::*, task::spawn_local};
use scoring::{AgeBand, Audience, Gender, Segment};

use super::segments::segment_warning;
use crate::{
    lab::{Overview, use_draft},
    ui::{Select, format},
};

pub fn gender_label(gender: Gender) -> &'static str {
    ["Women", "Men", "Other"][gender as usize]
}

/// `Shoes · Women · 20s`, or nothing for all products and shoppers.
pub fn segment_label(category: Option<&str>, audience: Audience) -> String {
    let names = [category, audience.gender.map(gender_label), audience.age.map(AgeBand::name)];
    names.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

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
        options("All genders", found.map(|it| (it.name(), gender_label(it))).collect())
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

pub fn segment_picker(overview: Memo<Arc<Overview>>) -> AnyView {
    let draft = use_draft();
    let segment = Memo::new(move |_| draft.url.read().selection.segment.clone());
    let is_all = move || *segment.read() == Segment::default();
    let has_none =
        move || overview.read().categories.is_empty() && overview.read().audiences.len() < 2;
    let label =
        move || match segment_label(segment.read().category.as_deref(), segment.read().audience) {
            label if label.is_empty() => "All segments".to_owned(),
            label => format::shortened(&label, 36),
        };
    let category = Signal::derive(move || segment.get().category.unwrap_or_default());
    let categories = Signal::derive(move || {
        let mut names = overview.read().categories.clone();
        names.extend(segment.get().category.filter(|name| !names.contains(name)));
        let all = (String::new(), "All categories".to_owned());
        [all]
            .into_iter()
            .chain(names.into_iter().map(|name| (name.clone(), name)))
            .collect::<Vec<_>>()
    });
    let choose_category = move |name: String| {
        draft.update(|url| url.selection.segment.category = Some(name).filter(|it| !it.is_empty()));
    };
    let choose_audience = Callback::new(move |audience| {
        draft.update(|url| url.selection.segment.audience = audience)
    });

    let warning = RwSignal::new(None::<String>);
    Effect::new(move || {
        let selection = draft.url.read().selection.clone();
        if is_all() {
            return warning.set(None);
        }
        spawn_local(async move {
            let answer = segment_warning(selection.clone()).await.ok().flatten();
            if draft.url.try_with_untracked(|url| url.selection == selection) == Some(true) {
                warning.try_set(answer);
            }
        });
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
                <Select label="Category" options=categories value=category on_choose=choose_category />
                {audience_lists(overview, Signal::derive(move || segment.read().audience), choose_audience)}
                <p class="hint" hidden=move || warning.read().is_none()>{move || warning.get().unwrap_or_default()}</p>
                <button
                    class="button"
                    disabled=is_all
                    on:click=move |_| draft.update(|url| url.selection.segment = Segment::default())
                >
                    "Show all segments"
                </button>
            </div>
        </div>
    }
    .into_any()
}
