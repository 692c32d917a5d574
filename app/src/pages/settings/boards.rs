//! Which of each ranking's boards Redis keeps.

use scoring::BoardPlan;

use crate::prelude::*;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BoardsQuestion;
question!("board-plans", BoardsQuestion => Vec<RankingPlan>);

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RankingPlan {
    pub ranking: String,
    pub plan: BoardPlan,
}
change!("plan-boards", RankingPlan);

pub fn section() -> AnyView {
    let hint = "Fewer periods and products take less of Redis, and a publish reaches it sooner. \
        The ranking API serves every board in full either way.";
    use_live(Memo::new(|_| BoardsQuestion)).view(move |plans| {
        view! {
            <Card title="Rankings in Redis" hint class="board-plans">
                <For each=move || plans.read().to_vec() key=Clone::clone children=row />
            </Card>
        }
        .into_any()
    })
}

fn row(RankingPlan { ranking, plan: in_force }: RankingPlan) -> AnyView {
    const DEPTHS: [Option<u16>; 4] = [Some(100), Some(1000), Some(10_000), None];
    let (actions, plan) = (use_actions(), RwSignal::new(in_force.clone()));
    let words = |depth: Option<u16>| depth.map_or("All".to_owned(), |it| format::count(it.into()));
    let name = ranking.clone();
    let apply =
        move |_| actions.run(RankingPlan { ranking: name.clone(), plan: plan.get_untracked() });
    view! {
        <fieldset aria-label=format!("Boards of {ranking}") disabled=move || actions.is_blocked()>
            <h3>{ranking.clone()}</h3>
            <PeriodChoices
                value=Signal::derive(move || plan.read().periods.clone())
                on_change=move |periods| plan.write().periods = periods
            />
            <div>
                <Segmented
                    label=format!("Products on each board of {ranking}")
                    options=DEPTHS.map(words).to_vec()
                    chosen=Signal::derive(move || DEPTHS.iter().position(|it| *it == plan.read().depth))
                    on_choose=move |place: usize| plan.write().depth = DEPTHS[place]
                />
                <button
                    class="button"
                    aria-label=format!("Keep these of {ranking}")
                    hidden=!actions.can_edit
                    disabled=move || *plan.read() == in_force
                    on:click=apply
                >
                    "Keep these"
                </button>
            </div>
        </fieldset>
    }
    .into_any()
}
