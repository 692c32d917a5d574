//! Unpacks and decodes a text file, and cuts it into chunks of whole rows.

use std::io::{Cursor, Read};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use import_model::Question;

use super::{damaged, delimited, document::Document, json, not_a_table, too_large};
use crate::{ImportError, limits};

const CHUNK_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Syntax {
    Delimited(u8),
    Json,
}

pub(crate) struct TextChunk {
    pub(super) bytes: Vec<u8>,
    pub first_line: u64,
    /// What the bytes were decoded from, where the user named it.
    encoding: Option<&'static Encoding>,
}

impl TextChunk {
    pub fn text(&self) -> Result<&str, ImportError> {
        let fault = match simdutf8::compat::from_utf8(&self.bytes) {
            // The decoder marks what it could not read.
            Ok(text) => match self.encoding.and_then(|_| text.find('\u{fffd}')) {
                Some(at) => at,
                None => return Ok(text),
            },
            Err(error) => error.valid_up_to(),
        };
        let line = self.first_line + line_breaks(&self.bytes[..fault]);
        let encoding = self.encoding.unwrap_or(encoding_rs::UTF_8).name().to_owned();
        Err(Question::Encoding { line, encoding }.into())
    }
}

pub(super) struct Cutter<'a> {
    reader: Box<dyn Read + Send + 'a>,
    pub syntax: Syntax,
    /// What the file is, if it cannot be cut at its lines.
    pub document: Option<Document>,
    is_gzip: bool,
    encoding: Option<&'static Encoding>,
    /// Read, but not yet in a chunk.
    pending: Vec<u8>,
    next_line: u64,
    /// How much more may be read.
    allowance: u64,
    is_at_end: bool,
}

impl<'a> Cutter<'a> {
    pub fn new(
        file: impl Read + Send + 'a,
        is_gzip: bool,
        encoding: Option<&str>,
    ) -> Result<Self, ImportError> {
        let mut cutter = Self::open(file, is_gzip, encoding)?;
        refuse_other_formats(&cutter.pending)?;
        cutter.document = Document::of(&cutter.pending)?;
        cutter.syntax = syntax_of(&cutter.pending);
        Ok(cutter)
    }

    pub fn of_json_lines(file: impl Read + Send + 'a) -> Result<Self, ImportError> {
        Self::open(file, false, None)
    }

    fn open(
        file: impl Read + Send + 'a,
        is_gzip: bool,
        encoding: Option<&str>,
    ) -> Result<Self, ImportError> {
        let encoding = encoding.map(encoding_named).transpose()?;
        let encoding = encoding.filter(|encoding| *encoding != encoding_rs::UTF_8);
        let bytes: Box<dyn Read + Send> =
            if is_gzip { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
        let reader = DecodeReaderBytesBuilder::new()
            .encoding(encoding)
            .utf8_passthru(true)
            .strip_bom(true)
            .bom_override(true)
            .build(bytes);
        let mut cutter = Self {
            reader: Box::new(reader),
            syntax: Syntax::Json,
            document: None,
            is_gzip,
            encoding,
            pending: Vec::new(),
            next_line: 1,
            allowance: if is_gzip { limits::UNPACKED_BYTES } else { u64::MAX },
            is_at_end: false,
        };
        cutter.fill()?;
        Ok(cutter)
    }

    /// The whole text, and the name of its encoding.
    pub fn into_text(self) -> (impl Read + 'a, &'static str) {
        let text = Cursor::new(self.pending).chain(self.reader.take(self.allowance));
        (text, self.encoding.unwrap_or(encoding_rs::UTF_8).name())
    }

    pub fn next_chunk(&mut self) -> Result<Option<TextChunk>, ImportError> {
        let end = loop {
            if self.is_at_end {
                break self.pending.len();
            }
            // A last `\r` may be half of a line end.
            let bytes = self.pending.strip_suffix(b"\r").unwrap_or(&self.pending);
            let end = match self.syntax {
                Syntax::Delimited(separator) => delimited::last_row_end(bytes, separator),
                Syntax::Json => memchr::memrchr2(b'\n', b'\r', bytes).map(|at| at + 1),
            };
            match end {
                Some(end) => break end,
                None if self.pending.len() > limits::LINE_BYTES => {
                    return Err(ImportError::Unreadable(format!(
                        "line {} is longer than the limit of {} MiB, or opens a quote that never closes",
                        self.next_line,
                        limits::LINE_BYTES >> 20
                    )));
                }
                None => self.fill()?,
            }
        };
        let rest = self.pending.split_off(end);
        let bytes = std::mem::replace(&mut self.pending, rest);
        let first_line = self.next_line;
        self.next_line += line_breaks(&bytes);
        self.fill()?;
        Ok((end > 0).then_some(TextChunk { bytes, first_line, encoding: self.encoding }))
    }

    fn fill(&mut self) -> Result<(), ImportError> {
        self.pending.reserve(CHUNK_BYTES);
        let length = (&mut self.reader).take(CHUNK_BYTES as u64).read_to_end(&mut self.pending);
        let length = length.map_err(|error| match error.raw_os_error() {
            None if self.is_gzip => damaged("the gzip file", error),
            _ => error.into(),
        })?;
        self.is_at_end = length < CHUNK_BYTES;
        let left = self.allowance.checked_sub(length as u64);
        self.allowance = left.ok_or_else(|| too_large(limits::UNPACKED_BYTES))?;
        Ok(())
    }
}

fn encoding_named(name: &str) -> Result<&'static Encoding, ImportError> {
    // The web's names for Windows code pages start with `windows-`.
    let label = name.to_lowercase().replace("cp932", "ms932").replace("cp949", "windows-949");
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        ImportError::Unreadable(format!(
            "\"{name}\" is not an encoding; try cp949, windows-1252, shift_jis, gbk or utf-16"
        ))
    })
}

fn syntax_of(start: &[u8]) -> Syntax {
    let start = &start[..start.len().min(1 << 16)];
    let mut lines = start.split(|&byte| matches!(byte, b'\n' | b'\r')).map(<[u8]>::trim_ascii);
    match lines.find(|line| !json::is_aside(line)) {
        Some([b'{', ..]) => Syntax::Json,
        _ => Syntax::Delimited(delimited::separator_of(&String::from_utf8_lossy(start))),
    }
}

/// Knows the files that people bring by mistake from their first bytes.
fn refuse_other_formats(start: &[u8]) -> Result<(), ImportError> {
    let what = match start {
        [b'%', b'P', b'D', b'F', ..] => "a PDF document",
        [b'{', b'\\', b'r', b't', b'f', ..] => "a text document",
        [0x89, b'P', b'N', b'G', ..]
        | [0xff, 0xd8, 0xff, ..]
        | [b'G', b'I', b'F', b'8', ..]
        | [b'I', b'I', b'*', 0, ..]
        | [b'M', b'M', 0, b'*', ..]
        | [b'B', b'M', _, _, _, _, 0, 0, 0, 0, ..]
        | [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "a picture",
        [0, _, _, _, b'f', b't', b'y', b'p', ..] => "a picture or a video",
        _ if start.starts_with(b"SQLite format 3\0") => "an SQLite database",
        [b'P', b'K', 3, 4, ..]
        | [b'P', b'A', b'R', b'1', ..]
        | [0xd0, 0xcf, 0x11, 0xe0, ..]
        | [b'R', b'a', b'r', b'!', 0x1a, ..]
        | [b'7', b'z', 0xbc, 0xaf, ..]
        | [0xfd, b'7', b'z', b'X', b'Z', ..]
        | [0x28, 0xb5, 0x2f, 0xfd, ..]
        | [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => {
            return Err(ImportError::unreadable("the file is packed; unpack it first"));
        }
        _ => return Ok(()),
    };
    Err(not_a_table(what))
}

/// Counts `\n`, `\r\n` and `\r`.
pub(super) fn line_breaks(bytes: &[u8]) -> u64 {
    let lone = memchr::memchr_iter(b'\r', bytes).filter(|at| bytes.get(at + 1) != Some(&b'\n'));
    (memchr::memchr_iter(b'\n', bytes).count() + lone.count()) as u64
}
