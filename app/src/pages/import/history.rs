//! The imports that count, each of which can be undone.

use import_model::Listed;

use crate::prelude::*;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ImportsQuestion;
question!("imports", ImportsQuestion => Vec<Listed>);

/// By the import's number.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct UndoImport(pub u32);
change!("undo-import", UndoImport);

pub(super) fn history(list: Memo<Arc<Vec<Listed>>>) -> AnyView {
    let actions = use_actions();
    let row = move |Listed { number, name, summary, author, at }| {
        let undo = Action::from(UndoImport(number)).confirmed(
            format!("Undo the import of {name}?"),
            "Every ranking becomes what it would be without this file.",
            "Yes, take it out",
        );
        view! {
            <tr>
                <td class="num muted">{number}</td>
                <th scope="row">{name}</th>
                <td>{summary}</td>
                <td class="muted">{at}", "{author}</td>
                <td class="num">
                    <button class="button" hidden=!actions.can_edit disabled=move || actions.is_blocked() on:click=move |_| actions.run(undo.clone())>
                        "Undo"
                    </button>
                </td>
            </tr>
        }
    };
    let card = move || {
        view! {
            <Card title="Imports" hint="Undoing one gives the rankings that there would be without it." class="import-history">
                <Table label="Imports">
                    {table_head(&[">No.", "File", "Holds", "Imported", ""])}
                    <tbody>{list.get().iter().cloned().rev().map(row).collect_view()}</tbody>
                </Table>
            </Card>
        }
    };
    (move || (!list.read().is_empty()).then(card)).into_any()
}
