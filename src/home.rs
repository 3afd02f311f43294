//! Where cellsh keeps its files. Whatever is made here can be read by the user alone.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use directories::{BaseDirs, ProjectDirs};
use tempfile::NamedTempFile;

#[derive(Clone, Debug)]
pub struct Home {
    config: PathBuf,
    data: PathBuf,
    cache: PathBuf,
}

impl Home {
    pub fn at(folder: &Path) -> Self {
        let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned());
        Self { cache: folder.join("cache"), data: folder.clone(), config: folder }
    }

    /// `CELLSH_HOME`, or else the platform's folders.
    pub fn of_user() -> Option<Self> {
        if let Some(folder) = std::env::var_os("CELLSH_HOME").filter(|folder| !folder.is_empty()) {
            return Some(Self::at(Path::new(&folder)));
        }
        let folders = ProjectDirs::from("", "", "cellsh")?;
        Some(Self {
            config: folders.config_dir().to_owned(),
            data: folders.data_local_dir().to_owned(),
            cache: folders.cache_dir().to_owned(),
        })
    }

    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.jsonc")
    }

    pub fn cells(&self) -> PathBuf {
        self.config.join("cells")
    }

    pub fn layer_file(&self, name: &str) -> PathBuf {
        self.config.join("layer").join(format!("{name}.scm"))
    }

    pub fn store_file(&self) -> PathBuf {
        self.data.join("store.sqlite")
    }

    pub fn write_lock(&self, cell: &str) -> PathBuf {
        self.data.join("locks").join(cell)
    }

    pub fn token_file(&self) -> PathBuf {
        self.data.join("token")
    }

    pub fn history_file(&self) -> PathBuf {
        self.data.join("history")
    }

    pub fn declarations(&self) -> PathBuf {
        self.cache.join("declarations")
    }

    /// A path from the config: `~` is the user's folder, `cache/` the cache, and any other
    /// relative path starts beside the config.
    pub fn resolve(&self, path: &str) -> PathBuf {
        let path = Path::new(path);
        match (path.strip_prefix("~"), path.strip_prefix("cache"), BaseDirs::new()) {
            (Ok(rest), _, Some(user)) => user.home_dir().join(rest),
            (_, Ok(rest), _) => self.cache.join(rest),
            _ => self.config.join(path),
        }
    }
}

pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// Opens a file for reading and writing, and makes it and its folder if they are missing.
pub fn open_private(path: &Path) -> io::Result<File> {
    create_private_folder(folder_of(path))?;
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).write(true).create(true).truncate(false).open(path)
}

/// A private file that has no lasting name until it is persisted.
pub fn draft_in(folder: &Path) -> io::Result<NamedTempFile> {
    create_private_folder(folder)?;
    NamedTempFile::new_in(folder)
}

/// Replaces a file in one step, so that a reader sees all of the old or all of the new.
pub fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut draft = draft_in(folder_of(path))?;
    draft.write_all(content)?;
    draft.persist(path)?;
    Ok(())
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new("."))
}
