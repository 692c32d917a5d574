//! The shape of the source.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

const CRATES: [&str; 8] = [
    "crates/scoring",
    "crates/store",
    "crates/engine",
    "crates/import",
    "crates/kafka",
    "crates/demo",
    "app",
    "server",
];

/// A module's file, and all of the files below it.
fn text_of(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| text_of(&entry.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(path).unwrap_or_default(),
    }
}

/// The first name of each path that begins with `crate::`, braces included.
fn names_used(text: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for (at, found) in text.match_indices("crate::") {
        let (path, mut depth, mut starts) = (&text[at + found.len()..], 0, vec![0]);
        for (at, character) in path.char_indices() {
            depth += i32::from(character == '{') - i32::from(character == '}');
            match (depth, character) {
                (0, _) => break,
                (1, '{' | ',') => starts.push(at + 1),
                _ => {}
            }
        }
        let is_end = |it: char| !it.is_alphanumeric() && it != '_';
        names
            .extend(starts.into_iter().flat_map(|at| path[at..].trim_start().split(is_end).next()));
    }
    names
}

#[test]
fn imports_between_modules_run_one_way() {
    for name in CRATES {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(name).join("src");
        let mut modules = BTreeMap::<String, String>::new();
        for path in fs::read_dir(source).unwrap().map(|entry| entry.unwrap().path()) {
            let module = path.file_stem().unwrap().display().to_string();
            modules.entry(module).or_default().push_str(&text_of(&path));
        }
        // A name that the root passes on belongs to the module that declares it.
        let owner = |name: &str| {
            let declarations =
                ["struct", "enum", "type", "trait"].map(|kind| format!("\npub {kind} {name} "));
            let declares = |text: &String| declarations.iter().any(|it| text.contains(it));
            modules
                .get_key_value(name)
                .or_else(|| modules.iter().find(|it| declares(it.1)))
                .map(|it| it.0)
        };
        let mut left = BTreeMap::<&String, BTreeSet<&String>>::new();
        for (module, text) in &modules {
            let used = BTreeSet::from_iter(names_used(text)).into_iter().filter_map(owner);
            left.insert(module, used.filter(|used| *used != module).collect());
        }
        assert!(left.values().any(|used| !used.is_empty()), "{name}");
        while let Some((&leaf, _)) =
            left.iter().find(|(_, used)| used.iter().all(|it| !left.contains_key(it)))
        {
            left.remove(leaf);
        }
        assert!(left.is_empty(), "{name} has a circle among {left:#?}");
    }
}
