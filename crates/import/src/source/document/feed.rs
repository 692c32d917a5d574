//! A Google Merchant feed, as RSS or Atom. Each element of an item is a column.

use std::{collections::BTreeMap, io::BufRead};

use import_model::Question;
use quick_xml::{Reader, encoding::DecodingReader, escape::unescape, events::Event};

use super::Lines;
use crate::{ImportError, source::lists};

pub(super) fn copy(
    text: impl BufRead,
    encoding: &str,
    lines: &mut Lines,
) -> Result<(), ImportError> {
    let mut reader = Reader::from_reader(DecodingReader::new(text));
    reader.config_mut().allow_dangling_amp = true;
    let (mut buffer, mut value) = (Vec::new(), String::new());
    let mut item: Option<BTreeMap<String, String>> = None;
    // The elements that are open within the item: `shipping`, then `price`.
    let mut path: Vec<String> = Vec::new();
    let mut items = 0;
    loop {
        buffer.clear();
        let event = reader.read_event_into(&mut buffer).map_err(|error| match error {
            quick_xml::Error::Encoding(_) | quick_xml::Error::Io(_) => {
                Question::Encoding { line: items + 1, encoding: encoding.to_owned() }.into()
            }
            _ => ImportError::Unreadable(format!("the XML is broken in item {}", items + 1)),
        })?;
        match (event, &mut item) {
            (Event::Decl(declaration), _) if encoding == "UTF-8" => {
                // UTF-16 has been decoded already, by its byte-order mark.
                if let Some(own) = declaration.encoder().filter(|it| it.is_ascii_compatible()) {
                    reader.get_mut().set_encoding(own);
                }
            }
            (Event::Start(tag), None) => {
                let is_item = ["item", "entry", "product"].contains(&tag.local_name().as_ref());
                item = is_item.then(BTreeMap::new);
            }
            (Event::Start(tag), Some(_)) => {
                path.push(tag.local_name().as_ref().to_owned());
                value.clear();
            }
            (Event::Empty(tag), Some(item)) if tag.local_name().as_ref() == "link" => {
                let address = tag.try_get_attribute("href").ok().flatten();
                let address = address.and_then(|it| Some(unescape(&it.value).ok()?.into_owned()));
                item.extend(address.map(|address| ("link".to_owned(), address)));
            }
            (Event::Text(text), Some(_)) => value.push_str(&text.xml10_content()),
            (Event::CData(text), Some(_)) => value.push_str(&text.xml10_content()),
            (Event::GeneralRef(name), Some(_)) => {
                let written = format!("&{};", name.xml10_content());
                value.push_str(unescape(&written).as_deref().unwrap_or(&written));
            }
            (Event::End(_), Some(whole)) if path.is_empty() => {
                lines.push(&serde_json::to_string(whole).map_err(ImportError::unreadable)?)?;
                items += 1;
                item = None;
            }
            (Event::End(_), Some(item)) => {
                if !value.trim().is_empty() {
                    let cell = item.entry(path.join(".")).or_default();
                    cell.extend([
                        if cell.is_empty() { "" } else { lists::SEPARATOR },
                        value.trim(),
                    ]);
                }
                value.clear();
                path.pop();
            }
            (Event::Eof, Some(_)) => {
                return Err(ImportError::Unreadable(format!(
                    "the XML breaks off in item {}",
                    items + 1
                )));
            }
            (Event::Eof, None) if items == 0 => {
                return Err(ImportError::unreadable("the feed has no items"));
            }
            (Event::Eof, None) => return Ok(()),
            _ => {}
        }
    }
}
