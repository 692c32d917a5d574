//! Which products are variants of which. Boards rank parents.

use super::{ProductKey, ProductSet};

#[derive(Debug, Clone, Default)]
pub struct Families {
    /// Each product's parent, or its own key. Products past the end have none.
    parents: Vec<ProductKey>,
    /// Where each product's variants start in `variants`.
    starts: Vec<u32>,
    /// By parent, then by id, which is the order in which they are added up.
    variants: Vec<ProductKey>,
    /// The variants whose events do not count.
    pub hidden: ProductSet,
}

impl Families {
    /// `named` has the parent that each product names, or its own key, and `by_id` every key in the
    /// order of ids. A variant of a variant belongs to the parent at the top; in a circle, to none.
    pub fn new(named: &[ProductKey], by_id: &[ProductKey]) -> Self {
        const LONGEST_CHAIN: usize = 16;
        let above = |product: ProductKey| named.get(product as usize).copied().unwrap_or(product);
        let top = |product: ProductKey| {
            let chain = std::iter::successors(Some(product), |&it| Some(above(it)));
            chain.take(LONGEST_CHAIN).find(|&it| above(it) == it).unwrap_or(product)
        };
        let parents: Vec<ProductKey> = (0..by_id.len() as ProductKey).map(top).collect();
        let pairs = || {
            let pairs = by_id.iter().map(|&product| (product, parents[product as usize] as usize));
            pairs.filter(|&(product, parent)| product as usize != parent)
        };
        let mut starts = vec![0; parents.len() + 1];
        pairs().for_each(|(_, parent)| starts[parent] += 1);
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut variants = vec![0; starts[parents.len()] as usize];
        for (variant, parent) in pairs().rev() {
            starts[parent] -= 1;
            variants[starts[parent] as usize] = variant;
        }
        Self { parents, starts, variants, hidden: ProductSet::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.variants.is_empty()
    }

    /// The product that is ranked in this one's place: its parent, or itself.
    #[inline]
    pub fn parent(&self, product: ProductKey) -> ProductKey {
        self.parents.get(product as usize).copied().unwrap_or(product)
    }

    /// In the order of their ids.
    pub fn variants(&self, parent: ProductKey) -> &[ProductKey] {
        match self.starts.get(parent as usize..parent as usize + 2) {
            Some(&[start, end]) => &self.variants[start as usize..end as usize],
            _ => &[],
        }
    }

    /// The products whose events count for `product`, in the order in which they are added up.
    /// A variant has none.
    pub fn members(&self, product: ProductKey) -> impl Iterator<Item = ProductKey> + Clone {
        let variants = self.variants(product).iter().copied();
        (self.parent(product) == product)
            .then_some(product)
            .into_iter()
            .chain(variants.filter(|&variant| !self.hidden.contains(variant)))
    }

    /// All whose events count for `some` products, or for their parents.
    pub fn behind(&self, some: &[ProductKey]) -> ProductSet {
        some.iter().flat_map(|&product| self.members(self.parent(product))).collect()
    }

    /// Moves each variant's value to its parent.
    pub(crate) fn roll_up(&self, values: &mut [f64]) {
        for (parent, range) in self.starts.windows(2).enumerate() {
            for &variant in &self.variants[range[0] as usize..range[1] as usize] {
                let value = std::mem::take(&mut values[variant as usize]);
                values[parent] += if self.hidden.contains(variant) { 0.0 } else { value };
            }
        }
    }
}
