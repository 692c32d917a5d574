//! Reads one row by the plan. The preview and the import both come through here.

mod money;
mod product;
mod when;

use std::borrow::Cow;

use engine::{Bucket, Circumstances, IdTable, clean_product_id, id_hash};
use import_model::{DecimalMark, EventName, Field, Ignored, Kind, StatusName, quoted};
use scoring::{Activity, Currency, EventType, Metric};

use super::{details::text_columns, statuses::Statuses};
use crate::{
    Shop,
    error::shown,
    limits,
    names::{self, is_total_word},
    plan::{Heads, Plan},
    source::Row,
    values::{self, Unread},
};

/// The column of a field that the file lacks.
pub(super) const ABSENT: usize = usize::MAX;

/// A row that counts.
pub(crate) struct Reading<'r> {
    /// Empty in the cancel of a whole order.
    pub id: Cow<'r, str>,
    pub price: Option<f64>,
    pub counts: Counts,
}

pub(crate) enum Counts {
    Event(Circumstances, Activity),
    /// A row that sums up so many events.
    Events(Bucket, Activity, i64),
    /// The amounts are in [`Reader::totals`].
    Totals(Bucket),
    Product {
        available: Option<bool>,
        is_hidden: bool,
    },
}

pub(crate) enum Skip {
    Empty,
    Ignored(Ignored),
    Bad(String),
    Lacks(Lack),
}

/// What a row needs that the first rows did not. With it, the file is read again.
#[derive(Clone, Copy)]
pub(crate) enum Lack {
    /// This column's date order or decimal mark.
    Format(usize),
    /// The shop has no rate for it, or no currency yet.
    Currency(Currency),
    /// It has a time of day, so the midnights above it were times too.
    Hours,
    /// It leaves its status or its name to another row.
    Heads,
}

#[derive(Clone, Copy)]
struct Numbers {
    field: Field,
    column: usize,
    mark: Option<DecimalMark>,
    /// Those that the column's name can mean, as in `Price (€)`.
    currencies: Option<&'static str>,
}

pub(crate) struct Reader<'a> {
    pub plan: &'a Plan,
    shop: &'a Shop,
    id: usize,
    timestamp: usize,
    time: usize,
    event: usize,
    gender: usize,
    age: usize,
    user: usize,
    order: usize,
    ordered_at: usize,
    currency: usize,
    /// As [`Plan::known`] names them.
    translation: usize,
    sells_without_stock: Vec<(usize, &'static str)>,
    price: Numbers,
    amount: Numbers,
    discount: Numbers,
    quantity: Numbers,
    statuses: Option<Statuses<'a>>,
    /// An empty table of heads, while the plan has none.
    no_heads: Option<Heads>,
    events_in_row: Numbers,
    counts: Vec<Numbers>,
    /// A row with fewer cells lacks one of its numbers.
    numbers_width: usize,
    pub texts: Vec<(Option<Field>, usize)>,
    event_names: IdTable,
    /// By the keys of `event_names`: the meaning, and the rows so far.
    events: Vec<(Option<EventType>, u64)>,
    /// By UTC day, modulo the length: that day, and the shop's offset throughout it.
    offsets: Vec<(i64, i32)>,
    /// What the last row of totals adds.
    pub totals: Vec<(Metric, i64)>,
}

impl<'a> Reader<'a> {
    pub fn new(plan: &'a Plan, shop: &'a Shop) -> Self {
        let numbers = |field| {
            let column = plan.column(field);
            let currencies =
                plan.names.get(column).and_then(|name| values::currencies_of(names::unit(name)));
            Numbers { field, column, mark: plan.marks.get(&column).copied(), currencies }
        };
        let is_count = |field: &Field| matches!(field, Field::Total(_) | Field::Sales);
        let counts: Vec<_> = plan.columns.keys().copied().filter(is_count).map(numbers).collect();
        let [price, amount, quantity] = [Field::Price, Field::Amount, Field::Quantity].map(numbers);
        let columns =
            counts.iter().chain([&price, &amount, &quantity]).map(|numbers| numbers.column);
        Self {
            plan,
            shop,
            id: plan.column(Field::ProductId),
            timestamp: plan.column(Field::Timestamp),
            time: plan.column(Field::Time),
            event: plan.column(Field::Type),
            gender: plan.column(Field::Gender),
            age: plan.column(Field::Age),
            user: plan.column(Field::UserId),
            order: plan.column(Field::OrderId),
            ordered_at: plan.column(Field::OrderedAt),
            currency: plan.column(Field::Currency),
            translation: plan
                .known
                .and_then(|known| plan.named(known.translation.as_ref()?))
                .unwrap_or(ABSENT),
            sells_without_stock: (plan
                .known
                .into_iter()
                .flat_map(|known| &known.sells_without_stock))
            .filter_map(|(column, value)| Some((plan.named(column)?, value.as_str())))
            .collect(),
            numbers_width: columns.filter_map(|column| column.checked_add(1)).max().unwrap_or(0),
            price,
            amount,
            quantity,
            discount: numbers(Field::Discount),
            statuses: Statuses::of(plan),
            no_heads: plan.no_heads().filter(|_| plan.heads.is_none()),
            events_in_row: numbers(Field::Count),
            counts,
            texts: text_columns(plan),
            event_names: IdTable::default(),
            events: Vec::new(),
            offsets: vec![(i64::MIN, 0); 1024],
            totals: Vec::new(),
        }
    }

    pub fn events(&self) -> impl Iterator<Item = EventName> {
        let named = self.event_names.iter().zip(&self.events);
        named.map(|(name, &(meaning, rows))| EventName { name: name.to_owned(), meaning, rows })
    }

    pub fn statuses(&self) -> impl Iterator<Item = StatusName> {
        self.statuses.iter().flat_map(Statuses::listed)
    }

    #[inline(always)]
    pub fn read<'r>(&mut self, row: Row<'r>) -> Result<Reading<'r>, Skip> {
        if row.line < self.plan.first_line {
            return Err(Skip::Empty);
        }
        self.read_data(row).map_err(|skip| self.unless_not_data(row, skip))
    }

    #[inline(always)]
    fn read_data<'r>(&mut self, row: Row<'r>) -> Result<Reading<'r>, Skip> {
        if row.is_broken {
            return Err(Skip::Bad(row.get(0).to_owned()));
        }
        let width = self.plan.names.len();
        if row.len() > width && row.cells().skip(width).any(|cell| !cell.is_empty())
            || row.len() <= self.id
        {
            return Err(self.misshapen(row));
        }
        let event_type = match self.plan.event_type {
            None if self.event != ABSENT => Some(self.event_type(row)?),
            fixed => fixed,
        };
        if self.statuses.is_some() && event_type.is_some_and(EventType::is_sale) {
            self.check_status(row, event_type)?;
        }
        let id = match event_type {
            Some(EventType::Cancel)
                if row.get(self.id).is_empty() && hashed(row, self.order) != 0 =>
            {
                "".into()
            }
            _ => self.product_id(row)?,
        };
        for &(field, column) in &self.texts {
            if let Some(field) = field.filter(|field| *field != Field::Attributes)
                && row.get(column).len() > limits::FIELD_BYTES
            {
                return Err(bad(
                    field,
                    row.get(column),
                    &format!("is over {} bytes long", limits::FIELD_BYTES),
                ));
            }
        }
        let (price, counts) = match (event_type, self.plan.kind) {
            (Some(event_type), _) => self.event(row, event_type)?,
            (None, Kind::Catalog) => self.product(row)?,
            (None, _) => self.day_totals(row)?,
        };
        Ok(Reading { id, price, counts })
    }

    fn check_status(&mut self, row: Row, event_type: Option<EventType>) -> Result<(), Skip> {
        // A row that is itself a refund may well have that as its status.
        if event_type == Some(EventType::Cancel) {
            return Ok(());
        } else if self.is_header(row) {
            return Err(Skip::Ignored(Ignored::NotData));
        }
        self.check_heads(row)?;
        match self.statuses.as_mut().is_none_or(|statuses| statuses.counts(row)) {
            true => Ok(()),
            false => Err(Skip::Ignored(Ignored::Status)),
        }
    }

    fn check_heads(&self, row: Row) -> Result<(), Skip> {
        match self.no_heads.as_ref().is_some_and(|heads| heads.is_needed_by(row)) {
            true => Err(Skip::Lacks(Lack::Heads)),
            false => Ok(()),
        }
    }

    /// Sorts out the rows that failed only because they are not data.
    #[cold]
    fn unless_not_data(&self, row: Row, skip: Skip) -> Skip {
        let Some(first) = row.filled().next() else { return Skip::Empty };
        let is_not_data = match skip {
            Skip::Bad(_) | Skip::Ignored(Ignored::NoProduct) if !row.is_broken => {
                let is_note = row.filled().count() == 1
                    && !first.starts_with(|c: char| c.is_ascii_digit())
                    || first.starts_with("# ");
                let has_id = !row.get(self.id).is_empty() && row.get(self.id) != first;
                let is_dated = values::time(row.get(self.timestamp), None) != Err(Unread::Invalid);
                let is_sum = row.filled().take(2).chain(row.filled().last()).any(is_total_word)
                    && if self.timestamp == ABSENT { !has_id } else { !is_dated };
                // eBay ends with `3,record(s) downloaded`.
                let is_footer =
                    row.len() <= self.id && row.filled().any(|cell| cell.contains("record(s)"));
                // Such as a second header, of units.
                let is_words = self.timestamp != ABSENT
                    && !row.filled().any(|cell| cell.contains(char::is_numeric));
                self.is_header(row) || (is_note || is_words) && !has_id || is_sum || is_footer
            }
            _ => false,
        };
        if is_not_data { Skip::Ignored(Ignored::NotData) } else { skip }
    }

    fn is_header(&self, row: Row) -> bool {
        self.plan.columns.values().all(|&column| row.get(column) == self.plan.names[column])
    }

    #[cold]
    fn misshapen(&self, row: Row) -> Skip {
        Skip::Bad(format!(
            "it has {} cells, where the file has {} columns",
            row.len(),
            self.plan.names.len()
        ))
    }

    #[inline(always)]
    fn event_type(&mut self, row: Row) -> Result<EventType, Skip> {
        let name = row.get(self.event);
        let meaning = match self.event_names.key(name) {
            Some(key) => {
                self.events[key as usize].1 += 1;
                self.events[key as usize].0
            }
            None => self.new_event_type(row, name)?,
        };
        meaning.ok_or(Skip::Ignored(Ignored::OtherEvent))
    }

    #[cold]
    fn new_event_type(&mut self, row: Row, name: &str) -> Result<Option<EventType>, Skip> {
        if row.get(self.id).is_empty() && name.is_empty() {
            return Err(Skip::Ignored(Ignored::NoProduct));
        } else if name.is_empty() {
            return Err(Skip::Bad("the event is empty".to_owned()));
        } else if self.is_header(row) || is_total_word(name) {
            return Err(Skip::Ignored(Ignored::NotData));
        }
        let meaning = self.plan.meaning(name);
        let room = limits::LISTED_EVENT_NAMES * if meaning.is_some() { 2 } else { 1 };
        if self.events.len() < room && name.len() <= limits::FIELD_BYTES {
            self.event_names.intern(name);
            self.events.push((meaning, 1));
        }
        Ok(meaning)
    }

    #[inline(always)]
    fn product_id<'r>(&self, row: Row<'r>) -> Result<Cow<'r, str>, Skip> {
        match self.id_in(row.get(self.id)) {
            Err(Skip::Ignored(_)) => self.fallback_id(row),
            id => id,
        }
    }

    #[cold]
    fn fallback_id<'r>(&self, row: Row<'r>) -> Result<Cow<'r, str>, Skip> {
        self.id_in(row.get(self.plan.column(Field::FallbackId)))
    }

    #[inline(always)]
    fn id_in<'r>(&self, cell: &'r str) -> Result<Cow<'r, str>, Skip> {
        if values::is_rounded_id(cell) {
            let problem = "was rounded by a spreadsheet; export it again, with ids as text";
            return Err(bad(Field::ProductId, cell, problem));
        }
        let id = if self.plan.ids_are_whole { values::without_point_zero(cell) } else { cell };
        let id = if cell.starts_with('\'') { values::unguarded(cell) } else { id };
        let id = clean_product_id(id).map_err(|error| Skip::Bad(error.to_string()))?;
        let id = id.ok_or(Skip::Ignored(Ignored::NoProduct))?;
        let ungrouped = if self.plan.ids_are_grouped { values::ungrouped(cell) } else { None };
        Ok(ungrouped.map_or(id.into(), Cow::Owned))
    }

    #[inline(always)]
    fn event(&mut self, row: Row, event_type: EventType) -> Result<(Option<f64>, Counts), Skip> {
        let (bucket, at) = self.when(row)?;
        let times = self.events_in_row.read(row)?.unwrap_or(1.0);
        if times != 1.0 && (times < 0.0 || times.fract() != 0.0) {
            return Err(bad(Field::Count, row.get(self.events_in_row.column), "is not a count"));
        }
        let (paid, price, quantity) = if event_type.is_sale() {
            if row.len() < self.numbers_width {
                return Err(self.misshapen(row));
            }
            let quantity = self.quantity.read(row)?;
            let is_cancel =
                event_type == EventType::Cancel || quantity.is_some_and(|units| units < 0.0);
            let (paid, price) = self.prices(row, quantity.unwrap_or(times), is_cancel)?;
            (paid, price, quantity.filter(|_| times > 0.0).map(|units| units / times))
        } else {
            // Here a price only fills the catalog, so a bad one spoils nothing.
            match self.money(self.price, row) {
                Err(Skip::Bad(_)) => (None, None, None),
                price => (None, price?, None),
            }
        };
        match Activity::new(event_type, paid, quantity) {
            Ok(Some(activity)) if times != 1.0 => {
                Ok((price.filter(is_shelf_price), Counts::Events(bucket, activity, times as i64)))
            }
            Ok(Some(activity)) => {
                let is_cancel = activity.kind() == EventType::Cancel;
                let circumstances = Circumstances {
                    bucket,
                    at,
                    shopper: hashed(row, self.user),
                    order: if event_type.is_sale() { hashed(row, self.order) } else { 0 },
                    ordered_in: if is_cancel { self.ordered_in(row, bucket)? } else { None },
                };
                Ok((price.filter(is_shelf_price), Counts::Event(circumstances, activity)))
            }
            Ok(None) => Err(Skip::Ignored(Ignored::ZeroPrice)),
            Err(error) => Err(Skip::Bad(error.to_string())),
        }
    }

    fn day_totals(&mut self, row: Row) -> Result<(Option<f64>, Counts), Skip> {
        let (bucket, _) = self.when(row)?;
        if row.len() < self.numbers_width {
            return Err(self.misshapen(row));
        }
        if self.plan.has_stored_totals() && self.rate(self.amount, row)? != 1.0 {
            return Err(bad(
                Field::Currency,
                row.get(self.currency),
                "is not the shop's, and totals cannot be converted",
            ));
        }
        self.totals.clear();
        for at in 0..self.counts.len() {
            let numbers = self.counts[at];
            let (field, cell) = (numbers.field, row.get(numbers.column));
            let decimals = if let Field::Total(metric) = field { metric.decimals() } else { 0 };
            let too_large = || bad(field, cell, "is too large");
            let value = match values::scaled(cell, numbers.mark, decimals) {
                Ok(0) => continue,
                Ok(value) => value,
                Err(_) if values::is_missing(cell) => continue,
                Err(Unread::Invalid) if decimals == 0 => {
                    return Err(bad(field, cell, "is not a whole number"));
                }
                Err(unread) => return Err(numbers.skip(cell, unread)),
            };
            let size = value.checked_abs().ok_or_else(too_large)?;
            match field {
                Field::Total(metric) if value > 0 || self.plan.has_stored_totals() => {
                    self.totals.push((metric, value))
                }
                Field::Total(metric) => {
                    let undo = metric.undone_by().ok_or_else(|| bad(field, cell, "is negative"))?;
                    self.totals.push((undo, size));
                }
                _ => {
                    // A unit sold for nothing is a gift, here as on an order line.
                    let (price, _) = self.prices(row, value as f64, value < 0)?;
                    let unit = Activity::new(EventType::Order, price, Some(value.signum() as f64));
                    let mut fits = true;
                    if let Some(unit) = unit.map_err(|error| Skip::Bad(error.to_string()))? {
                        unit.totals(|metric, each| match each.checked_mul(size) {
                            Some(total) => self.totals.push((metric, total)),
                            None => fits = false,
                        });
                    }
                    fits.then_some(()).ok_or_else(too_large)?;
                }
            }
        }
        Ok((self.money(self.price, row)?.filter(is_shelf_price), Counts::Totals(bucket)))
    }
}

impl Numbers {
    #[inline(always)]
    fn read(&self, row: Row) -> Result<Option<f64>, Skip> {
        self.read_cell(row.get(self.column))
    }

    #[inline(always)]
    fn read_cell(&self, cell: &str) -> Result<Option<f64>, Skip> {
        if cell.is_empty() {
            return Ok(None);
        }
        match values::number(cell, self.mark) {
            Ok(number) => Ok(Some(number)),
            Err(_) if values::is_missing(cell) => Ok(None),
            Err(unread) => Err(self.skip(cell, unread)),
        }
    }

    #[cold]
    fn skip(&self, cell: &str, unread: Unread) -> Skip {
        match (unread, self.mark) {
            (Unread::Undecided, _) => Skip::Lacks(Lack::Format(self.column)),
            (_, Some(mark)) if values::number(cell, None) == Err(Unread::Undecided) => bad(
                self.field,
                cell,
                &format!("does not fit its column, which has a {}", mark.label()),
            ),
            _ => bad(self.field, cell, "is not a number"),
        }
    }
}

/// The [`id_hash`] of a shopper's or an order's id.
#[inline(always)]
fn hashed(row: Row, column: usize) -> u64 {
    match row.get(column) {
        // Shops write 0 for a guest, and ids that a spreadsheet has rounded are no longer distinct.
        "" | "0" | "0.0" => 0,
        id if !id.ends_with(|it: char| it.is_ascii_digit()) && values::is_missing(id) => 0,
        id if values::is_rounded_id(id) => 0,
        id => id_hash(values::without_point_zero(id)),
    }
}

fn is_shelf_price(price: &f64) -> bool {
    *price > 0.0 && *price <= 1e12
}

#[cold]
fn bad(field: Field, cell: &str, problem: &str) -> Skip {
    Skip::Bad(format!("the {} {} {problem}", field.label().to_lowercase(), quoted(&shown(cell))))
}
