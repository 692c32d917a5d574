//! The History page: a ranking's versions with rollback, and the record of every other action.

use crate::{
    lab::{
        Selection,
        versions::{Base, Changes, Publish, RunningTest, Signature, Version},
    },
    prelude::*,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HistoryQuestion {
    pub ranking: String,
    /// Of the record, from 1.
    pub page: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct History {
    pub ranking: String,
    pub rankings: Vec<String>,
    pub zone: String,
    pub test: Option<RunningTest>,
    /// Newest first; never empty.
    pub versions: Vec<Version>,
    /// One page, newest first.
    pub record: Vec<Entry>,
    pub has_older: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub signature: Signature,
    pub action: String,
}

question!("history", HistoryQuestion => History);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RemoveRanking(pub String);
change!("remove-ranking", RemoveRanking);

pub fn page() -> AnyView {
    let (ranking, choose) = use_address().setting("ranking", Selection::default().ranking);
    let (page, turn) = use_address().setting("page", 1_usize);
    let question = Memo::new(move |_| HistoryQuestion { ranking: ranking.get(), page: page.get() });
    let (live, hydrated, actions) = (use_live(question), use_hydrated(), use_actions());
    let remove = move |ranking| {
        actions.run_then(removal(ranking), move || choose.run(Selection::default().ranking))
    };
    let content = move |history: Memo<Arc<History>>| {
        let shown = Memo::new(move |_| history.read().ranking.clone());
        view! {
            <header class="page-head">
                <h1>"History"</h1>
                <fieldset class="toolbar" disabled=move || !hydrated.get()>
                    <RankingChoice names=Signal::derive(move || history.read().rankings.clone()) value=ranking on_choose=choose />
                    <button
                        class="button danger"
                        hidden=move || *shown.read() == Selection::default().ranking
                        disabled=move || actions.is_blocked()
                        on:click=move |_| remove(shown.get())
                    >
                        "Remove this ranking"
                    </button>
                </fieldset>
            </header>
            <EditorsOnly what="roll back" />
            {RunningTest::notice(move || history.read().test.clone())}
            {move || view! { <Versions history ranking=shown.get() /> }}
            <Record history page turn />
        }
        .into_any()
    };
    view! { <div class="page">{live.view(content)}</div> }.into_any()
}

fn removal(ranking: String) -> Action {
    Action::from(RemoveRanking(ranking.clone())).confirmed(
        format!("Remove “{ranking}”?"),
        "A storefront that still asks for it gets an error, and its versions leave this page. This cannot be undone.",
        "Remove it",
    )
}

#[component]
fn Versions(history: Memo<Arc<History>>, ranking: String) -> impl IntoView {
    let live = Memo::new(move |_| history.read().versions[0].clone());
    let seen = RwSignal::new(live.read_untracked().number);
    let base = Base { seen, live, actions: use_actions() };
    let title = format!("Versions of “{ranking}”");
    let hint = format!("Newest first. Times are in {}.", history.read_untracked().zone);
    let item = move |version| view! { <VersionItem version ranking=ranking.clone() base /> };
    view! {
        {base.notice()}
        <Card title hint>
            <ol class="versions">
                <For each=move || history.read().versions.clone() key=|version| version.number children=item />
            </ol>
        </Card>
    }
    .into_any()
}

#[component]
fn VersionItem(version: Version, ranking: String, base: Base) -> impl IntoView {
    let Version { number, formula, signature, note, changes } = version;
    let is_live = move || base.live.read().number == number;
    let in_lab = Selection::of(&ranking, Some(formula.clone())).at("/");
    let formula = StoredValue::new(formula);
    let effect = move || match base.live.read().formula.changes_to(&formula.read_value()) {
        changes if changes.is_empty() => "The live version has this same formula".to_owned(),
        changes => changes.join("\n"),
    };
    let is_futile = move || base.live.read().formula == *formula.read_value();
    let roll_back = move |_| {
        let base_version = base.seen.get_untracked();
        let note = format!("Rolled back to version {number}");
        let publish =
            Publish { ranking: ranking.clone(), formula: formula.get_value(), base_version, note };
        base.actions.run_then(publish, move || base.seen.set(base_version + 1));
    };
    let unchanged = match (number, changes.is_empty()) {
        (1, _) => "The first version.",
        (_, true) => "The same formula as the version before.",
        _ => "",
    };
    let signed = [signature.author, signature.time].into_iter().filter(|part| !part.is_empty());
    let signed = signed.collect::<Vec<_>>().join(" · ");
    let has_note = !note.is_empty();
    view! {
        <li data-version=number>
            <div>
                <h3>{format!("Version {number} ")}<span class="badge live" hidden=move || !is_live()>"Live"</span></h3>
                <p class="hint">{signed}</p>
            </div>
            <div>
                <p class="note" hidden=!has_note>{note}</p>
                <Changes changes />
                <p class="muted" hidden=unchanged.is_empty()>{unchanged}</p>
            </div>
            <div class="actions">
                <button
                    class="button"
                    aria-label=format!("Roll back to version {number}")
                    title=effect
                    hidden=is_live
                    disabled=move || base.actions.is_blocked() || base.is_overtaken() || is_futile()
                    on:click=roll_back
                >
                    "Roll back"
                </button>
                <a class="button" href=in_lab>"Open in the Lab"</a>
            </div>
        </li>
    }
    .into_any()
}

#[component]
fn Record(history: Memo<Arc<History>>, page: Memo<usize>, turn: Callback<usize>) -> impl IntoView {
    let row = |Entry { signature, action }| {
        view! { <tr><td class="when">{signature.time}</td><td>{signature.author}</td><td class="words">{action}</td></tr> }
    };
    let nothing = || view! { <p class="muted">"There is nothing here yet."</p> };
    let (has_newer, has_older) = (move || page.get() > 1, move || history.read().has_older);
    view! {
        <Card class="actions-log" title="Other actions" hint="Hides, voids, imports, keys and more, across all rankings.">
            <Show when=move || !history.read().record.is_empty() fallback=nothing>
                <Table label="Other actions">
                    {table_head(&["Time", "Author", "Action"])}
                    <tbody>{move || history.read().record.clone().into_iter().map(row).collect_view()}</tbody>
                </Table>
            </Show>
            <div class="actions paging" hidden=move || !has_newer() && !has_older()>
                <button class="button" data-repeats disabled=move || !has_newer() on:click=move |_| turn.run(page.get() - 1)>"Newer"</button>
                <button class="button" data-repeats disabled=move || !has_older() on:click=move |_| turn.run(page.get().max(1) + 1)>"Older"</button>
            </div>
        </Card>
    }
    .into_any()
}
