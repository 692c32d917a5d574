//! The browser's half: a tab's few controls, above the sheet that the server drew.

use std::sync::Arc;

use leptos::prelude::*;

use super::{Choice, Command, Question, Setting, Sheet, Topic, commands::Commands, watch_answers};
use crate::{
    lab::{LabUrl, use_draft},
    live::use_live,
    shell::use_session,
    ui::{Segmented, Select, use_hydrated},
};

pub fn tab(topic: Topic) -> AnyView {
    let (draft, hydrated) = (use_draft(), use_hydrated());
    let commands = Commands::new();
    // A search that is being typed, and is not in the address yet.
    let typing = RwSignal::new(None::<String>);
    Effect::watch(move || draft.url.with(|_| ()), move |_, _, _| typing.set(None), false);
    // A publish or a new day of data changes what the same address means.
    let era = Memo::new(move |_| {
        draft.overview.get().map(|it| (it.version, it.span.map(|span| span.last.day())))
    });
    let renew = move |now: &Option<_>, before: Option<&Option<_>>, _: Option<()>| {
        if before.is_some_and(|before| before.is_some() && before != now) {
            commands.redraw();
        }
    };
    Effect::watch(move || era.get(), renew, false);

    let question = Memo::new(move |_| {
        let mut url: LabUrl = draft.url.get();
        match topic {
            Topic::Compare | Topic::Scale | Topic::Why => url.selection = draft.selection.get(),
            // The search starts from the live formula, so a slider must not start it again.
            Topic::Tune => url.selection.formula = None,
            _ => {}
        }
        url.extra.extend(typing.get().map(|text| ("q".to_owned(), text)));
        Question { topic, query: query_of(&url), edition: commands.edition.get() }
    });
    let live = use_live(question, watch_answers);
    let is_busy = move || live.is_busy() || live.get().is_some_and(|sheet| sheet.is_partial);

    let body = move |sheet: Memo<Arc<Sheet>>| {
        let own_controls = match topic {
            Topic::Why => search(typing),
            Topic::Tune => run_or_cancel(sheet),
            Topic::Review => save(commands, "Report name", "Save report", |name, query| {
                Command::SaveReport { name, query }
            }),
            Topic::Saved => save(commands, "Draft name", "Save draft", |name, query| {
                Command::SaveDraft { name, query }
            }),
            Topic::Scale => lead("Does each signal count as much as its slider suggests?"),
            Topic::Carry => lead("How soon does a new day replace the day before?"),
            Topic::Compare | Topic::Backtest => ().into_any(),
        };
        let settings =
            move || sheet.read().choices.iter().map(|choice| choice.setting).collect::<Vec<_>>();
        let section = move |place: usize| {
            let html =
                Memo::new(move |_| sheet.read().sections.get(place).cloned().unwrap_or_default());
            view! { <div class="sheet-section" inner_html=move || html.get()></div> }
        };
        view! {
            <fieldset class="sheet-controls" disabled=move || !hydrated.get()>
                <For each=settings key=|setting| *setting children=move |setting| choice(sheet, setting) />
                {own_controls}
                <p class="hint as-of">
                    {move || format!("Data as of {}", sheet.read().as_of)}
                    <button class="button quiet" on:click=move |_| commands.redraw()>"Refresh"</button>
                </p>
            </fieldset>
            {commands.view()}
            <div class="sheet" on:click=move |event| commands.click(&event)>
                <For each=move || 0..sheet.read().sections.len() key=|place| *place children=section />
            </div>
        }
        .into_any()
    };
    // On the server, `is_busy` cannot see the sheet yet, so the browser is the first to say.
    let busy = move || (!hydrated.get() || is_busy()).to_string();
    view! { <div class="answers" aria-busy=busy>{live.view(body)}</div> }.into_any()
}

fn query_of(url: &LabUrl) -> String {
    url.at("").trim_start_matches('?').to_owned()
}

fn choice(sheet: Memo<Arc<Sheet>>, setting: Setting) -> AnyView {
    let (draft, (name, label)) = (use_draft(), setting.names());
    let offered = Memo::new(move |_| {
        sheet.read().choices.iter().find(|choice| choice.setting == setting).cloned()
    });
    let options = Signal::derive(move || offered.get().map_or(Vec::new(), |choice| choice.options));
    let value = Signal::derive(move || {
        let Some(Choice { options, usual, .. }) = offered.get() else { return String::new() };
        let wanted = draft.url.read().extra.get(name).cloned();
        wanted.filter(|wanted| options.iter().any(|option| option.0 == *wanted)).unwrap_or(usual)
    });
    let choose = move |value: String| draft.set_parameter(name, Some(value));
    match &options.get_untracked()[..] {
        two @ [_, _] => {
            let chosen = Signal::derive(move || {
                options.get().iter().position(|option| option.0 == value.get())
            });
            let (values, options): (Vec<_>, Vec<_>) = two.iter().cloned().unzip();
            view! { <Segmented label options chosen on_choose=move |place: usize| choose(values[place].clone()) /> }.into_any()
        }
        _ => view! { <Select label options value on_choose=choose /> }.into_any(),
    }
}

fn lead(question: &'static str) -> AnyView {
    view! { <h2>{question}</h2> }.into_any()
}

fn search(typing: RwSignal<Option<String>>) -> AnyView {
    let draft = use_draft();
    let text = move || {
        typing.get().or_else(|| draft.url.read().extra.get("q").cloned()).unwrap_or_default()
    };
    view! {
        <input
            type="search"
            class="sheet-search"
            aria-label="Find a product"
            placeholder="Find any product by name, brand or id"
            maxlength="200"
            value=untrack(text)
            prop:value=text
            on:input=move |event| typing.set(Some(event_target_value(&event)))
            on:keydown=move |event| {
                if event.key() == "Enter" {
                    draft.set_parameter("q", Some(untrack(text)).filter(|text| !text.is_empty()));
                }
            }
        />
    }
    .into_any()
}

fn run_or_cancel(sheet: Memo<Arc<Sheet>>) -> AnyView {
    let draft = use_draft();
    let run = draft.parameter("run");
    let label = move || match (run.read().is_some(), sheet.read().is_partial) {
        (false, _) => "Find a better formula",
        (true, true) => "Cancel",
        (true, false) => "Clear result",
    };
    let toggle = move |_| draft.set_parameter("run", run.get_untracked().xor(Some("1".to_owned())));
    view! { <button class="button" class:primary=move || run.read().is_none() on:click=toggle>{label}</button> }.into_any()
}

fn save(
    commands: Commands,
    label: &'static str,
    action: &'static str,
    command: fn(String, String) -> Command,
) -> AnyView {
    if !use_session().can_edit {
        return view! { <p class="hint">"Saving needs an editor key."</p> }.into_any();
    }
    let (draft, name, saved) = (use_draft(), RwSignal::new(String::new()), RwSignal::new(false));
    let submit = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        let query = query_of(&draft.url.read_untracked());
        commands.send(command(name.get_untracked(), query), move || {
            name.set(String::new());
            saved.set(true);
        });
    };
    view! {
        <form class="sheet-save" on:submit=submit>
            <input
                type="text"
                aria-label=label
                placeholder=label
                required
                prop:value=move || name.get()
                on:input=move |event| {
                    name.set(event_target_value(&event));
                    saved.set(false);
                }
            />
            <button class="button primary">{action}</button>
            <a href=move || draft.url.read().at("/saved") hidden=move || !saved.get()>"Saved"</a>
        </form>
    }
    .into_any()
}
