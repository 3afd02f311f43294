//! Files that a test looks at or sets up.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

pub fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.as_ref().display()))
}

/// The names in a folder, hidden ones too. A missing folder has none.
pub fn names_in(folder: impl AsRef<Path>) -> Vec<String> {
    let entries = std::fs::read_dir(folder).into_iter().flatten();
    let mut names: Vec<String> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

pub fn mode_of(path: impl AsRef<Path>) -> u32 {
    path.as_ref().metadata().unwrap().permissions().mode() & 0o777
}

pub fn set_mode(path: impl AsRef<Path>, mode: u32) {
    std::fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap();
}

/// A path in the project's own tree.
pub fn in_project(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// The folder of recorded answers and tables that aren't part of the project.
pub fn reference_data() -> PathBuf {
    std::env::var_os("CELLSH_REFERENCE_DATA").expect("CELLSH_REFERENCE_DATA names the folder").into()
}
