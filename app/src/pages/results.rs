//! The Results page: what a ranking earned, day by day.

#[cfg(feature = "ssr")]
pub mod report;

use crate::{lab::Selection, prelude::*};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ResultsQuestion {
    pub ranking: String,
    pub days: u16,
}
question!("results", ResultsQuestion => Results);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Results {
    pub rankings: Vec<String>,
    pub generated: bool,
    pub html: String,
}

const SPANS: [u16; 3] = [14, 30, 90];

pub fn page() -> AnyView {
    let (address, hydrated) = (use_address(), use_hydrated());
    let (ranking, choose_ranking) = address.setting("ranking", Selection::default().ranking);
    let (days, choose_days) = address.setting("days", SPANS[0]);
    let live =
        use_live(Memo::new(move |_| ResultsQuestion { ranking: ranking.get(), days: days.get() }));
    let toolbar = move |results: Memo<Arc<Results>>| {
        view! {
            <span class="badge" hidden=move || !results.read().generated>"Generated data"</span>
            <RankingChoice names=Signal::derive(move || results.read().rankings.clone()) value=ranking on_choose=choose_ranking />
            <Segmented
                label="Days"
                options=SPANS.map(|days| format!("{days} days")).to_vec()
                chosen=Signal::derive(move || SPANS.iter().position(|it| *it == days.get()))
                on_choose=move |place: usize| choose_days.run(SPANS[place])
            />
        }
        .into_any()
    };
    view! {
        <div class="page results" aria-busy=move || live.is_busy().to_string()>
            <header class="page-head">
                <h1>"Results"</h1>
                <fieldset class="toolbar" disabled=move || !hydrated.get()>{live.view_or_nothing(toolbar)}</fieldset>
            </header>
            {live.view(|results| drawn("sheet", move || results.read().html.clone()))}
        </div>
    }
    .into_any()
}
