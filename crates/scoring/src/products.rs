//! Products, as far as scoring knows them.

mod families;

use std::sync::Arc;

pub use self::families::*;

/// A product's dense number in one store. Ids are text; everything in here works on keys.
pub type ProductKey = u32;

/// What scoring needs to know of the catalog. Slices are indexed by product key. Cheap to clone.
#[derive(Debug, Clone, Default)]
pub struct Products {
    /// Each product's place among all ids, ascending by bytes. Its length is the number of products.
    pub id_order: Arc<Vec<u32>>,
    /// NaN, or absent at the end, for a product without a price.
    pub prices: Arc<Vec<f64>>,
    /// Those that are on no board, whatever they score.
    pub excluded: Arc<ProductSet>,
    pub families: Arc<Families>,
}

/// Some products, in key order.
pub type Members = Arc<Vec<ProductKey>>;

impl Products {
    /// What stands in where an order has no price.
    pub fn price(&self, product: ProductKey) -> Option<f64> {
        self.prices.get(product as usize).copied().filter(|price| !price.is_nan())
    }

    /// The same with none excluded.
    pub fn unexcluded(&self) -> Self {
        Self { excluded: Arc::default(), ..self.clone() }
    }

    /// The same with all but `members` excluded, as on the board of a category.
    pub fn within(&self, members: &[ProductKey]) -> Self {
        let mut excluded = ProductSet(vec![u32::MAX; self.id_order.len().div_ceil(32)]);
        members.iter().for_each(|&product| excluded.set(product, self.excluded.contains(product)));
        Self { excluded: Arc::new(excluded), ..self.clone() }
    }
}

/// A bit for each product.
#[derive(Debug, Clone, Default)]
pub struct ProductSet(Vec<u32>);

impl ProductSet {
    #[inline(always)]
    pub fn contains(&self, product: ProductKey) -> bool {
        self.word(product as usize / 32) >> (product % 32) & 1 == 1
    }

    #[inline]
    pub fn set(&mut self, product: ProductKey, is_in: bool) {
        let (word, bit) = (product as usize / 32, product % 32);
        if word >= self.0.len() {
            self.0.resize(word + 1, 0);
        }
        self.0[word] = self.0[word] & !(1 << bit) | u32::from(is_in) << bit;
    }

    /// In key order.
    pub fn iter(&self) -> impl Iterator<Item = ProductKey> {
        let words = self.0.iter().zip((0..).step_by(32));
        words.flat_map(|(&word, first)| ones(word.into()).map(move |bit| first + bit as ProductKey))
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn add(&mut self, other: &Self) {
        self.combine(other, |ours, theirs| ours | theirs);
    }

    /// Keeps those whose bit is set in what `bits` gives for their word. It is not asked about an empty one.
    #[inline]
    pub(crate) fn keep(&mut self, bits: impl Fn(usize) -> u32) {
        let occupied = self.0.iter_mut().enumerate().filter(|(_, ours)| **ours != 0);
        occupied.for_each(|(word, ours)| *ours &= bits(word));
    }

    /// The others of `count` products.
    pub(crate) fn complement(&self, count: usize) -> Self {
        let mut others = Self((0..count.div_ceil(32)).map(|word| !self.word(word)).collect());
        if let Some(last) = others.0.last_mut() {
            *last &= u32::MAX >> (count.next_multiple_of(32) - count);
        }
        others
    }

    /// Those that are in one of the two, and not in both.
    pub(crate) fn differing(mut self, other: &Self) -> Self {
        self.combine(other, |ours, theirs| ours ^ theirs);
        self
    }

    fn combine(&mut self, other: &Self, combine: impl Fn(u32, u32) -> u32) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(ours, theirs)| *ours = combine(*ours, *theirs));
    }

    /// Sets the `word`-th 32 products at once.
    pub fn set_word(&mut self, word: usize, bits: u32) {
        self.0.resize(self.0.len().max(word + 1), 0);
        self.0[word] = bits;
    }

    /// The bits of the `word`-th 32 products.
    #[inline(always)]
    pub fn word(&self, word: usize) -> u32 {
        self.0.get(word).copied().unwrap_or(0)
    }
}

impl FromIterator<ProductKey> for ProductSet {
    fn from_iter<Keys: IntoIterator<Item = ProductKey>>(products: Keys) -> Self {
        let mut set = Self::default();
        products.into_iter().for_each(|product| set.set(product, true));
        set
    }
}

/// The places of the ones in `bits`, lowest first.
#[inline(always)]
pub(crate) fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let at = (bits != 0).then_some(bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(at)
    })
}
