//! Keeps what was learnt by running a cell's source, under a hash of all that it depends on.
//!
//! A file holds its own checksum, so one that is damaged is made again and never believed.

use std::fs::DirEntry;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::{files, text};

/// Files this old are swept away whenever a new one is written.
const LIFE: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// Tells this build from any other, which might read the same source differently.
static BUILD: LazyLock<String> = LazyLock::new(|| {
    let program = std::env::current_exe()
        .and_then(|path| path.metadata())
        .map(|file| (file.len(), file.modified().ok()));
    format!("{} {:?}", env!("CARGO_PKG_VERSION"), program.ok())
});

/// The kept value or, failing that, what `make` returns. Its errors aren't kept.
pub fn kept_or<T: Serialize + DeserializeOwned>(
    folder: &Path,
    inputs: &[&str],
    make: impl FnOnce() -> Result<T, String>,
) -> Result<T, String> {
    let key = text::digest(inputs.iter().copied().chain([BUILD.as_str()]));
    let path = folder.join(&key);
    let kept = std::fs::read_to_string(&path).ok().and_then(|file| {
        let (checksum, content) = file.split_once('\n')?;
        (checksum == text::digest([&key, content])).then(|| serde_json::from_str(content).ok())?
    });
    if let Some(value) = kept {
        return Ok(value);
    }
    let value = make()?;
    let content = serde_json::json!(value).to_string();
    // A cache that can't be written only costs time.
    let _ = files::replace(&path, format!("{}\n{content}", text::digest([&key, &content])).as_bytes());
    sweep(folder);
    Ok(value)
}

fn sweep(folder: &Path) {
    let age = |entry: &DirEntry| entry.metadata().ok()?.modified().ok()?.elapsed().ok();
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|entry| age(entry) > Some(LIFE)).for_each(|old| _ = std::fs::remove_file(old.path()));
}
