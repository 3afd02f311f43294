//! All the files of one cell, in memory, wherever they came from. Each is a plain file inside the cell.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use include_dir::Dir;

use crate::base::limits::MIB;
use crate::base::{files, text};
use crate::manifest::Source;
use crate::scheme::SourceFile;

const MOST_FILES: usize = 1000;
const MOST_BYTES: usize = 16 * MIB;

#[derive(Default)]
pub struct Bundle {
    /// By their paths within the cell's folder.
    pub files: BTreeMap<String, Vec<u8>>,
}

impl Bundle {
    pub fn shipped(name: &str) -> Option<Self> {
        Source::shipped_folder(name).map(Self::embedded)
    }

    pub(super) fn embedded(folder: &Dir) -> Self {
        let (mut bundle, mut open) = (Self::default(), Vec::from_iter(folder.entries()));
        while let Some(entry) = open.pop() {
            open.extend(entry.children());
            if let Some(file) = entry.as_file() {
                bundle.files.insert(files::path_within(folder.path(), file.path()), file.contents().to_vec());
            }
        }
        bundle
    }

    pub fn in_folder(folder: &Path) -> Result<Self, String> {
        let mut bundle = Self::default();
        if !folder.join("cell.scm").exists() {
            bail!("{} has no cell.scm, so it isn't a cell", folder.display());
        }
        for found in files::walk(folder, is_hidden) {
            let (path, entry) = found?;
            if !entry.file_type().is_file() {
                return Err(not_plain(&path));
            }
            let length = entry.metadata().map_err(|error| error.to_string())?.len();
            bundle.add(&path, length, || {
                std::fs::read(entry.path()).map_err(|error| format!("{}: {error}", entry.path().display()))
            })?;
        }
        Ok(bundle)
    }

    /// Reads a file only once its path and length have passed.
    pub(super) fn add(
        &mut self,
        path: &str,
        length: u64,
        read: impl FnOnce() -> Result<Vec<u8>, String>,
    ) -> Result<(), String> {
        if path.split('/').any(str::is_empty) || path.contains(|c: char| c.is_control() || "\\:".contains(c))
        {
            bail!("{path:?} can't be the name of a file in a cell");
        }
        let bytes = self.files.values().map(Vec::len).sum::<usize>() as u64 + length;
        if self.files.len() == MOST_FILES || bytes > MOST_BYTES as u64 {
            bail!("it is over the limit of {MOST_FILES} files or {} MiB for a cell", MOST_BYTES / MIB);
        }
        self.files.insert(path.to_owned(), read()?);
        Ok(())
    }

    /// The name in its `define-cell`.
    pub fn name(&self) -> Result<String, String> {
        let forms = self.source_named("")?.forms()?;
        let declared = forms.iter().map(|(_, form)| form).find(|form| form.head() == Some("define-cell"));
        let name = declared.and_then(|form| form.items().get(1)?.symbol());
        let name = name.ok_or("its cell.scm has no (define-cell NAME …)")?;
        Source::check_name(name).map(|()| name.to_owned())
    }

    pub fn source(&self) -> Result<Source, String> {
        self.source_named(&self.name()?)
    }

    fn source_named(&self, name: &str) -> Result<Source, String> {
        Ok(Source { name: name.to_owned(), files: self.scheme_files(Source::is_code)?, ..Source::default() })
    }

    pub fn scheme_files(
        &self,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<BTreeMap<String, Arc<SourceFile>>, String> {
        let read = |(path, content): (&String, &Vec<u8>)| {
            let text = files::read_text_from(content.as_slice(), crate::base::limits::SOURCE_BYTES);
            Ok((path.clone(), SourceFile::new(path, text.map_err(|error| format!("{path}: {error}"))?)))
        };
        self.files.iter().filter(|(path, _)| is_wanted(path)).map(read).collect()
    }

    pub fn digests(&self) -> BTreeMap<String, String> {
        self.files.iter().map(|(path, content)| (path.clone(), text::digest([content]))).collect()
    }

    pub fn write_into(&self, folder: &Path) -> std::io::Result<()> {
        self.files.iter().try_for_each(|(path, content)| files::replace(&folder.join(path), content))
    }

    /// The files in a hidden folder beside `destination`, so that a rename puts them all in place at once.
    pub(super) fn staged_beside(&self, destination: &Path) -> std::io::Result<tempfile::TempDir> {
        let parent = destination.parent().unwrap_or(destination);
        files::create_private_folder(parent)?;
        let stage = tempfile::Builder::new().prefix(".new-").tempdir_in(parent)?;
        self.write_into(&stage.path().join("cell")).map(|()| stage)
    }
}

/// Dot files, such as `.git` and `.env`, are no part of a cell. Nor is `..`.
pub(super) fn is_hidden(path: &str) -> bool {
    path.split('/').any(|part| part.starts_with('.'))
}

pub(super) fn not_plain(path: &str) -> String {
    format!("{path} is a symbolic link, a submodule or a device. A cell can hold only plain files")
}
