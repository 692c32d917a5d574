//! Turns each format into the same thing: chunks of numbered rows of text.
//!
//! Cutting a file into chunks is cheap and sequential. Splitting a chunk into rows is the costly
//! part, and runs on whichever thread takes the chunk.

mod archive;
mod delimited;
mod document;
mod json;
mod lists;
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
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use import_model::Options;
use parking_lot::Mutex;
use xxhash_rust::xxh3::Xxh3;

pub(crate) use self::rows::{Row, Rows};
use self::{
    archive::Packed,
    text::{Cutter, Syntax, TextChunk},
    workbook::Workbook,
};
use crate::{ImportError, Progress};

/// A file to import. It is read more than once, so anything else is first copied to one.
#[derive(Debug)]
pub struct Source {
    /// What the list of imports calls it. Never holds a password.
    pub name: String,
    /// Locked for a whole scan, which moves its position.
    file: Mutex<File>,
    format: Format,
    decoded: Mutex<Decoded>,
}

/// What earlier scans of a text have found. It holds for one encoding.
#[derive(Debug, Default)]
struct Decoded {
    encoding: Option<String>,
    /// The records of a JSON or XML document, as JSON Lines.
    records: Option<File>,
    /// JSON Lines has no header, so its keys take a pass of their own.
    json_keys: Option<Arc<json::Keys>>,
}

#[derive(Debug)]
enum Format {
    Text,
    Gzip,
    Workbook(Workbook),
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
        let (file, format) = undamaged(|| Format::of(file, false))?;
        let file = Mutex::new(file);
        Ok(Self { name, file, format, decoded: Mutex::default() })
    }

    /// The visible sheets of a workbook; none for other formats.
    pub fn sheets(&self) -> &[String] {
        match &self.format {
            Format::Workbook(workbook) => &workbook.sheets,
            _ => &[],
        }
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
        undamaged(|| match &self.format {
            Format::Workbook(workbook) => {
                workbook.scan(&file, options.sheet.as_deref().unwrap_or_default(), progress, sink)
            }
            Format::Parquet => parquet::scan(rewound(&file)?, progress, sink),
            Format::Text | Format::Gzip => self.scan_text(&file, options, progress, sink),
        })
    }

    fn scan_text(
        &self,
        file: &File,
        options: &Options,
        progress: &Progress,
        sink: Sink,
    ) -> Result<(), ImportError> {
        let mut decoded = self.decoded.lock();
        if decoded.encoding != options.encoding {
            *decoded = Decoded { encoding: options.encoding.clone(), ..Decoded::default() };
        }
        let position = AtomicU64::new(0);
        let open = |records: Option<&File>| {
            position.store(0, Relaxed);
            let counted =
                |file: &File| rewound(file).map(|file| Counted { file, position: &position });
            match records {
                Some(records) => Cutter::of_json_lines(counted(records)?),
                None => {
                    let is_gzip = matches!(self.format, Format::Gzip);
                    Cutter::new(counted(file)?, is_gzip, options.encoding.as_deref())
                }
            }
        };
        let mut cutter = open(decoded.records.as_ref())?;
        if let Some(document) = cutter.document {
            decoded.records = Some(document.records(cutter, progress)?);
            cutter = open(decoded.records.as_ref())?;
        }
        let size = decoded.records.as_ref().unwrap_or(file).metadata()?.len();
        let syntax = cutter.syntax;
        if syntax == Syntax::Json && decoded.json_keys.is_none() {
            decoded.json_keys = Some(Arc::new(json::Keys::collect(cutter, progress)?));
            cutter = open(decoded.records.as_ref())?;
        }
        let keys = decoded.json_keys.clone().unwrap_or_default();
        let mut wanted = syntax != Syntax::Json || sink(Chunk::Split(keys.header()))?;
        while wanted && let Some(text) = cutter.next_chunk()? {
            progress.advance(position.load(Relaxed), size);
            wanted = sink(match syntax {
                Syntax::Delimited(separator) => Chunk::Delimited(text, separator),
                Syntax::Json => Chunk::Json(text, keys.clone()),
            })?;
        }
        Ok(())
    }
}

impl Format {
    /// The format, with the file to read: for a zip archive, the one inside it.
    fn of(file: File, is_unzipped: bool) -> Result<(File, Self), ImportError> {
        let mut start = Vec::new();
        rewound(&file)?.take(4).read_to_end(&mut start)?;
        let format = match start[..] {
            [0x1f, 0x8b, ..] => Self::Gzip,
            [b'P', b'A', b'R', b'1'] => Self::Parquet,
            [0xd0, 0xcf, 0x11, 0xe0] => Self::Workbook(Workbook::xls(&file)?),
            [b'P', b'K', 3, 4] => match archive::open(&file)? {
                Packed::Workbook { has_merged_cells } => {
                    Self::Workbook(Workbook::xlsx(&file, has_merged_cells)?)
                }
                Packed::File(_) if is_unzipped => {
                    return Err(ImportError::unreadable(
                        "this is a zip archive inside another; unpack it first",
                    ));
                }
                Packed::File(inner) => return Self::of(inner, true),
            },
            _ => Self::Text,
        };
        Ok((file, format))
    }
}

/// The readers of binary formats panic on some damage.
fn undamaged<T>(read: impl FnOnce() -> Result<T, ImportError>) -> Result<T, ImportError> {
    catch_unwind(AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err(ImportError::unreadable("the file is damaged")))
}

/// A library's own words for damage mean nothing to the user, so they go to the log.
fn damaged(what: &str, cause: impl std::fmt::Display) -> ImportError {
    tracing::debug!(%cause, "{what} is damaged");
    ImportError::Unreadable(format!("{what} is damaged or cut off; export or download it again"))
}

fn too_large(limit: u64) -> ImportError {
    let limit = limit >> 30;
    ImportError::Unreadable(format!("the file unpacks to more than the limit of {limit} GiB"))
}

fn not_a_table(what: &str) -> ImportError {
    ImportError::Unreadable(format!(
        "this is {what}, not a table; export the data as CSV, Excel, JSON or Parquet"
    ))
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
