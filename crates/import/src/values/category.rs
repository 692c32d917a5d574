//! A cell of categories, as paths with ` > ` between their levels.

use serde::Deserialize;

/// How a column writes its categories.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Categories {
    /// A comma belongs to the name.
    One,
    /// `Shoes > Boots, Sale`, with `\,` for a comma in a name.
    List,
    /// Magento's `Default Category/Shoes/Boots,Default Category/Sale`.
    Slashed,
    /// A list, except that `Food, Drink & Tobacco` is one name.
    #[default]
    Unknown,
}

impl Categories {
    pub fn paths(self, cell: &str) -> Vec<String> {
        let mut entries: Vec<String> = Vec::new();
        for piece in cell.split_inclusive([',', '|']) {
            let first_level = piece.split('>').next().unwrap_or_default();
            let ends_a_name = first_level.contains(" & ") || first_level.contains(" and ");
            let goes_on = |last: &&mut String| match self {
                Self::One => true,
                Self::Unknown if ends_a_name && last.ends_with(',') => true,
                _ => last.ends_with("\\,"),
            };
            match entries.last_mut().filter(goes_on) {
                Some(last) => last.push_str(piece),
                None => entries.push(piece.to_owned()),
            }
        }
        let path = |entry: &String| {
            let entry = entry.trim_end_matches([',', '|']).replace("\\,", ",");
            let between = match self {
                Self::Slashed => "/",
                _ if entry.contains('<') => " > ",
                _ => ">",
            };
            let levels = entry.split(between).map(str::trim);
            let levels = levels.filter(|level| !level.is_empty() && *level != "Default Category");
            levels.collect::<Vec<_>>().join(" > ")
        };
        entries.iter().map(path).filter(|path| !path.is_empty()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::{Categories::*, *};

    #[test]
    fn lists_are_split_and_names_are_not() {
        let check = |form: Categories, cell, paths: &[&str]| assert_eq!(form.paths(cell), paths);
        check(Unknown, "Shoes>Boots, Sale|New", &["Shoes > Boots", "Sale", "New"]);
        check(Unknown, "Food, Drink & Tobacco > Tea", &["Food, Drink & Tobacco > Tea"]);
        check(List, "Pots\\, pans, Home & Garden", &["Pots, pans", "Home & Garden"]);
        check(Unknown, "Toys > <b>New</b>", &["Toys > <b>New</b>"]);
        check(One, "Pots, pans", &["Pots, pans"]);
        check(Slashed, "Default Category/Gear/Bags,Default Category", &["Gear > Bags"]);
    }
}
