//! Guesses from its columns what kind of file this is.

use foldhash::HashSet;
use import_model::{Field, Kind};

use super::{
    Plan, Sample,
    columns::{is_date, mostly},
};
use crate::{ImportError, names, values::folded};

/// So many rows without a product twice are hardly orders.
const MANY_ROWS: usize = 30;

impl Plan {
    pub(super) fn guess_kind(&self, sample: &Sample, chosen: &[Field]) -> Kind {
        let has = |field| self.has(&field);
        let fits_chosen = |kind| chosen.iter().all(|field| field.belongs_in(kind));
        let has_counts = self.columns.keys().any(|field| matches!(field, Field::Total(_)));
        if let [only] =
            Kind::ALL.into_iter().filter(|&kind| fits_chosen(kind)).collect::<Vec<_>>()[..]
        {
            only
        } else if has(Field::Type) || self.event_type.is_some() {
            Kind::Events
        } else if has(Field::Timestamp)
            && (has_counts || has(Field::Sales) && !has(Field::Quantity))
        {
            Kind::Totals
        } else if fits_chosen(Kind::Catalog) && self.is_catalog(sample, has_counts) {
            Kind::Catalog
        } else if has_counts {
            Kind::Totals
        } else {
            Kind::Events
        }
    }

    fn is_catalog(&self, sample: &Sample, has_counts: bool) -> bool {
        use Field::*;
        let has = |field| self.has(&field);
        let has_details =
            [Name, Brand, Category, Price, Available, Published, Hidden, Stock, ParentId];
        if !has_details.into_iter().any(has) && self.attributes.is_empty()
            || has(UserId)
            || has(OrderId)
        {
            return false;
        }
        let Some(date) = self.names.get(self.column(Timestamp)).map(|name| folded(name)) else {
            // A column that has yet to be named may be the date of an event.
            let is_unnamed = !self.has_header
                && (!has(ProductId)
                    || self.unused().any(|column| {
                        mostly(sample.cells(self, column), |cell| is_date(cell) && cell.len() > 5)
                    }));
            let is_dated = self.unused().any(|column| {
                names::is_deadline_name(&self.names[column])
                    && mostly(sample.cells(self, column), is_date)
            });
            return !is_unnamed
                && !is_dated
                && !has_counts
                && (!has(Quantity) || self.has_a_row_for_each_product(sample));
        };
        // A table of products may say when each was made or changed.
        let says = |words: &[&str]| words.iter().any(|word| date.contains(word));
        let is_of_products = says(&[
            "updated",
            "modified",
            "published",
            "release",
            "listed",
            "added",
            "등록",
            "수정",
            "입고",
        ]) || says(&["created"])
            && (!has(Quantity) || has(Available) || has(Published));
        is_of_products && (has(Name) || has(Available)) && self.has_a_row_for_each_product(sample)
    }

    fn has_a_row_for_each_product(&self, sample: &Sample) -> bool {
        self.is_unique(sample, self.column(Field::ProductId))
    }

    pub(super) fn is_unique(&self, sample: &Sample, column: usize) -> bool {
        let mut seen = HashSet::default();
        sample.cells(self, column).all(|cell| seen.insert(cell))
    }

    /// Whether what is read as order lines could as well be a list of the stock.
    pub(super) fn may_be_stock_list(&self, sample: &Sample) -> bool {
        let date = self.names.get(self.column(Field::Timestamp));
        self.options.kind.is_none()
            && self.options.event_type.is_none()
            && self.kind == Kind::Events
            && self.known.is_none()
            && [Field::Quantity, Field::Name].iter().all(|field| self.has(field))
            && ![Field::Type, Field::OrderId, Field::UserId].iter().any(|field| self.has(field))
            && date.is_some_and(|name| !names::is_sale_name(name))
            && sample.cells(self, self.column(Field::ProductId)).count() >= MANY_ROWS
            && self.has_a_row_for_each_product(sample)
    }

    /// An `item_id` that no two rows share, while their names repeat, numbers the lines.
    pub(super) fn numbers_the_lines(&self, sample: &Sample, column: usize) -> bool {
        let repeats = |other: usize| other != column && !self.is_unique(sample, other);
        let is_other_id =
            |other: &usize| names::fit(Field::ProductId, &self.names[*other]).is_some();
        names::may_name_a_line(&self.names[column])
            && self.is_unique(sample, column)
            && ((0..self.names.len()).filter(is_other_id).any(repeats)
                || sample.cells(self, column).count() >= MANY_ROWS && self.names_repeat(sample))
    }

    fn names_repeat(&self, sample: &Sample) -> bool {
        let names: Vec<&str> = sample.cells(self, self.column(Field::Name)).collect();
        names.iter().collect::<HashSet<_>>().len() * 2 < names.len()
    }

    pub(super) fn refuse_people(&self) -> Result<(), ImportError> {
        let is_of_products = [
            Field::ProductId,
            Field::Price,
            Field::Brand,
            Field::Quantity,
            Field::Type,
            Field::OrderId,
        ];
        if self.names.iter().any(|name| names::hints_at(Field::Quantity, name)) {
            return Ok(());
        }
        let personal = self.names.iter().find(|name| names::is_personal_name(name));
        match personal.filter(|_| {
            self.options.kind.is_none() && !is_of_products.iter().any(|it| self.has(it))
        }) {
            Some(column) => Err(ImportError::Unreadable(format!(
                "this file lists people, not products: it has the column {} and none for a product id or a price",
                import_model::quoted(column)
            ))),
            None => Ok(()),
        }
    }
}
