//! Which of a Parquet file's nested columns make up its rows.

use parquet::{
    basic::{ConvertedType, Repetition},
    schema::types::Type,
};

use crate::source::lists;

pub(super) struct Layout {
    pub columns: Vec<Column>,
    /// The place in `columns` of one that has a cell for each row.
    pub items: usize,
}

pub(super) struct Column {
    /// Among all of the file's columns.
    pub index: usize,
    /// As JSON would have it: `items.price`, not `items.list.element.price`.
    pub name: String,
    /// The names of the lists that it lies in, the outermost first.
    pub lists: Vec<String>,
    /// Whether it is a list of plain values that share a cell.
    pub is_joined: bool,
}

impl Layout {
    pub fn of(schema: &Type) -> Self {
        let mut columns = Vec::new();
        for field in schema.get_fields() {
            add_columns(field, field.name(), &[], &mut columns);
        }
        let mut item_lists = Vec::new();
        while let Some(list) = item_list(&columns, &item_lists) {
            item_lists.push(list);
        }
        columns.retain_mut(|column| {
            let is_in_rows = item_lists.starts_with(&column.lists);
            column.is_joined = !is_in_rows && column.lists == [column.name.as_str()];
            if column.is_joined {
                column.lists.clear();
            }
            is_in_rows || column.is_joined
        });
        let items = columns.iter().position(|column| column.lists == item_lists).unwrap_or(0);
        Self { columns, items }
    }
}

fn add_columns(node: &Type, name: &str, outer_lists: &[String], columns: &mut Vec<Column>) {
    let mut lists = outer_lists.to_vec();
    let is_repeated = node.get_basic_info().repetition() == Repetition::REPEATED;
    if is_repeated {
        lists.push(name.to_owned());
    }
    if node.is_primitive() {
        let index = columns.len();
        return columns.push(Column { index, name: name.to_owned(), lists, is_joined: false });
    }
    // A list is written as two groups around its entries, whose names are not the user's.
    let is_wrapper = node.get_basic_info().converted_type() == ConvertedType::LIST
        || is_repeated && node.get_fields().len() == 1 && ["list", "bag"].contains(&node.name());
    for field in node.get_fields() {
        let name = if is_wrapper { name.to_owned() } else { format!("{name}.{}", field.name()) };
        add_columns(field, &name, &lists, columns);
    }
}

/// Of the lists directly within `outer`, the one whose entries are most likely products.
fn item_list(columns: &[Column], outer: &[String]) -> Option<String> {
    fn key(name: &str) -> &str {
        name.rsplit('.').next().unwrap_or(name)
    }
    let ranked = columns.iter().filter_map(|column| {
        let list = column.lists.strip_prefix(outer)?.first()?;
        let rank = match *list == column.name {
            true => lists::rank_of_values(key(list))?,
            false => lists::rank(key(list), &mut [key(&column.name)].into_iter())?,
        };
        Some((rank, list))
    });
    ranked.min().map(|(_, list)| list.clone())
}
