//! The shop's currency, rates and own signals, as a part of Settings.

use crate::prelude::*;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ShopQuestion;
question!("shop", ShopQuestion => ShopForm);

/// As typed: `USD`, `JPY=0.0067, EUR=1.1` and `share, complaint`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ShopForm {
    pub currency: String,
    pub rates: String,
    pub signals: String,
}

/// Changes the fields that differ, so that a colleague's change to another one stays.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ChangeShop {
    pub seen: ShopForm,
    pub typed: ShopForm,
}
change!("change-shop", ChangeShop);

pub fn section() -> AnyView {
    use_live(Memo::new(|_| ShopQuestion)).view(|shop| view! { <Form shop /> }.into_any())
}

#[component]
fn Form(shop: Memo<Arc<ShopForm>>) -> impl IntoView {
    let actions = use_actions();
    // A box follows the store, until its own field changes there.
    let follow = |field: fn(&ShopForm) -> &String| {
        let stored = Memo::new(move |_| field(&shop.read()).clone());
        let typed = RwSignal::new(stored.get_untracked());
        Effect::watch(move || stored.get(), move |new, _, _| typed.set(new.clone()), false);
        typed
    };
    let (currency, rates, signals) =
        (follow(|it| &it.currency), follow(|it| &it.rates), follow(|it| &it.signals));
    let submit = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        let typed =
            ShopForm { currency: currency.get(), rates: rates.get(), signals: signals.get() };
        actions.run(ChangeShop { seen: ShopForm::clone(&shop.read()), typed });
    };
    view! {
        <Card title="Currency and signals" class="shop">
            <form on:submit=submit>
                <fieldset disabled=move || actions.is_blocked()>
                    <Field label="Currency" value=currency placeholder="USD" />
                    <Field label="Rates" value=rates placeholder="JPY=0.0067, EUR=1.1" />
                    <Field label="Own signals" value=signals placeholder="share, complaint" />
                    <button class="button primary">"Save"</button>
                </fieldset>
                <p class="hint">
                    "A rate is what one unit of another currency is worth in the shop’s; amounts are converted as they arrive. "
                    "Each of up to 8 signals is an event type, and gets a slider in the Lab."
                </p>
            </form>
        </Card>
    }
    .into_any()
}
