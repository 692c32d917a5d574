//! Zip archives: an Excel workbook is one, and shops pack a large export into one.

use std::{
    fs::File,
    io::{self, BufReader, Read},
};

use zip::{ZipArchive, result::ZipError};

use super::{damaged, not_a_table, rewound, too_large};
use crate::{ImportError, limits};

pub(super) enum Packed {
    Workbook {
        has_merged_cells: bool,
    },
    /// The archive's only file, unpacked.
    File(File),
}

type Archive = ZipArchive<BufReader<File>>;

impl From<ZipError> for ImportError {
    fn from(error: ZipError) -> Self {
        match error {
            ZipError::UnsupportedArchive(_) | ZipError::CompressionMethodNotSupported(_) => {
                Self::unreadable(
                    "the zip archive has a password or an unusual compression; unpack it first",
                )
            }
            other => damaged("the workbook or zip archive", other),
        }
    }
}

pub(super) fn open(file: &File) -> Result<Packed, ImportError> {
    let mut archive = ZipArchive::new(BufReader::new(rewound(file)?))?;
    let names = archive.file_names_raw().map(|name| String::from_utf8_lossy(name).into_owned());
    let names: Vec<String> = names.collect();
    let has = |name: &str| names.iter().any(|other| other.replace('\\', "/") == name);
    if has("xl/workbook.xml") {
        return workbook(&mut archive, &names);
    } else if has("word/document.xml") || has("ppt/presentation.xml") {
        return Err(not_a_table("a Word or PowerPoint document"));
    } else if has("xl/workbook.bin") || has("content.xml") || has("Index/Document.iwa") {
        return Err(ImportError::unreadable(
            "this is an .xlsb, OpenDocument or Numbers file; save it as .xlsx or CSV",
        ));
    }
    // macOS adds hidden files of its own.
    let is_data = |(_, path): &(usize, &String)| {
        path.rsplit('/').next().is_some_and(|name| !name.is_empty() && !name.starts_with('.'))
    };
    match names.iter().enumerate().filter(is_data).collect::<Vec<_>>()[..] {
        [(only, _)] => {
            let mut copy = tempfile::tempfile()?;
            unpack(&mut archive, only, limits::UNPACKED_BYTES, &mut copy)?;
            Ok(Packed::File(copy))
        }
        ref files => Err(ImportError::Unreadable(format!(
            "the zip archive holds {} files; unpack it, and import those that you need",
            files.len()
        ))),
    }
}

fn workbook(archive: &mut Archive, names: &[String]) -> Result<Packed, ImportError> {
    if archive.decompressed_size().is_some_and(|size| size > limits::WORKBOOK_BYTES.into()) {
        return Err(too_large(limits::WORKBOOK_BYTES));
    }
    // The sizes in a zip's directory can lie, and the texts are loaded whole.
    let mut merges = MergeFinder::default();
    for (index, name) in names.iter().enumerate() {
        if name.ends_with("sharedStrings.xml") || name.contains("worksheets") {
            unpack(archive, index, limits::WORKBOOK_BYTES, &mut merges)?;
        }
    }
    Ok(Packed::Workbook { has_merged_cells: merges.is_found })
}

fn unpack(
    archive: &mut Archive,
    index: usize,
    limit: u64,
    to: &mut impl io::Write,
) -> Result<(), ImportError> {
    match io::copy(&mut archive.by_index(index)?.take(limit), to) {
        Ok(length) if length == limit => Err(too_large(limit)),
        Ok(_) => Ok(()),
        Err(error) if error.raw_os_error().is_some() => Err(error.into()),
        Err(error) => Err(ZipError::from(error).into()),
    }
}

/// Merged cells are listed after a sheet's rows. Searching for the tag spares most workbooks a
/// second parse.
#[derive(Default)]
struct MergeFinder {
    unsearched: Vec<u8>,
    is_found: bool,
}

impl io::Write for MergeFinder {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        const TAG: &[u8] = b"mergeCells";
        self.unsearched.extend_from_slice(bytes);
        self.is_found |= memchr::memmem::find(&self.unsearched, TAG).is_some();
        self.unsearched.drain(..self.unsearched.len().saturating_sub(TAG.len()));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
