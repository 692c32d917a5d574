//! A product's details as a list of named values, for showing them.

use serde_json::Value;

use super::ProductPatch;

impl ProductPatch<&str> {
    /// Each field and attribute that it names, under its name in the API.
    pub fn fields(&self) -> Vec<(String, Value)> {
        let text = |(name, text): (&str, &Option<&str>)| {
            let value =
                if name == "categories" { self.category_paths().collect() } else { (*text).into() };
            text.map(|_| (name.to_owned(), value))
        };
        let mut fields: Vec<_> = self.texts().into_iter().filter_map(text).collect();
        fields.extend(self.price.map(|price| ("price".to_owned(), price.into())));
        fields.extend(self.available.map(|available| ("available".to_owned(), available.into())));
        fields.extend(
            self.attributes.iter().map(|(name, it)| (format!("attributes.{name}"), it.to_json())),
        );
        fields
    }
}
