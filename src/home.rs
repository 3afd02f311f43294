//! Where cellsh keeps its files. Whatever is made here can be read by the user alone.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use directories::{BaseDirs, ProjectDirs};
use tempfile::NamedTempFile;

#[derive(Clone, Debug)]
pub struct Home {
    config: PathBuf,
    data: PathBuf,
    cache: PathBuf,
    /// No path that a cell or the config names may lead out of it.
    is_closed: bool,
}

impl Home {
    pub fn at(folder: &Path) -> Self {
        let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned());
        Self { cache: folder.join("cache"), data: folder.clone(), config: folder, is_closed: false }
    }

    /// A home for a cell that nobody has agreed to, where it can read and make no file of the user's.
    pub fn closed(folder: &Path) -> Self {
        Self { is_closed: true, ..Self::at(folder) }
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
            is_closed: false,
        })
    }

    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.jsonc")
    }

    pub fn cells(&self) -> PathBuf {
        self.config.join("cells")
    }

    /// Where a removed or replaced cell goes if it holds the person's own work.
    pub fn kept_cells(&self) -> PathBuf {
        self.config.join("kept")
    }

    pub fn layers(&self) -> PathBuf {
        self.config.join("layer")
    }

    pub fn layer_file(&self, name: &str) -> PathBuf {
        self.layers().join(format!("{name}.scm"))
    }

    pub fn grant_file(&self, cell: &str) -> PathBuf {
        self.config.join("grants").join(format!("{cell}.json"))
    }

    /// The keys that were typed for a cell. They are data, as a config folder often goes into git.
    pub fn keys(&self, cell: &str) -> PathBuf {
        self.data.join("keys").join(cell)
    }

    pub fn holds_key_of_another(&self, file: &Path, cell: &str) -> bool {
        let file = real_path(file);
        let is_typed_key = file.starts_with(real_path(&self.keys("")));
        (is_typed_key && !file.starts_with(real_path(&self.keys(cell))))
            || file == real_path(&self.token_file())
    }

    /// Why no cell may create files in this folder, if that is so.
    pub fn objection_to(&self, folder: &Path) -> Option<&'static str> {
        if folder.is_relative() {
            Some("which would depend on where cellsh is started")
        } else if self.shuts_out(folder) {
            Some("which is outside the temporary home of its tests")
        } else {
            self.is_own_folder(folder).then_some("where cellsh keeps its code, config or keys")
        }
    }

    fn shuts_out(&self, path: &Path) -> bool {
        self.is_closed && !real_path(path).starts_with(real_path(&self.config))
    }

    /// Whether a file made in this folder could become code, config, a key or a grant.
    fn is_own_folder(&self, folder: &Path) -> bool {
        let own =
            [self.cells(), self.layers(), self.config.join("grants"), self.keys(""), self.declarations()];
        let folder = real_path(folder);
        own.iter().any(|own| folder.starts_with(real_path(own)))
            || [&self.config, &self.data].iter().any(|own| folder == real_path(own))
    }

    /// A path as the config would give it.
    pub fn shortened(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.config).unwrap_or(path).to_owned()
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

    pub fn log_file(&self) -> PathBuf {
        self.data.join("log")
    }

    pub fn declarations(&self) -> PathBuf {
        self.cache.join("declarations")
    }

    /// A path from the config: `~` is the user's folder, `cache/` the cache, and any other
    /// relative path starts beside the config. A closed home has its own stand-in for any path outside it.
    pub fn resolve(&self, path: &str) -> PathBuf {
        let path = Path::new(path);
        let path = match (path.strip_prefix("~"), path.strip_prefix("cache"), BaseDirs::new()) {
            (Ok(rest), _, Some(user)) => user.home_dir().join(rest),
            (_, Ok(rest), _) => self.cache.join(rest),
            _ => self.config.join(path),
        };
        if !self.shuts_out(&path) {
            return path;
        }
        let names = path.components().filter(|part| matches!(part, Component::Normal(_)));
        self.config.join("elsewhere").join(names.collect::<PathBuf>())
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

/// Adds a line to a private file. At 1 MiB the file becomes `NAME.old`, and a new one is begun.
pub fn log(path: &Path, line: &str) -> io::Result<()> {
    if path.metadata().is_ok_and(|file| file.len() >= crate::limits::MIB as u64) {
        std::fs::rename(path, path.with_extension("old"))?;
    }
    open_private(path)?;
    OpenOptions::new().append(true).open(path)?.write_all(format!("{line}\n").as_bytes())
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

/// Adds a paragraph to a text file, in one step. A file that is a link stays one.
pub fn append(path: &Path, paragraph: &str) -> io::Result<()> {
    let old = match std::fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        read => read?.trim_end().to_owned() + "\n\n",
    };
    replace(&real_path(path), format!("{old}{paragraph}\n").as_bytes())
}

/// Where a path leads, through links and `..`, even if its end doesn't exist yet.
pub fn real_path(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned()).components().fold(
        PathBuf::new(),
        |mut real, part| {
            match part {
                Component::ParentDir => _ = real.pop(),
                part => real.push(part),
            }
            real.canonicalize().unwrap_or(real)
        },
    )
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new("."))
}
