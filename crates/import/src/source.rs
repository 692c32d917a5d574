//! Turns each format into the same thing: chunks of numbered rows of text.
//!
//! Cutting a file into chunks is cheap and sequential. Splitting a chunk into rows is the costly
//! part, and runs on whichever thread takes the chunk.

mod delimited;
mod json;
mod parquet;
mod rows;
mod table;
mod text;
mod workbook;

use std::{
    fs::File,
    hash::Hash,
    io::{self, Read, Seek},
    panic::{AssertUnwindSafe, catch_unwind},
    path::Path,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use import_model::Options;
use parking_lot::Mutex;
use xxhash_rust::xxh3::Xxh3;

pub(crate) use self::rows::{Row, Rows};
use self::text::{Syntax, TextChunk};
use crate::{ImportError, Progress};

/// A file to import. It is read more than once, so anything else is first copied to one.
#[derive(Debug)]
pub struct Source {
    /// What the list of imports calls it. Never holds a password.
    pub name: String,
    /// Locked for a whole scan, which moves its position.
    file: Mutex<File>,
    sheets: Vec<String>,
    format: Format,
    size: u64,
    /// JSON Lines has no header, so its keys take a pass of their own.
    json_keys: OnceLock<Arc<json::Keys>>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Format {
    Text,
    Gzip,
    Workbook,
    Parquet,
}

pub(crate) enum Chunk {
    Delimited(TextChunk, u8),
    Json(TextChunk, Arc<json::Keys>),
    Split(Rows),
}

/// Takes the chunks of a file in order, and says whether it wants more.
pub(crate) type Sink<'a> = &'a mut dyn FnMut(Chunk) -> Result<bool, ImportError>;

impl Source {
    pub fn open(path: &Path) -> Result<Self, ImportError> {
        let name = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned();
        let file = File::open(path)?;
        if file.metadata()?.is_file() {
            Self::new(name, file)
        } else {
            Self::from_reader(name, file)
        }
    }

    /// For what can be read only once, such as a pipe.
    pub fn from_reader(name: String, mut reader: impl Read) -> Result<Self, ImportError> {
        let mut copy = tempfile::tempfile()?;
        io::copy(&mut reader, &mut copy)?;
        Self::new(name, copy)
    }

    pub fn new(name: String, file: File) -> Result<Self, ImportError> {
        let name = name.chars().filter(|letter| !letter.is_control()).take(200).collect();
        let (mut start, size) = (Vec::new(), file.metadata()?.len());
        rewound(&file)?.take(4).read_to_end(&mut start)?;
        let format = match start[..] {
            [0x1f, 0x8b, ..] => Format::Gzip,
            [b'P', b'K', 3, 4] => Format::Workbook,
            [b'P', b'A', b'R', b'1'] => Format::Parquet,
            [0xd0, 0xcf, 0x11, 0xe0] => {
                return Err(ImportError::unreadable(
                    "this is an old .xls workbook, or one with a password; save it as .xlsx or CSV",
                ));
            }
            _ => Format::Text,
        };
        let sheets = if format == Format::Workbook { workbook::sheets(&file)? } else { Vec::new() };
        Ok(Self { name, file: Mutex::new(file), sheets, format, size, json_keys: OnceLock::new() })
    }

    /// The visible sheets of a workbook; none for other formats.
    pub fn sheets(&self) -> &[String] {
        &self.sheets
    }

    /// Feeds the file to `sink`. Formats that name their columns give the names as a row on line 0.
    pub(crate) fn scan(
        &self,
        options: &Options,
        progress: &Progress,
        sink: Sink,
    ) -> Result<(), ImportError> {
        let sink: Sink = &mut |chunk| {
            progress.check()?;
            sink(chunk)
        };
        let file = self.file.lock();
        let scan = || match self.format {
            Format::Workbook => workbook::scan(&file, options.sheet.as_deref(), progress, sink),
            Format::Parquet => parquet::scan(rewound(&file)?, progress, sink),
            Format::Text | Format::Gzip => self.scan_text(&file, options, progress, sink),
        };
        // The readers of binary formats panic on some damage.
        catch_unwind(AssertUnwindSafe(scan))
            .unwrap_or_else(|_| Err(ImportError::unreadable("the file is damaged")))
    }

    fn scan_text(
        &self,
        file: &File,
        options: &Options,
        progress: &Progress,
        sink: Sink,
    ) -> Result<(), ImportError> {
        let position = AtomicU64::new(0);
        let open = || {
            position.store(0, Relaxed);
            let file = Counted { file: rewound(file)?, position: &position };
            text::Cutter::new(file, self.format == Format::Gzip, options.encoding.as_deref())
        };
        let mut cutter = open()?;
        let syntax = cutter.syntax;
        if syntax == Syntax::Json && self.json_keys.get().is_none() {
            let keys = json::Keys::collect(cutter, progress)?;
            self.json_keys.get_or_init(|| Arc::new(keys));
            cutter = open()?;
        }
        let keys = self.json_keys.get().cloned().unwrap_or_default();
        let mut wanted = syntax != Syntax::Json || sink(Chunk::Split(keys.header()))?;
        while wanted && let Some(text) = cutter.next_chunk()? {
            progress.advance(position.load(Relaxed), self.size);
            wanted = sink(match syntax {
                Syntax::Delimited(separator) => Chunk::Delimited(text, separator),
                Syntax::Json => Chunk::Json(text, keys.clone()),
            })?;
        }
        Ok(())
    }
}

/// The file from its start. The position is shared with `file`.
fn rewound(file: &File) -> io::Result<File> {
    let mut file = file.try_clone()?;
    file.rewind()?;
    Ok(file)
}

impl Chunk {
    /// Adds the chunk to a fingerprint of the file's content.
    pub fn digest(&self, hasher: &mut Xxh3) {
        match self {
            Self::Delimited(chunk, _) | Self::Json(chunk, _) => hasher.update(&chunk.bytes),
            Self::Split(rows) => {
                rows.iter().flat_map(Row::cells).for_each(|cell| cell.hash(hasher))
            }
        }
    }

    /// Visits every row, the empty ones too.
    #[inline]
    pub fn each_row(&self, mut visit: impl FnMut(Row)) -> Result<(), ImportError> {
        match self {
            Self::Delimited(chunk, separator) => {
                delimited::split(chunk.text()?, chunk.first_line, *separator, visit);
            }
            Self::Json(chunk, keys) => keys.split(chunk.text()?, chunk.first_line, &mut visit),
            Self::Split(rows) => rows.iter().for_each(visit),
        }
        Ok(())
    }
}

struct Counted<'a> {
    file: File,
    position: &'a AtomicU64,
}

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.read(buffer)?;
        self.position.fetch_add(length as u64, Relaxed);
        Ok(length)
    }
}
