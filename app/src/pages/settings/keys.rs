//! People and keys: who may do what, and the invitation of a colleague.

use leptos::ev::SubmitEvent;

use crate::{action::Modal, lab::versions::Signature, prelude::*};

/// Only an admin gets the list.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct KeysQuestion;
question!("keys", KeysQuestion => Option<Vec<Holder>>);

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Holder {
    pub name: String,
    pub role: String,
    pub standing: Standing,
    pub signature: Signature,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Standing {
    HasKey,
    /// On the shop's wall clock.
    InvitedUntil(String),
    Expired,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum KeyChange {
    /// Is answered with the key.
    Add {
        name: String,
        role: String,
    },
    /// Is answered with the path of the link.
    Invite {
        name: String,
        role: String,
    },
    Revoke(String),
    Withdraw(String),
}
change!("keys", KeyChange);

struct Role {
    name: &'static str,
    may: &'static str,
    can_sign_in: bool,
}

const ROLES: [Role; 5] = [
    Role {
        name: "viewer",
        may: "See every page and try drafts, but change nothing.",
        can_sign_in: true,
    },
    Role {
        name: "editor",
        may: "Also publish, import, hide, void and run experiments.",
        can_sign_in: true,
    },
    Role {
        name: "admin",
        may: "All that an editor may, and manage people and keys.",
        can_sign_in: true,
    },
    Role { name: "read", may: "For your shop’s server: read rankings.", can_sign_in: false },
    Role {
        name: "ingest",
        may: "For your shop’s server: send events and products.",
        can_sign_in: false,
    },
];

/// What the server gives only once.
#[derive(Clone)]
struct Secret {
    title: String,
    label: &'static str,
    text: String,
    advice: &'static str,
}

pub fn section() -> AnyView {
    let holders = use_live(Memo::new(|_| KeysQuestion));
    let secret = RwSignal::new(None);
    let dialog = move |Secret { title, label, text, advice }| {
        view! {
            <Modal title on_close=move |()| secret.set(None)>
                <p>{advice}</p>
                <Copyable label text />
                <form method="dialog" class="actions"><button class="button primary">"Done"</button></form>
            </Modal>
        }
    };
    let content = holders.view(move |holders| match *holders.get_untracked() {
        Some(_) => view! { <NewHolder secret /><Holders holders /> }.into_any(),
        None => view! { <Notice>"Only an admin can see and change these."</Notice> }.into_any(),
    });
    view! {
        <Card title="People and keys" hint="What each does is recorded under its name." class="form-card">
            {content}
        </Card>
        {move || secret.get().map(dialog)}
    }
    .into_any()
}

#[component]
fn NewHolder(secret: RwSignal<Option<Secret>>) -> impl IntoView {
    let actions = use_actions();
    let (name, role) = (RwSignal::new(String::new()), RwSignal::new(ROLES[0].name.to_owned()));
    let chosen = move || ROLES.iter().find(|it| it.name == *role.read()).unwrap_or(&ROLES[0]);
    let reveal = move |shown: Secret| {
        secret.set(Some(shown));
        name.set(String::new());
    };
    let add = move || {
        let title = format!("The key of “{}”", name.read().trim());
        let advice = "Copy it now. Only its hash is stored, so it cannot be shown again.";
        actions.run_for_answer(
            KeyChange::Add { name: name.get(), role: role.get() },
            move |text| {
                reveal(Secret { title: title.clone(), label: "Access key", text, advice });
            },
        );
    };
    let invite = move || {
        let title = format!("The invitation of “{}”", name.read().trim());
        let advice =
            "Send them this link. It works once, within 7 days, and cannot be shown again.";
        let change = KeyChange::Invite { name: name.get(), role: role.get() };
        actions.run_for_answer(change, move |path| {
            let text = location().origin().unwrap_or_default() + &path;
            reveal(Secret { title: title.clone(), label: "Invitation link", text, advice });
        });
    };
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        if chosen().can_sign_in { invite() } else { add() }
    };
    let options = ROLES.map(|role| (role.name.to_owned(), format::capitalised(role.name))).to_vec();
    view! {
        <form on:submit=submit>
            <fieldset disabled=move || actions.is_blocked()>
                <Field label="Name" value=name placeholder="A colleague or a program" required=true />
                <Select label="Role" options value=role on_choose=move |it| role.set(it) />
                <button class="button primary">{move || if chosen().can_sign_in { "Invite by link" } else { "Add the key" }}</button>
                <button type="button" class="button" hidden=move || !chosen().can_sign_in on:click=move |_| add()>"Add a key instead"</button>
            </fieldset>
            <p class="hint">{move || chosen().may}</p>
        </form>
    }
    .into_any()
}

#[component]
fn Holders(holders: Memo<Arc<Option<Vec<Holder>>>>) -> impl IntoView {
    let (actions, own_name) = (use_actions(), use_session().name);
    let all = move || Option::clone(&holders.read()).unwrap_or_default();
    let row = move |Holder { name, role, standing, signature }| {
        let (text, action) = match standing {
            Standing::HasKey => ("Revoke", revocation(&name)),
            _ => ("Withdraw", KeyChange::Withdraw(name.clone()).into()),
        };
        let is_own = name == own_name;
        let note = match standing {
            Standing::HasKey if is_own => "You".to_owned(),
            Standing::HasKey => String::new(),
            Standing::InvitedUntil(time) => format!("Invited; the link works until {time}"),
            Standing::Expired => "The invitation has expired".to_owned(),
        };
        let button = (!is_own).then(|| actions.row_button(text, format!("{text}: {name}"), action));
        view! {
            <tr>
                <th scope="row" class="words">{name}<small>{note}</small></th>
                <td>{format::capitalised(&role)}</td>
                {signature.cell()}
                <td class="num">{button}</td>
            </tr>
        }
    };
    view! {
        <p class="muted" hidden=move || !all().is_empty()>"Only the server’s own admin can sign in so far."</p>
        <Table label="People and keys" attr:hidden=move || all().is_empty()>
            {table_head(&["Name", "Role", "Added by", ""])}
            <tbody><For each=all key=Holder::clone children=row /></tbody>
        </Table>
    }
    .into_any()
}

fn revocation(name: &str) -> Action {
    Action::from(KeyChange::Revoke(name.to_owned())).confirmed(
        format!("Revoke “{name}”?"),
        "The key stops working at once, and whoever uses it is signed out. This cannot be undone.",
        "Revoke it",
    )
}
