//! Products, as far as scoring knows them.

/// A product's dense number in one store. Ids are text; everything in here works on keys.
pub type ProductKey = u32;

/// The places of the ones in `bits`, lowest first.
#[inline(always)]
pub(crate) fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let at = (bits != 0).then_some(bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(at)
    })
}
