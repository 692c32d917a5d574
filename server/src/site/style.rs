//! Joins the style sheets. `build.rs` includes this file too.

use std::{fs, io, path::Path};

/// Every CSS file of `folder`, in name order.
pub fn bundle(folder: &Path) -> io::Result<String> {
    let mut paths =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "css"));
    paths.sort();
    paths.iter().map(fs::read_to_string).collect()
}
