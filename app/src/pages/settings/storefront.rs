//! The snippet that puts a shelf on the shop's pages, and the events that come back.

use crate::{
    pages::feeds::arrivals::{self, Sender},
    prelude::*,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StorefrontQuestion;
question!("storefront", StorefrontQuestion => Storefront);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Storefront {
    pub keys: Vec<PublicKey>,
    /// Where browsers reach the Lab, if the server was told.
    pub public_origin: Option<String>,
    pub can_add: bool,
    pub is_demo: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PublicKey {
    pub name: String,
    pub text: String,
    pub origins: Vec<String>,
}

/// The shop's addresses, as typed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AddStorefront(pub String);
change!("add-storefront", AddStorefront);

/// The first script stands in for the second until that has loaded, or if it never does.
fn snippet(lab: &str, key: &str) -> String {
    format!(
        r#"<script>
  window.rankingLab ??= {{ queue: [] }};
  for (const name of ["track", "identify", "consent"])
    rankingLab[name] ??= (...values) => rankingLab.queue.push([name, ...values]);
</script>
<script async src="{lab}/shelf.js" data-key="{key}"></script>
<ranking-shelf size="8"></ranking-shelf>"#
    )
}

pub fn section() -> AnyView {
    let storefront = use_live(Memo::new(|_| StorefrontQuestion));
    view! {
        <Card title="Storefront" hint="Paste a snippet into your shop’s page to show a shelf, and to hear what shoppers do with it." class="form-card storefront">
            {storefront.view(|storefront| view! { <Snippets storefront /><NewSite storefront /> }.into_any())}
        </Card>
        <Card title="Events from your storefront">{arrivals::table(Sender::Storefront)}</Card>
    }
    .into_any()
}

#[component]
fn Snippets(storefront: Memo<Arc<Storefront>>) -> impl IntoView {
    let hydrated = use_hydrated();
    let lab = move || {
        let here = || hydrated.get().then(|| location().origin().ok()).flatten();
        storefront.read().public_origin.clone().or_else(here).unwrap_or_default()
    };
    let entry = move |PublicKey { name, text, origins }| {
        let sites = match origins.is_empty() {
            true => "It lists no site, so it works only in apps and on the Lab’s own address."
                .to_owned(),
            false => format!("It works on {}.", format::listed(&origins)),
        };
        view! {
            <div>
                <Copyable label="Snippet" text=Signal::derive(move || snippet(&lab(), &text)) />
                <p class="hint">{format!("The key “{name}” is public: it reads no scores and sends no orders. {sites}")}</p>
            </div>
        }
    };
    view! {
        <p hidden=move || !storefront.read().is_demo>
            <a href="/demo-shop" target="_blank">"Open the demo’s storefront"</a>", which uses this script. What you do there moves the rankings here."
        </p>
        <For each=move || storefront.read().keys.clone() key=PublicKey::clone children=entry />
    }
    .into_any()
}

#[component]
fn NewSite(storefront: Memo<Arc<Storefront>>) -> impl IntoView {
    let (actions, sites) = (use_actions(), RwSignal::new(String::new()));
    let submit = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        actions.run_then(AddStorefront(sites.get()), move || sites.set(String::new()));
    };
    let can_add = move || storefront.read().can_add;
    view! {
        <p class="muted" hidden=move || can_add() || !storefront.read().keys.is_empty()>"An admin can make the snippet here."</p>
        <form on:submit=submit hidden=move || !can_add()>
            <fieldset disabled=move || actions.is_blocked()>
                <Field label="Your shop’s address" value=sites placeholder="https://shop.example" required=true />
                <button class="button">{move || if storefront.read().keys.is_empty() { "Make the snippet" } else { "Make another snippet" }}</button>
            </fieldset>
            <p class="hint">"Put commas between several, such as those with and without www."</p>
        </form>
    }
    .into_any()
}
