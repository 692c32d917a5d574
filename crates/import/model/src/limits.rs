//! The limits that `docs/importing.md` states.

/// One upload through the page. The command line has no limit on a file's own size.
pub const UPLOAD_BYTES: u64 = 4 << 30;
/// What a gzip or zip file may unpack to.
pub const UNPACKED_BYTES: u64 = 64 << 30;
/// What a workbook may unpack to. Its texts are held in memory.
pub const WORKBOOK_BYTES: u64 = 2 << 30;
/// One row, with the line breaks inside its quotes.
pub const LINE_BYTES: usize = 4 << 20;
/// One cell of a column that is imported.
pub const FIELD_BYTES: usize = 2048;
pub const COLUMNS: usize = 16_384;
/// More bad rows than this, in a hundred, refuse the file.
pub const BAD_PERCENT: u64 = 5;
/// Bad rows that are reported one by one.
pub const LISTED_BAD_ROWS: usize = 1000;
/// With more rows than this, in a hundred, that have no product id, the importer asks.
pub const MISSING_ID_PERCENT: u64 = 10;
/// Event names and statuses that are counted one by one.
pub const LISTED_EVENT_NAMES: usize = 200;

pub fn too_large_to_upload() -> String {
    format!(
        "The file is over the limit of {} GiB for uploads. Gzip it, or use `ranking-lab import`.",
        UPLOAD_BYTES >> 30
    )
}
