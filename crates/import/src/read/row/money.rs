//! What a row's units cost, in the shop's currency.

use import_model::{Discount, Field};
use scoring::Currency;

use super::{ABSENT, Lack, Numbers, Reader, Skip, bad};
use crate::{source::Row, values};

impl Reader<'_> {
    /// What was paid for one unit, and its list price. A cancel's total may have either sign.
    #[inline(always)]
    pub(super) fn prices(
        &self,
        row: Row,
        units: f64,
        is_cancel: bool,
    ) -> Result<(Option<f64>, Option<f64>), Skip> {
        let price = self.money(self.price, row)?;
        if self.amount.column == ABSENT && self.discount.column == ABSENT {
            return Ok((price, price));
        }
        let amount = self.money(self.amount, row)?.filter(|_| units != 0.0);
        let each = amount.map(|amount| if is_cancel { amount.abs() } else { amount } / units.abs());
        let Some(before) = each.or(price) else { return Ok((None, None)) };
        let share = || self.discount.read_cell(row.get(self.discount.column).trim_end_matches('%'));
        let off = match self.plan.discount.filter(|_| before > 0.0 && units != 0.0) {
            None => return Ok((Some(before), price.or(each))),
            Some(Discount::Money) => self.money(self.discount, row)?.map(|off| off / units),
            Some(Discount::Percent) => share()?.map(|off| before * off / 100.0),
            Some(Discount::Fraction) => share()?.map(|off| before * off),
        };
        Ok((Some((before - off.unwrap_or(0.0).abs()).max(0.0)), price.or(each)))
    }

    #[inline(always)]
    pub(super) fn money(&self, numbers: Numbers, row: Row) -> Result<Option<f64>, Skip> {
        let cell = row.get(numbers.column);
        let Some(amount) = numbers.read_cell(cell)? else { return Ok(None) };
        let is_bare = matches!(cell.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'9', .., b'0'..=b'9']);
        if is_bare && self.currency == ABSENT && numbers.currencies.is_none() {
            return Ok(Some(amount));
        }
        Ok(Some(amount * self.rate(numbers, row)?))
    }

    /// A column's own name wins over the currency column, as in `price_usd`, and both over a sign.
    pub(super) fn rate(&self, numbers: Numbers, row: Row) -> Result<f64, Skip> {
        let (named, shop) = (row.get(self.currency), &self.shop.settings);
        let own = shop.currency.as_ref().map_or("-", Currency::name);
        let codes = match numbers.currencies {
            Some(codes) => codes,
            None if named == own => return Ok(1.0),
            None if !values::is_missing(named) => values::currencies_of(named).unwrap_or(named),
            None => {
                let signs = values::around_number(row.get(numbers.column));
                match signs
                    .into_iter()
                    .filter(|sign| !sign.is_empty())
                    .find_map(values::currencies_of)
                {
                    Some(codes) => codes,
                    None => return Ok(1.0),
                }
            }
        };
        // `$` is the shop's own dollar, or else one that it has a rate for.
        let mut currencies = codes.split(' ').filter_map(|code| code.parse::<Currency>().ok());
        if currencies.clone().any(|currency| Some(currency) == shop.currency) {
            return Ok(1.0);
        }
        let rate = currencies.clone().find_map(|currency| shop.rates.get(&currency).copied());
        rate.ok_or_else(|| match currencies.next() {
            Some(currency) => Skip::Lacks(Lack::Currency(currency)),
            None => bad(Field::Currency, named, "is not a code such as USD"),
        })
    }
}
