//! How much of the scores each signal makes up.

use scoring::Signal as Kind;

use super::Ranking;
use crate::prelude::*;

#[component]
pub fn Shares(ranking: Memo<Arc<Ranking>>) -> impl IntoView {
    let shares = Memo::new(move |_| ranking.read().shares.clone());
    let hint =
        Signal::derive(move || match shares.get().iter().max_by(|a, b| a.1.total_cmp(b.1)) {
            Some((signal, &share)) if share > 0.0 => {
                let name = format::capitalised(&signal.plural());
                format!("{name} make up {} of the scores.", format::percent_in_words(share))
            }
            _ => "There are no scores to divide.".to_owned(),
        });
    let line = move |signal: Kind| {
        let share = move || shares.read()[signal];
        view! {
            <li data-signal=ink(signal) hidden=move || !ranking.read().signals[signal]>
                <SignalName signal />
                <div class="meter"><i style=move || format!("width:{:.1}%", share() * 100.0)></i></div>
                <span class="num">{move || format::percent(share())}</span>
            </li>
        }
    };
    view! {
        <Card title="Share of the score" hint>
            <ul class="shares"><For each=move || Vec::from_iter(shares.read().signals()) key=Clone::clone children=line /></ul>
        </Card>
    }
    .into_any()
}
