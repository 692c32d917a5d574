//! Finds products by their words.

use scoring::ProductKey;

use super::Catalog;

const MOST_WORDS: usize = 8;

impl Catalog {
    /// The products whose id, name and brand hold every word, or with a variant's that do, in key order.
    pub fn search(&self, words: &str) -> Vec<ProductKey> {
        let lower = words.to_lowercase();
        let words: Vec<&str> = lower.split_whitespace().take(MOST_WORDS).collect();
        let (count, mut found, mut text) = (self.len() as ProductKey, Vec::new(), String::new());
        // In short runs, since new products wait while the ids are lent.
        for start in (0..count).step_by(4096) {
            self.with_ids(|ids| {
                for key in start..count.min(start + 4096) {
                    let details = self.details(key);
                    let [name, brand] =
                        [details.name, details.brand].map(Option::unwrap_or_default);
                    text.clear();
                    text.extend([ids.id(key), " ", name, " ", brand]);
                    if text.is_ascii() {
                        text.make_ascii_lowercase()
                    } else {
                        text = text.to_lowercase()
                    }
                    if words.iter().all(|word| text.contains(word)) {
                        found.push(self.parent(key));
                    }
                }
            });
        }
        found.sort();
        found.dedup();
        found
    }
}
