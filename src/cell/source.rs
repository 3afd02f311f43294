//! A cell's source, read once, so that every engine of the cell runs the same code.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use include_dir::{Dir, include_dir};
use serde::{Deserialize, Serialize};

use crate::home::Home;
use crate::limits::{MIB, SOURCE_BYTES};
use crate::scheme::SourceFile;
use crate::scheme::reader::{Form, Shape};
use crate::text;

static SHIPPED: Dir = include_dir!("$CARGO_MANIFEST_DIR/cells");
const MAIN_FILE: &str = "cell.scm";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub name: String,
    pub is_shipped: bool,
    /// By their paths within the cell's folder.
    pub files: BTreeMap<String, Arc<SourceFile>>,
    /// Loaded after the cell, inside it.
    pub layers: Vec<Arc<SourceFile>>,
}

/// A top-level form, and the file that it stands in.
pub type Placed = (Arc<SourceFile>, Form);

impl Source {
    /// The name of a layer that a person typed, and that isn't in a file yet.
    pub const TYPED: &str = "the input";

    /// Every cell by name: the shipped ones and, with a home, the user's, which take their place.
    pub fn discover(home: Option<&Home>) -> BTreeMap<String, Result<Self, String>> {
        let mut sources: BTreeMap<_, _> =
            SHIPPED.dirs().map(Self::shipped).map(|source| (source.name.clone(), Ok(source))).collect();
        let folders = home.into_iter().flat_map(|home| std::fs::read_dir(home.cells())).flatten().flatten();
        for folder in folders.filter(|entry| entry.path().is_dir()) {
            let name = folder.file_name().to_string_lossy().into_owned();
            if !name.starts_with('.') {
                sources.insert(name.clone(), Self::in_folder(&name, &folder.path()));
            }
        }
        sources
    }

    fn shipped(folder: &Dir) -> Self {
        let name = folder.path().to_string_lossy().into_owned();
        let files = folder.files().filter(|file| is_scheme(file.path())).filter_map(|file| {
            let file_name = file.path().file_name()?.to_str()?;
            Some((
                file_name.to_owned(),
                SourceFile::new(format!("{name}/{file_name}"), file.contents_utf8()?),
            ))
        });
        Self { files: files.collect(), name, is_shipped: true, layers: Vec::new() }
    }

    pub fn shipped_names() -> impl Iterator<Item = String> {
        SHIPPED.dirs().map(|folder| folder.path().to_string_lossy().into_owned())
    }

    pub fn shipped_folder(name: &str) -> Option<&'static Dir<'static>> {
        SHIPPED.get_dir(name)
    }

    pub fn check_name(name: &str) -> Result<(), String> {
        let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
        if !name.starts_with(|c: char| c.is_ascii_lowercase()) || !name.chars().all(is_plain) {
            return Err(format!(
                "{name:?} can't name a cell or its folder. Use lower-case letters, digits and dashes"
            ));
        }
        if crate::config::HOST_BLOCKS.contains(&name) || matches!(name, "nlk" | "eval") {
            return Err(format!(
                "{name:?} can't name a cell, as cellsh uses that name itself. Choose another"
            ));
        }
        Ok(())
    }

    pub fn in_folder(name: &str, folder: &Path) -> Result<Self, String> {
        Self::check_name(name)?;
        let mut source = Self { name: name.to_owned(), ..Self::default() };
        source.read_folder(folder, "")?;
        Ok(source)
    }

    fn read_folder(&mut self, folder: &Path, prefix: &str) -> Result<(), String> {
        for entry in
            std::fs::read_dir(folder).map_err(|error| format!("{}: {error}", folder.display()))?.flatten()
        {
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
            if name.starts_with('.') || name == "test" {
                continue;
            }
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                self.read_folder(&path, &format!("{prefix}{name}/"))?;
            } else if is_scheme(&path) && path.is_file() {
                self.files.insert(format!("{prefix}{name}"), SourceFile::read(&path)?);
            }
            if self.files.values().map(|file| file.text.len()).sum::<usize>() > SOURCE_BYTES {
                return Err(format!("its source is over the limit of {} MiB", SOURCE_BYTES / MIB));
            }
        }
        Ok(())
    }

    pub fn without_last_layer(&self) -> Self {
        let mut source = self.clone();
        source.layers.pop();
        source
    }

    pub fn typed_layers(&self) -> impl Iterator<Item = &Arc<SourceFile>> {
        self.layers.iter().filter(|layer| layer.name == Self::TYPED)
    }

    /// Whether the cell's own files define this name.
    pub fn defines(&self, name: &str) -> bool {
        self.forms().is_ok_and(|forms| forms.iter().any(|(_, form)| form.defined_name() == Some(name)))
    }

    /// Shipped code is known to load. Any other is tried in a worker first.
    pub fn is_trusted(&self) -> bool {
        self.is_shipped && self.layers.is_empty()
    }

    pub fn digest(&self) -> String {
        let files = self.files.values().chain(&self.layers).flat_map(|file| [&file.name, &file.text]);
        text::digest([&self.name].into_iter().chain(files))
    }

    /// The forms of `cell.scm`, with each included file's forms in its place.
    pub fn forms(&self) -> Result<Vec<Placed>, String> {
        let main = self.files.get(MAIN_FILE).ok_or_else(|| format!("its folder has no {MAIN_FILE}"))?;
        let mut forms = Vec::new();
        self.gather(main, &mut BTreeSet::from([MAIN_FILE.to_owned()]), &mut forms)?;
        Ok(forms)
    }

    fn gather(
        &self,
        file: &Arc<SourceFile>,
        included: &mut BTreeSet<String>,
        forms: &mut Vec<Placed>,
    ) -> Result<(), String> {
        const MOST_FILES: usize = 200;
        for form in file.forms()? {
            if form.head() != Some("include") {
                forms.push((file.clone(), form));
                continue;
            }
            let mistake = |problem: String| format!("{problem}\n{}", file.point_at(form.span.start));
            let [_, Form { shape: Shape::Text(quoted), .. }] = form.items() else {
                return Err(mistake("include takes the name of one file, as a string".into()));
            };
            let name = quoted.trim_matches('"').trim_start_matches("./");
            let known = self.files.keys().map(String::as_str);
            let other = self.files.get(name).ok_or_else(|| {
                mistake(format!("the cell's folder has no {name}.{}", text::did_you_mean(name, known)))
            })?;
            if !included.insert(name.to_owned()) || included.len() > MOST_FILES {
                return Err(mistake(format!(
                    "a file can be included only once, and a cell can have {MOST_FILES} of them"
                )));
            }
            self.gather(other, included, forms)?;
        }
        Ok(())
    }
}

fn is_scheme(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "scm")
}
