//! Files that are one document: a JSON array, or a product feed in XML. Their records are copied
//! to JSON Lines, so a "line" of theirs is a record's number.

mod feed;

use std::{
    collections::BTreeMap,
    fmt,
    fs::File,
    io::{self, BufRead, BufReader, BufWriter, Write},
};

use import_model::Question;
use serde::de::{Deserializer, Error, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::{json, not_a_table, text::Cutter};
use crate::{ImportError, Progress, limits, names};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Document {
    JsonArray,
    /// Objects that may each run over several lines.
    JsonObjects,
    Feed,
}

impl Document {
    /// What a file that starts like this is, unless it has a record on each line.
    pub fn of(start: &[u8]) -> Result<Option<Self>, ImportError> {
        let start = start.trim_ascii_start();
        let lines = start.split(|&byte| matches!(byte, b'\n' | b'\r')).map(<[u8]>::trim_ascii);
        let mut lines = lines.filter(|line| !line.is_empty());
        let is_object = |line: &[u8]| json::object(&String::from_utf8_lossy(line)).is_some();
        Ok(match (lines.next().unwrap_or_default(), lines.next()) {
            (b"[", Some(second)) if is_object(second) => None,
            ([b'[', ..], _) if start[1..].trim_ascii_start().starts_with(b"{") => {
                Some(Self::JsonArray)
            }
            (b"{" | [b'{', .., b'{' | b'['], _) => Some(Self::JsonObjects),
            // Python writes NaN, which only the reader of lines takes.
            (only @ [b'{', ..], None) if memchr::memmem::find(only, b"NaN").is_none() => {
                Some(Self::JsonObjects)
            }
            ([b'<', ..], _) => markup(start)?,
            _ => None,
        })
    }

    pub fn records(self, cutter: Cutter, progress: &Progress) -> Result<File, ImportError> {
        let (text, encoding) = cutter.into_text();
        let text = BufReader::new(text);
        let mut lines = Lines { file: BufWriter::new(tempfile::tempfile()?), progress };
        let result = match self {
            Self::Feed => feed::copy(text, encoding, &mut lines),
            Self::JsonArray => {
                let mut array = serde_json::Deserializer::from_reader(text);
                let copied = array.deserialize_seq(&mut lines).and_then(|()| array.end());
                copied.map_err(|error| not_json(&error, encoding))
            }
            Self::JsonObjects => {
                copy_objects(text, &mut lines).map_err(|it| not_json(&it, encoding))
            }
        };
        progress.check().and(result)?;
        Ok(lines.file.into_inner().map_err(|error| error.into_error())?)
    }
}

fn markup(start: &[u8]) -> Result<Option<Document>, ImportError> {
    let start = String::from_utf8_lossy(&start[..start.len().min(4096)]).to_lowercase();
    let has = |tags: &[&str]| tags.iter().any(|tag| start.contains(tag));
    if has(&["<rss", "<feed", "<rdf:rdf"]) {
        Ok(Some(Document::Feed))
    } else if has(&["<workbook", "urn:schemas-microsoft-com:office"]) || start.starts_with("<table")
    {
        Err(ImportError::unreadable(
            "this is a web page or XML that passes for a workbook; open it in a spreadsheet, and save it as .xlsx or CSV",
        ))
    } else if has(&["<!doctype html", "<html", "<head", "<body", "<meta", "<div"]) {
        Err(not_a_table("a web page"))
    } else if has(&["<svg"]) {
        Err(not_a_table("a picture"))
    } else if has(&["<?xml", "</"]) {
        Err(not_a_table("XML other than a Google Merchant feed"))
    } else {
        Ok(None)
    }
}

/// An answer such as `{"orders": […], "page": 1}` only wraps its records.
fn copy_objects(text: impl BufRead, lines: &mut Lines) -> serde_json::Result<()> {
    let text = text.take(limits::WORKBOOK_BYTES);
    for object in serde_json::Deserializer::from_reader(text).into_iter::<Box<RawValue>>() {
        let object = object?;
        let members: BTreeMap<String, &RawValue> = serde_json::from_str(object.get())?;
        let is_list = |value: &&&RawValue| {
            value.get().strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with('{'))
        };
        let is_column =
            |key: &String| !["count", "status"].contains(&&**key) && names::is_column_name(key);
        let is_record = members.iter().any(|(key, value)| !is_list(&value) && is_column(key));
        match members.values().filter(is_list).collect::<Vec<_>>()[..] {
            [list] if !is_record => list.deserialize_seq(&mut *lines)?,
            _ => lines.push(object.get()).map_err(serde_json::Error::io)?,
        }
    }
    Ok(())
}

fn not_json(error: &serde_json::Error, encoding: &str) -> ImportError {
    let line = error.line() as u64;
    if error.to_string().starts_with("invalid unicode") {
        Question::Encoding { line, encoding: encoding.to_owned() }.into()
    } else if error.is_eof() {
        ImportError::Unreadable(format!("the JSON breaks off on line {line}; export it again"))
    } else {
        ImportError::Unreadable(format!("the JSON cannot be read: {error}"))
    }
}

struct Lines<'a> {
    file: BufWriter<File>,
    progress: &'a Progress,
}

impl Lines<'_> {
    fn push(&mut self, record: &str) -> io::Result<()> {
        self.progress.check().map_err(io::Error::other)?;
        // JSON has line breaks only between its values.
        record.split(['\n', '\r']).try_for_each(|part| self.file.write_all(part.as_bytes()))?;
        self.file.write_all(b"\n")
    }
}

impl<'de> Visitor<'de> for &mut Lines<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list of records")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut records: A) -> Result<(), A::Error> {
        while let Some(record) = records.next_element::<Box<RawValue>>()? {
            self.push(record.get()).map_err(A::Error::custom)?;
        }
        Ok(())
    }
}
