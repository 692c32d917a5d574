//! The Catalog page: search the products, and see one's details and where each came from.

use crate::{address::joined, lab::LabUrl, prelude::*};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SearchQuestion(pub String);
question!("catalog", SearchQuestion => Found);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Found {
    pub search: String,
    /// Variants do not count.
    pub total: usize,
    /// The first of them.
    pub rows: Vec<Listed>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Listed {
    pub id: String,
    pub name: Option<String>,
    pub category: Option<String>,
    pub price: Option<f64>,
    pub currency: Option<scoring::Currency>,
    pub variants: usize,
    pub is_hidden: bool,
    pub is_available: bool,
}

/// About the product with this id.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ProductQuestion(pub Option<String>);
question!("product", ProductQuestion => Option<Product>);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Product {
    pub listed: Listed,
    pub details: Vec<Detail>,
    pub parent: Option<Listed>,
    /// The first of them.
    pub variants: Vec<Listed>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Detail {
    /// As in the API.
    pub field: String,
    pub values: Vec<String>,
    pub source: Source,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Source {
    Api,
    Import { number: u32, name: String },
    Variants,
}

impl Listed {
    fn title(&self) -> String {
        self.name.clone().unwrap_or_else(|| self.id.clone())
    }
}

pub fn page() -> AnyView {
    let address = use_address();
    let (search, chosen) = (address.parameter("q"), address.parameter("product"));
    let found = use_live(Memo::new(move |_| SearchQuestion(search.get().unwrap_or_default())));
    let product = use_live(Memo::new(move |_| ProductQuestion(chosen.get())));
    let typed = RwSignal::new(search.get_untracked().unwrap_or_default());
    Effect::new(move || typed.set(search.get().unwrap_or_default()));
    let submit = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        address.open(link(&typed.get(), None));
    };
    let (hydrated, search) = (use_hydrated(), move || search.get().unwrap_or_default());
    let details = move |product: Memo<Arc<Option<Product>>>| {
        (move || Option::clone(&product.read()).map(|it| details(it, &search()))).into_any()
    };
    let list =
        move |found: Memo<Arc<Found>>| (move || list(Found::clone(&found.read()))).into_any();
    view! {
        <div class="page catalog">
            <header class="page-head"><h1>"Catalog"</h1></header>
            <form role="search" on:submit=submit>
                <fieldset disabled=move || !hydrated.get()>
                    <Field label="Name, brand or id" value=typed kind="search" />
                    <button class="button primary">"Search"</button>
                </fieldset>
            </form>
            {product.view(details)}
            {found.view(list)}
        </div>
    }
    .into_any()
}

fn link(search: &str, product: Option<&str>) -> String {
    let pairs = [("q", search), ("product", product.unwrap_or_default())];
    let pairs = pairs.into_iter().filter(|(_, value)| !value.is_empty());
    joined(
        "/catalog",
        &form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish(),
    )
}

fn list(Found { search, total, rows }: Found) -> AnyView {
    if total == 0 {
        let (title, advice) = match search.is_empty() {
            true => (
                "The catalog is empty",
                "Import a catalog or some events, or send products to the API.",
            ),
            false => ("No product matches", "Try fewer words."),
        };
        return view! { <EmptyState title>{advice}</EmptyState> }.into_any();
    }
    let hint = match total > rows.len() {
        true => format!("These are the first {}. Search to narrow them down.", rows.len()),
        false => "Choose one to see its details.".to_owned(),
    };
    let title = format::counted(total as i64, "product", "products");
    view! { <Card title hint>{table("Products", rows, search)}</Card> }.into_any()
}

fn table(label: &'static str, rows: Vec<Listed>, search: String) -> AnyView {
    let row = move |row: Listed| {
        let state = match (row.is_hidden, row.is_available) {
            (true, _) => "Hidden",
            (_, true) => "Available",
            (_, false) => "Unavailable",
        };
        let variants = (row.variants > 0)
            .then(|| format!(" · {}", format::counted(row.variants as i64, "variant", "variants")));
        view! {
            <tr>
                <th scope="row" class="words">
                    <a href=link(&search, Some(&row.id))>{row.title()}</a>
                    <small>{row.id}{variants}</small>
                    <small>{row.category}</small>
                </th>
                <td class="num">{row.price.map(|price| format::money(price, row.currency))}</td>
                <td>{state}</td>
            </tr>
        }
    };
    let rows = rows.into_iter().map(row).collect_view();
    view! { <Table label>{table_head(&["Product", ">Price", "State"])}<tbody>{rows}</tbody></Table> }.into_any()
}

fn details(Product { listed, details, parent, variants }: Product, search: &str) -> AnyView {
    let row = |Detail { field, values, source }| {
        let source = match source {
            Source::Api => "The API".to_owned(),
            Source::Import { number, name } => format!("Import {number}, {name}"),
            Source::Variants => "Its variants".to_owned(),
        };
        let label = match field.strip_prefix("attributes.") {
            Some(name) => format!("Attribute: {name}"),
            None => format::capitalised(&field.replace('_', " ").replace("url", "link")),
        };
        let values = values.into_iter().map(|value| view! { <div>{value}</div> }).collect_view();
        view! { <tr><th scope="row">{label}</th><td class="words">{values}</td><td class="words muted">{source}</td></tr> }
    };
    let details = match details.is_empty() {
        true => view! { <p class="muted">"Only its id is known. Import a catalog to give it a name and a price."</p> }.into_any(),
        false => {
            let rows = details.into_iter().map(row).collect_view();
            view! { <Table label="Details">{table_head(&["Detail", "Value", "From"])}<tbody>{rows}</tbody></Table> }.into_any()
        }
    };
    let parent = parent.map(|parent| {
        view! { <p>"A variant of "<a href=link(search, Some(&parent.id))>{parent.title()}</a>", which is ranked in its place."</p> }
    });
    let variants = (!variants.is_empty()).then(|| table("Variants", variants, search.to_owned()));
    let why = LabUrl::default().explaining(&listed.id);
    view! {
        <Card title=listed.title() hint=listed.id class="product-details">
            {parent}{details}{variants}
            <a class="button" href=why>"Why it ranks where it does"</a>
        </Card>
    }
    .into_any()
}
