//! What the catalog says of the generated products.

use engine::{Attribute, ProductPatch, Shop, category_lines};
use rand::RngExt;
use scoring::{Day, ProductKey, SignalName};

use super::GeneratedShop;
use crate::{
    departments::{BRANDS, DEPARTMENTS, FINISHES},
    pictures::picture,
};

const SIZES: [&str; 3] = ["S", "M", "L"];
const COLOURS: [&str; 6] = ["black", "white", "navy", "green", "red", "sand"];

/// The detailed shop's own signal.
pub(super) fn share() -> SignalName {
    "share".parse().expect("it is a free word")
}

impl GeneratedShop {
    pub(super) fn settings(&self) -> Shop {
        match self.plan.is_detailed {
            true => {
                Shop { currency: "KRW".parse().ok(), signals: vec![share()], ..Shop::default() }
            }
            false => Shop::default(),
        }
    }

    /// How many ids it has, those of sizes included.
    pub(super) fn ids(&self) -> u32 {
        self.plan.products + (self.sized.len() * SIZES.len()) as u32
    }

    pub fn id(&self, key: ProductKey) -> String {
        match self.size(key) {
            Some((parent, size)) => format!("{}-{size}", self.id(parent)),
            // A step that shares no factor with the range, so ids are distinct and in no order.
            None => {
                (10_000_000 + (u64::from(key) * 7_368_787 + 4_242_421) % 90_000_000).to_string()
            }
        }
    }

    /// One of a product's sizes, or itself if it has none.
    pub(super) fn some_size(&self, product: ProductKey, rng: &mut impl rand::Rng) -> ProductKey {
        self.sized.binary_search(&product).map_or(product, |place| {
            self.plan.products + (place * SIZES.len() + rng.random_range(0..SIZES.len())) as u32
        })
    }

    fn size(&self, key: ProductKey) -> Option<(ProductKey, &'static str)> {
        let place = key.checked_sub(self.plan.products)? as usize;
        Some((self.sized[place / SIZES.len()], SIZES[place % SIZES.len()]))
    }

    /// In a shop whose data starts on `opening`.
    pub(super) fn details(&self, key: ProductKey, opening: Day) -> ProductPatch {
        if let Some((parent, size)) = self.size(key) {
            let ProductPatch { name, price, .. } = self.details(parent, opening);
            return ProductPatch {
                name: name.map(|name| format!("{name}, {size}")),
                price,
                parent_id: Some(self.id(parent)),
                attributes: vec![("size".to_owned(), Attribute::Text(size.to_owned()))],
                ..ProductPatch::default()
            };
        }
        let product = &self.products[key as usize];
        let (department, place) = (product.department(), product.place as usize);
        let line = place / DEPARTMENTS.len();
        let brand = BRANDS[(place * 7 + line) % BRANDS.len()];
        let item = department.items[line % department.items.len()];
        let line = line / department.items.len();
        let finish = FINISHES[(line + place % DEPARTMENTS.len()) % FINISHES.len()];
        let name = match line / FINISHES.len() {
            0 => format!("{finish} {item}"),
            edition => format!("{finish} {item} {}", edition + 1),
        };
        let mut details = ProductPatch {
            name: Some(name),
            brand: Some(brand.to_owned()),
            categories: Some(department.name.to_owned()),
            price: Some(product.price.into()),
            ..ProductPatch::default()
        };
        if self.plan.is_detailed {
            let path = format!("{} > {}", department.floor(), department.name);
            let paths = [path.as_str()].into_iter().chain((place % 9 == 4).then_some("Sale"));
            details.categories = Some(category_lines(paths));
            details.image_url = picture(department.name, key);
            details.released_at = Some((opening + 55 - (key * 37 % 700) as i32).to_string());
            details.attributes = vec![
                (
                    "colour".to_owned(),
                    Attribute::Text(COLOURS[key as usize % COLOURS.len()].to_owned()),
                ),
                ("margin".to_owned(), Attribute::Number(f64::from(10 + key * 13 % 50) / 100.0)),
            ];
        }
        details
    }
}
