//! Judges the columns of an order line by how they relate: quantity × price − discount = total.

use import_model::{DecimalMark, Discount, Field, Kind};

use super::{Plan, Sample};
use crate::{names, source::Row, values};

/// How many order lines are looked at.
const LINES: usize = 500;
/// Products of more columns than this are not tried.
const MOST_COLUMNS: usize = 24;

/// A column's numbers, one for each order line.
pub(super) type Numbers = Vec<Option<f64>>;

/// The first order lines of a file.
pub(super) struct Lines<'a>(Vec<Row<'a>>);

impl<'a> Lines<'a> {
    pub fn of(plan: &Plan, sample: &'a Sample) -> Self {
        let is_sale = |row: &Row| match plan.columns.get(&Field::Type) {
            Some(&column) => plan.meaning(row.get(column)).is_some_and(|it| it.is_sale()),
            None => true,
        };
        let is_data = |row: &Row| {
            !row.is_broken && row.filled().count() > 1 && !row.filled().any(names::is_total_word)
        };
        Self(sample.rows(plan).filter(is_sale).filter(is_data).take(LINES).collect())
    }

    pub fn cells(&self, column: usize) -> impl Iterator<Item = &'a str> {
        self.0.iter().map(move |row| row.get(column))
    }

    /// The sizes of a column's numbers, by the decimal mark that reads most of them.
    pub fn numbers(&self, column: usize) -> Numbers {
        let by = |mark| -> Numbers {
            let read = |cell: &str| values::number(cell.trim_end_matches('%'), Some(mark)).ok();
            self.cells(column).map(|cell| read(cell).map(f64::abs)).collect()
        };
        let [point, comma] = DecimalMark::ALL.map(by);
        let read = |numbers: &Numbers| numbers.iter().flatten().count();
        if read(&comma) > read(&point) { comma } else { point }
    }

    /// The unused columns that hold numbers on most lines, and are no ids by their names.
    pub fn unused_numbers(&self, plan: &Plan) -> Vec<(usize, Numbers)> {
        let columns = plan.unused().filter(|&column| !names::is_id_name(&plan.names[column]));
        let columns = columns.map(|column| (column, self.numbers(column)));
        let is_filled = |(_, numbers): &(usize, Numbers)| {
            numbers.iter().flatten().filter(|number| **number != 0.0).count() * 2 > numbers.len()
        };
        columns.filter(is_filled).take(MOST_COLUMNS).collect()
    }
}

impl Plan {
    pub(super) fn relate_money(&mut self, sample: &Sample) {
        let lines = Lines::of(self, sample);
        self.drop_amount_of_another_kind(&lines);
        if self.kind == Kind::Events {
            self.find_factors(&lines);
            self.settle_discount(&lines);
        }
    }

    /// The field that says how many units a line has.
    fn units(&self) -> Option<Field> {
        [Field::Quantity, Field::Sales, Field::Count].into_iter().find(|field| self.has(field))
    }

    /// Price × units of each line.
    fn gross(&self, lines: &Lines) -> Numbers {
        let units = self.units().map_or(usize::MAX, |field| self.column(field));
        let units = lines.numbers(units);
        let prices = lines.numbers(self.column(Field::Price));
        prices
            .iter()
            .zip(units)
            .map(|(price, units)| Some((*price)? * units.unwrap_or(1.0)))
            .collect()
    }

    /// A column such as `Total` or `Amount` can also be the whole order's, or a quantity.
    fn drop_amount_of_another_kind(&mut self, lines: &Lines) {
        let Some(&column) = self.columns.get(&Field::Amount) else { return };
        if self.settled.contains(&Field::Amount) || names::is_line_total_name(&self.names[column]) {
            return;
        }
        let amounts = lines.numbers(column);
        let has_units = self.units().is_some();
        let fits = |amount: f64, gross: f64| {
            is_close(amount, gross)
                || (gross / 5.0..gross).contains(&amount)
                || amount == 0.0
                || !has_units && gross > 0.0 && is_close(amount, gross * (amount / gross).round())
        };
        let gross = self.gross(lines);
        let is_lines = share(&amounts, &gross, fits).is_none_or(|share| share >= 0.95)
            && share(&amounts, &gross, |amount, _| amount > 0.0) != Some(0.0)
            && (has_units || share(&amounts, &gross, |amount, gross| amount < gross) != Some(1.0));
        // On its own, a total could be of anything.
        let is_vague = !has_units
            && !self.has(&Field::Price)
            && names::column_key(&self.names[column]) == "total";
        if is_vague || !is_lines || self.is_the_order_s(lines, column) {
            self.columns.remove(&Field::Amount);
        }
    }

    /// Whether a column says the same on all lines of an order, as the order's total does.
    fn is_the_order_s(&self, lines: &Lines, column: usize) -> bool {
        let orders: Vec<&str> = lines.cells(self.column(Field::OrderId)).collect();
        let (numbers, gross) = (lines.numbers(column), self.gross(lines));
        let neighbours = (1..orders.len()).filter(|&at| {
            !orders[at].is_empty()
                && orders[at] == orders[at - 1]
                && numbers[at - 1].is_some_and(|number| number > 0.0)
                && (gross[at].is_none() || gross[at] != gross[at - 1])
        });
        let same: Vec<bool> =
            neighbours.map(|at| numbers[at].is_none() || numbers[at] == numbers[at - 1]).collect();
        let needed = if self.has(&Field::Price) { 1 } else { 3 };
        same.len() >= needed && same.iter().all(|same| *same)
    }

    /// Fills in the quantity, the price and the total from unused columns that multiply out.
    fn find_factors(&mut self, lines: &Lines) {
        const FIELDS: [Field; 3] = [Field::Quantity, Field::Price, Field::Amount];
        if self.has(&Field::Count) || FIELDS.iter().all(|field| self.has(field)) {
            return;
        }
        let unused = lines.unused_numbers(self);
        let [quantities, prices, totals] = FIELDS.map(|field| match self.columns.get(&field) {
            Some(&column) => vec![(column, lines.numbers(column))],
            None if self.settled.contains(&field) => Vec::new(),
            None => unused.clone(),
        });
        let sum = |numbers: &Numbers| numbers.iter().flatten().sum::<f64>();
        let mut fitting = Vec::new();
        for (quantity, units) in quantities.iter().filter(|(_, units)| could_be_units(units)) {
            for (price, each) in prices.iter().filter(|(price, _)| price != quantity) {
                let gross: Numbers =
                    units.iter().zip(each).map(|(a, b)| Some((*a)? * (*b)?)).collect();
                for (total, amounts) in
                    totals.iter().filter(|it| ![quantity, price].contains(&&it.0))
                {
                    let is_total = share(amounts, &gross, is_close) > Some(0.5)
                        && share(amounts, &gross, |a, b| a < b || is_close(a, b)) >= Some(0.95)
                        && share(each, each, |each, _| each == 1.0) != Some(1.0)
                        && !names::is_other_money_name(&self.names[*total])
                        && !names::is_other_money_name(&self.names[*price]);
                    if is_total {
                        fitting.push((sum(units), sum(amounts), [*quantity, *price, *total]));
                    }
                }
            }
        }
        // Of two factors the smaller is the quantity, and of two totals the smaller is after discounts.
        let best = fitting.into_iter().min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        if let Some((.., columns)) = best {
            self.columns.extend(FIELDS.into_iter().zip(columns));
        }
    }

    /// Decides whether the discount is money or a share, and drops it if the total is after it.
    fn settle_discount(&mut self, lines: &Lines) {
        let Some(&column) = self.columns.get(&Field::Discount) else { return };
        let is_settled = self.settled.contains(&Field::Discount);
        let (discounts, gross) = (lines.numbers(column), self.gross(lines));
        let given = || discounts.iter().flatten().filter(|discount| **discount > 0.0);
        let are_fractions = given().next().is_some() && given().all(|discount| *discount < 1.0);
        let has_sign = lines.cells(column).any(|cell| cell.ends_with('%'));
        let form = match names::is_share_name(&self.names[column]) {
            _ if has_sign => Discount::Percent,
            true if are_fractions => Discount::Fraction,
            true => Discount::Percent,
            false if are_fractions && names::column_key(&self.names[column]) == "discount" => {
                Discount::Fraction
            }
            false => Discount::Money,
        };
        let is_to_take_off = if self.has(&Field::Amount) {
            let amounts = lines.numbers(self.column(Field::Amount)).into_iter().zip(&discounts);
            let discounted: Numbers = amounts
                .map(|(amount, discount)| amount.filter(|_| *discount > Some(0.0)))
                .collect();
            self.known.is_some_and(|known| known.amount_is_before_discount)
                || share(&discounted, &gross, is_close).map_or(is_settled, |share| share > 0.5)
        } else {
            true
        };
        if is_to_take_off
            && (is_settled || form != Discount::Money || !self.is_the_order_s(lines, column))
        {
            self.discount = Some(form);
        } else {
            self.columns.remove(&Field::Discount);
        }
    }
}

/// Whole numbers that are not all 1.
pub(super) fn could_be_units(numbers: &Numbers) -> bool {
    numbers.iter().flatten().all(|number| number.fract() == 0.0 && *number < 100_000.0)
        && numbers.iter().flatten().any(|number| *number > 1.0)
}

/// The share that passes, of the lines on which both have a number.
fn share(a: &Numbers, b: &Numbers, passes: impl Fn(f64, f64) -> bool) -> Option<f64> {
    let results: Vec<bool> =
        a.iter().zip(b).filter_map(|(a, b)| Some(passes((*a)?, (*b)?))).collect();
    let passed = results.iter().filter(|passed| **passed).count();
    (!results.is_empty()).then(|| passed as f64 / results.len() as f64)
}

/// Unit prices are rounded.
fn is_close(a: f64, b: f64) -> bool {
    (a - b).abs() <= 0.011 + b * 0.002
}
