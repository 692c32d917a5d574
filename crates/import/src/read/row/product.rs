//! Reads a row of a catalog.

use import_model::{DecimalMark, Field, Ignored};

use super::{Counts, Lack, Reader, Skip, bad, is_shelf_price};
use crate::{
    names::is_total_word,
    source::Row,
    values::{self, Unread},
};

impl Reader<'_> {
    pub(super) fn product(&mut self, row: Row) -> Result<(Option<f64>, Counts), Skip> {
        let id = Some(row.get(self.id)).filter(|id| !id.is_empty()).or(row.filled().next());
        let has_text =
            self.texts.iter().any(|&(_, column)| ![id, Some("")].contains(&Some(row.get(column))));
        let is_alone = row.len() == 1 && self.plan.names.len() > 1;
        if self.is_header(row)
            || is_alone
            || self.is_supplement(row)
            || id.is_some_and(is_total_word) && !has_text
        {
            return Err(Skip::Ignored(Ignored::NotData));
        }
        self.check_heads(row)?;
        let price = self.money(self.price, row)?;
        if price.is_some_and(|price| price != 0.0 && !is_shelf_price(&price)) {
            return Err(bad(
                Field::Price,
                row.get(self.price.column),
                "is not from 0 to 1,000,000,000,000",
            ));
        }
        let (released, attributes) =
            (self.plan.column(Field::ReleasedAt), self.plan.column(Field::Attributes));
        match values::time(row.get(released), self.plan.date_order) {
            Err(Unread::Undecided) => return Err(Skip::Lacks(Lack::Format(released))),
            Err(_) if !values::is_missing(row.get(released)) => {
                return Err(bad(Field::ReleasedAt, row.get(released), "cannot be read"));
            }
            _ => {}
        }
        if let cell = row.get(attributes)
            && !cell.is_empty()
            && serde_json::from_str::<serde_json::Map<_, _>>(cell).is_err()
        {
            return Err(bad(Field::Attributes, cell, "cannot be read"));
        }
        let is_hidden = self.flag(row, Field::Hidden)?.unwrap_or(false);
        Ok((price, Counts::Product { available: self.available(row)?, is_hidden }))
    }

    /// Whether a row only adds a picture to a product, or its texts in another language.
    fn is_supplement(&self, row: Row) -> bool {
        let is_picture = self.plan.has(&Field::Price)
            && self.plan.columns.get(&Field::FallbackId) == self.plan.columns.get(&Field::ParentId)
            && self.plan.has(&Field::ParentId)
            && row.get(self.price.column).is_empty()
            && (row.get(self.id).is_empty() || self.id == self.plan.column(Field::ParentId));
        is_picture || !row.get(self.translation).is_empty()
    }

    /// Whether all that the row says of it has the product on sale; `None` if it says nothing.
    fn available(&mut self, row: Row) -> Result<Option<bool>, Skip> {
        let has_status = !values::is_missing(row.get(self.plan.column(Field::Status)));
        let status =
            self.statuses.as_mut().filter(|_| has_status).map(|statuses| statuses.counts(row));
        let stock = row.get(self.plan.column(Field::Stock));
        let stock =
            DecimalMark::ALL.into_iter().find_map(|mark| values::number(stock, Some(mark)).ok());
        let sells_anyway = || {
            self.sells_without_stock
                .iter()
                .any(|(column, value)| row.get(*column).eq_ignore_ascii_case(value))
        };
        let said = [
            self.flag(row, Field::Available)?,
            self.flag(row, Field::Published)?,
            status,
            stock.map(|units| units > 0.0 || sells_anyway()),
        ];
        Ok(said.into_iter().flatten().reduce(|a, b| a && b))
    }

    fn flag(&self, row: Row, field: Field) -> Result<Option<bool>, Skip> {
        match row.get(self.plan.column(field)) {
            cell if values::is_missing(cell) => Ok(None),
            cell => {
                values::flag(cell).map(Some).ok_or_else(|| bad(field, cell, "is not yes or no"))
            }
        }
    }
}
