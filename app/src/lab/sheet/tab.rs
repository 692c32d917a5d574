//! The browser's half: a tab's few controls, above the sheet that the server drew.

use leptos::ev::MouseEvent;

use super::{
    Sheet, SheetQuestion,
    controls::{Shown, choice},
};
use crate::{
    lab::{rules::use_rule_form, use_draft},
    prelude::*,
    socket::Connection,
    ui::events::around_target,
};

/// Which formula a sheet is about.
#[derive(Clone, Copy)]
pub enum Follows {
    /// The draft, even during a drag. For a sheet that is quick to draw.
    Drag,
    /// The draft, once its slider is released.
    Release,
    LiveFormula,
}

/// The server draws the sheet by its `name`. It then stands still while it is read.
pub fn tab(name: &'static str, follows: Follows, own_controls: fn(Shown) -> AnyView) -> AnyView {
    let (draft, hydrated, actions) = (use_draft(), use_hydrated(), use_actions());
    let refreshes = expect_context::<Connection>().refreshes;
    // A publish or a new day of data changes what the same address means.
    let era = Memo::new(move |_| {
        draft.overview.get().map(|it| (it.version, it.span.map(|span| span.last.day())))
    });
    let renew = move |now: &Option<_>, before: Option<&Option<_>>, _: Option<()>| {
        if before.is_some_and(|before| before.is_some() && before != now) {
            refreshes.notify();
        }
    };
    Effect::watch(move || era.get(), renew, false);

    let live = use_live(Memo::new(move |_| {
        let mut url = draft.url.get();
        match follows {
            Follows::Drag => url.selection = draft.selection.get(),
            Follows::Release => {}
            Follows::LiveFormula => url.selection.formula = None,
        }
        SheetQuestion { tab: name.to_owned(), query: url.query() }
    }));
    let is_busy = move || live.is_busy() || live.get().is_some_and(|sheet| sheet.is_partial);
    let rule_form = use_rule_form();
    let act = move |click: MouseEvent| {
        let data = |name| around_target(&click, &format!("[{name}]"))?.get_attribute(name);
        if let Some(action) =
            data("data-action").and_then(|it| serde_json::from_str::<Action>(&it).ok())
        {
            actions.run(action);
        } else if let Some(id) = data("data-rule-for") {
            rule_form.open_for(&id, None);
        }
    };

    let body = move |sheet: Memo<Arc<Sheet>>| {
        let section = move |place: usize| {
            drawn("sheet-section", move || {
                sheet.read().sections.get(place).cloned().unwrap_or_default()
            })
        };
        view! {
            <fieldset class="sheet-controls" disabled=move || !hydrated.get()>
                <For each=move || sheet.read().choices.clone() key=|it| it.parameter.clone() children=move |it| choice(sheet, it) />
                {own_controls(Shown { sheet, is_busy: Signal::derive(is_busy) })}
                <p class="hint as-of">
                    {move || format!("Data as of {}", sheet.read().as_of)}
                    <button class="button quiet" on:click=move |_| refreshes.notify()>"Refresh"</button>
                </p>
            </fieldset>
            <div class="sheet" on:click=act>
                <For each=move || 0..sheet.read().sections.len() key=|place| *place children=section />
            </div>
        }
        .into_any()
    };
    // On the server, `is_busy` cannot see the sheet yet, so the browser is the first to say.
    let busy = move || (!hydrated.get() || is_busy()).to_string();
    view! { <div class="answers" aria-busy=busy>{live.view(body)}</div> }.into_any()
}
