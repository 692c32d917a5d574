//! What sheets are built from.

use scoring::Signal as Kind;

use super::Product;
use crate::prelude::*;

/// As `ui::Card`, without its signals.
pub fn card(title: impl Into<String>, hint: impl Into<String>, body: Vec<AnyView>) -> AnyView {
    let (title, hint): (String, String) = (title.into(), hint.into());
    let header = view! { <header><h2>{title}</h2><p class="muted">{hint}</p></header> };
    view! { <section class="card">{header}{body}</section> }.into_any()
}

/// Cards beside each other, where there is room.
pub fn side_by_side(cards: Vec<AnyView>) -> AnyView {
    view! { <div class="side-by-side">{cards}</div> }.into_any()
}

/// Headline figures: a label, the figure, and a line that explains it.
pub fn figures(figures: Vec<(impl Into<String>, String, String)>) -> AnyView {
    let figure = |(label, value, note)| view! { <div><dt>{Into::<String>::into(label)}</dt><dd>{value}</dd><dd class="hint">{note}</dd></div> };
    view! { <dl class="figures">{figures.into_iter().map(figure).collect_view()}</dl> }.into_any()
}

/// With headings as for [`table_head`]. The first cell names its row.
pub fn table(
    label: &'static str,
    headings: &[impl AsRef<str>],
    rows: impl IntoIterator<Item = Vec<AnyView>>,
) -> AnyView {
    let class = |column: usize| headings[column].as_ref().starts_with('>').then_some("num");
    let cell = |(column, content): (usize, AnyView)| match column {
        0 => view! { <th scope="row" class=class(0)>{content}</th> }.into_any(),
        _ => view! { <td class=class(column)>{content}</td> }.into_any(),
    };
    let row = |cells: Vec<AnyView>| view! { <tr>{cells.into_iter().enumerate().map(cell).collect_view()}</tr> };
    let head = table_head(headings);
    let body = rows.into_iter().map(row).collect_view();
    view! { <Table label>{head}<tbody>{body}</tbody></Table> }.into_any()
}

/// The table that says what a chart shows, folded away.
pub fn as_table(table: AnyView) -> AnyView {
    view! { <details class="as-table"><summary>"Show as a table"</summary>{table}</details> }
        .into_any()
}

pub fn text(words: impl Into<String>) -> AnyView {
    words.into().into_any()
}

pub fn quiet(words: impl Into<String>) -> AnyView {
    view! { <span class="muted">{words.into()}</span> }.into_any()
}

pub fn footnote(words: impl Into<String>) -> AnyView {
    view! { <p class="hint footnote">{words.into()}</p> }.into_any()
}

pub fn signal_name(signal: Kind) -> AnyView {
    view! { <SignalName signal /> }.into_any()
}

/// A bar filled to `share`, with a figure after it. `ink` names a colour of `style/tokens.css`.
pub fn bar(ink: &str, share: f64, figure: String) -> AnyView {
    let style = format!("--ink:var(--{ink});--share:{:.1}%", share.clamp(0.0, 1.0) * 100.0);
    view! { <span class="bar" style=style><i></i><span>{figure}</span></span> }.into_any()
}

pub fn link(href: String, words: impl Into<String>) -> AnyView {
    view! { <a href=href>{words.into()}</a> }.into_any()
}

pub fn primary_link(href: String, words: &'static str) -> AnyView {
    view! { <a class="button primary" href=href>{words}</a> }.into_any()
}

/// The link holds the file, so that it has the figures on show and not later ones.
pub fn download(name: String, csv: &[u8]) -> AnyView {
    let encoded: String = form_urlencoded::byte_serialize(csv).collect();
    let href = format!("data:text/csv;charset=utf-8,{}", encoded.replace('+', "%20"));
    view! { <a class="button" href=href download=name rel="external">"Download CSV"</a> }.into_any()
}

pub fn actions(buttons: Vec<AnyView>) -> AnyView {
    view! { <div class="actions">{buttons}</div> }.into_any()
}

pub fn button(words: &'static str, action: &Action) -> AnyView {
    let action = serde_json::to_string(action).expect("an action is plain data");
    view! { <button class="button" data-action=action>{words}</button> }.into_any()
}

/// A product's name over its details; a link if there is an `href`.
pub fn product(product: &Product, href: Option<String>) -> AnyView {
    let title = href.map_or_else(|| text(product.title()), |href| link(href, product.title()));
    view! { <div class="product-name">{title}<small>{product.details()}</small></div> }.into_any()
}
