//! A cell's section of the config: what it declares, and the check of what the user wrote.
//!
//! No message here quotes a value that could be a key.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Status;
use super::contract::Group;
use crate::home::Home;
use crate::primitives::Options;
use crate::scheme::Datum;
use crate::secrets::{Secret, Vault, looks_like_key, quotable};
use crate::{json, text};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Section {
    pub fields: Vec<Field>,
    pub(super) groups: Vec<Group>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub kind: Kind,
    pub(super) required: bool,
    pub(super) default: Option<Value>,
    pub doc: String,
    min: Option<f64>,
    max: Option<f64>,
    options: Vec<String>,
    /// The variable that stands in for it while the section names no account or key of its own.
    pub(super) from_env: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    String,
    /// A key, written in the config.
    Secret,
    /// The name of a variable that holds a key.
    Env,
    /// The path of a private file that holds a key.
    SecretFile,
    Path,
    Directory,
    Boolean,
    Integer,
    List,
    Choice,
}

/// A cell's settings as its Scheme may know them.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Settings {
    pub values: Map<String, Value>,
    /// For each key that was found, where it came from.
    pub secret_sources: BTreeMap<String, String>,
    /// Every declared name, set or not.
    pub names: Vec<String>,
}

impl Section {
    pub fn add(&mut self, entries: &[Datum]) -> Result<(), String> {
        for parts in entries.iter().map(|entry| entry.as_items().unwrap_or_default()) {
            match Group::read(&parts) {
                Some(group) => self.groups.push(group?),
                None => self.fields.push(Field::read(&parts)?),
            }
        }
        Group::check_names(&self.groups, &self.names())
    }

    /// Its values, even while the cell is off or refused. Of a key there is only where it comes from.
    pub fn shown(&self, written: Option<&Value>, vault: &Vault, home: &Home) -> Map<String, Value> {
        let mut reading = Reading::new(self, written, vault, home);
        let _ = reading.read();
        let Settings { values, secret_sources, .. } = reading.settings;
        let keys = secret_sources.into_iter().map(|(name, source)| (name, format!("from {source}").into()));
        values.into_iter().chain(keys).collect()
    }

    fn names(&self) -> Vec<&str> {
        self.fields.iter().map(|field| field.name.as_str()).chain(["enabled"]).collect()
    }
}

impl Field {
    fn read(parts: &[Datum]) -> Result<Self, String> {
        let (Some(name), Some(kind)) = (parts.first().and_then(Datum::as_str), parts.get(1)) else {
            return Err("a setting is its name as a string, a type, and then options: (\"name\" :string :default \"x\")".into());
        };
        let read = || {
            let types = ":string, :secret, :env, :secret-file, :path, :directory, :boolean, :integer, :list or :choice";
            let known = kind.as_keyword().and_then(|kind| Kind::deserialize(Value::from(kind)).ok());
            let options = Options::read(
                &parts[2..],
                &["required", "default", "doc", "min", "max", "options", "from-env"],
            )?;
            let field = Self {
                name: name.to_owned(),
                kind: known.ok_or_else(|| format!("{} isn't a type. Use {types}", kind.describe()))?,
                required: options.flag("required")?,
                default: options.json("default")?,
                doc: options.text("doc")?.unwrap_or_default(),
                min: options.number("min")?,
                max: options.number("max")?,
                options: options.names("options")?,
                from_env: options.text("from-env")?,
            };
            if !field.is_secret() && field.from_env.as_deref().is_some_and(is_named_as_key) {
                return Err("its :from-env names a key, which only an :env or a :secret may read".to_owned());
            }
            field
                .default
                .iter()
                .try_for_each(|default| field.check(default))
                .map_err(|problem| format!("its :default is wrong: {problem}"))?;
            Ok(field)
        };
        read().map_err(|problem: String| format!("{name:?}: {problem}"))
    }

    pub fn is_secret(&self) -> bool {
        matches!(self.kind, Kind::Secret | Kind::Env | Kind::SecretFile)
    }

    pub fn check(&self, value: &Value) -> Result<(), String> {
        let in_range = |number: f64| {
            self.min.is_none_or(|min| number >= min) && self.max.is_none_or(|max| number <= max)
        };
        let bound = |word: &str, bound: Option<f64>| {
            bound.map(|bound| format!(" {word} {bound}")).unwrap_or_default()
        };
        let (fits, expected) = match self.kind {
            Kind::Boolean => (value.is_boolean(), "true or false, without quotes".to_owned()),
            Kind::Integer => (
                value.as_i64().is_some_and(|number| in_range(number as f64)),
                format!(
                    "a whole number{}{}, without quotes",
                    bound("from", self.min),
                    bound("up to", self.max)
                ),
            ),
            Kind::List => (
                value.as_array().is_some_and(|items| items.iter().all(Value::is_string)),
                "an array of strings".into(),
            ),
            Kind::Choice => (
                self.options.iter().any(|option| value == option),
                format!("one of {}", self.options.join(", ")),
            ),
            _ => (value.is_string(), "a string".into()),
        };
        let came = value
            .as_f64()
            .filter(|number| number.abs() < 1e6)
            .map_or(json::kind(value).to_owned(), |_| value.to_string());
        if fits { Ok(()) } else { Err(format!("{} must be {expected}, and is {came}", self.name)) }
    }
}

/// Any other type of setting hands the variable's value to Scheme.
fn is_named_as_key(variable: &str) -> bool {
    let words = ["KEY", "APIKEY", "TOKEN", "SECRET", "PASSWORD", "PASS", "CREDENTIALS"];
    variable.trim().split('_').any(|word| words.contains(&word.to_uppercase().as_str()))
}

/// One pass over a user's section. What could be read stays available when the rest is refused.
pub struct Reading<'a> {
    declared: &'a Section,
    written: Option<&'a Value>,
    vault: &'a Vault,
    home: &'a Home,
    pub settings: Settings,
    secrets: HashMap<String, Secret>,
    /// The variable that was looked for in vain, by setting.
    unset: HashMap<String, String>,
    /// What was found missing. Each is a choice of settings.
    pub lacks: RefCell<Vec<Vec<String>>>,
}

impl<'a> Reading<'a> {
    pub fn new(declared: &'a Section, written: Option<&'a Value>, vault: &'a Vault, home: &'a Home) -> Self {
        let settings = Settings {
            names: declared.names().into_iter().map(str::to_owned).collect(),
            ..Settings::default()
        };
        let (secrets, unset, lacks) = Default::default();
        Self { declared, written, vault, home, settings, secrets, unset, lacks }
    }

    pub fn read(&mut self) -> Result<(), Status> {
        let problems: Vec<String> =
            self.declared.fields.iter().filter_map(|field| self.read_field(field).err()).collect();
        self.check_shape().and(problems.into_iter().next().map_or(Ok(()), Err)).map_err(Status::Refused)?;
        if let Some(group) = self.declared.groups.iter().find(|group| {
            group.only_one && group.names.iter().filter(|name| self.given(name).is_some()).count() > 1
        }) {
            return Err(Status::Refused(format!("its section must have {group}, and has more")));
        }
        let required = self
            .declared
            .fields
            .iter()
            .filter(|field| field.required)
            .map(|field| std::slice::from_ref(&field.name));
        let wanted = required.chain(self.declared.groups.iter().map(|group| group.names.as_slice()));
        self.missing(wanted.filter(|names| !names.iter().any(|name| self.has(name))).collect())
    }

    /// Fails as for a required setting if this one has no value.
    pub fn require(&self, setting: &String) -> Result<(), Status> {
        self.missing([std::slice::from_ref(setting)].into_iter().filter(|_| !self.has(setting)).collect())
    }

    pub fn secret(&self, setting: &str) -> Result<Secret, String> {
        self.secrets.get(setting).cloned().ok_or_else(|| {
            format!("{setting} can't be a credential: it isn't a :secret, :env or :secret-file")
        })
    }

    fn has(&self, name: &str) -> bool {
        self.settings.values.contains_key(name) || self.secrets.contains_key(name)
    }

    fn given(&self, name: &str) -> Option<&'a Value> {
        super::places::given(self.written, name)
    }

    /// Whether the section names an account or a key. If so, the environment fills no gap in it,
    /// since a key from there may be for another account.
    fn names_account(&self) -> bool {
        self.declared
            .fields
            .iter()
            .any(|field| (field.is_secret() || field.from_env.is_some()) && self.given(&field.name).is_some())
    }

    fn check_shape(&self) -> Result<(), String> {
        let Some(written) = self.written else { return Ok(()) };
        let written = written
            .as_object()
            .ok_or_else(|| format!("its section must be an object, and is {}", json::kind(written)))?;
        if self.given("enabled").is_some_and(|enabled| !enabled.is_boolean()) {
            return Err("enabled must be true or false, without quotes".into());
        }
        let known = self.declared.names();
        let Some((unknown, value)) = written.iter().find(|(name, _)| !known.contains(&name.as_str())) else {
            return Ok(());
        };
        let holds_key =
            ["key", "token", "secret", "password"].iter().any(|word| unknown.to_lowercase().ends_with(word));
        let advice = match value.as_str().filter(|_| holds_key) {
            Some(key) => {
                let _ = self.vault.keep(key);
                " A key doesn't go in the config: take it out, and name the variable or file that holds it."
            }
            None => "",
        };
        Err(format!(
            "{} isn't one of its settings.{advice}{}",
            quotable(unknown),
            text::suggest(unknown, known)
        ))
    }

    fn read_field(&mut self, field: &Field) -> Result<(), String> {
        let name = &field.name;
        let rival_is_given = |group: &Group| {
            group.only_one
                && group.names.contains(name)
                && group.names.iter().any(|name| self.given(name).is_some())
        };
        let default = field.default.clone().filter(|_| !self.declared.groups.iter().any(rival_is_given));
        let from_env = field.from_env.clone().filter(|_| !self.names_account());
        let stand_in = from_env.as_deref().and_then(|variable| {
            if field.kind == Kind::Env { Some(variable.into()) } else { self.vault.variable(variable) }
        });
        let Some(value) = self.given(name).cloned().or(stand_in.map(Value::from)).or(default) else {
            self.unset.extend(from_env.map(|variable| (name.clone(), variable)));
            return Ok(());
        };
        // Any key can be given as {"file": PATH}, which is how one that was typed is named.
        let (kind, value) = match value.get("file").filter(|file| field.is_secret() && file.is_string()) {
            Some(file) => (Kind::SecretFile, file.clone()),
            None => (field.kind, value),
        };
        field.check(&value)?;
        let text = value.as_str().unwrap_or_default().trim();
        let (secret, source) = match kind {
            Kind::Secret => (self.vault.keep(text), format!("{name} in the config")),
            Kind::SecretFile => {
                (self.vault.key_in_file(&self.home.resolve(text)), format!("the file that {name} names"))
            }
            Kind::Env => match self.vault.variable(text) {
                Some(key) => (self.vault.keep(&key), format!("the variable {text}")),
                None if looks_like_key(text) => {
                    let _ = self.vault.keep(text);
                    return Err(format!(
                        "{name} holds what looks like a key. It takes the name of a variable: put the key in that, and take it out of the config"
                    ));
                }
                None => {
                    self.unset.insert(name.clone(), text.to_owned());
                    return Ok(());
                }
            },
            kind => {
                let is_path = matches!(kind, Kind::Path | Kind::Directory);
                let value =
                    if is_path { self.home.resolve(text).to_string_lossy().into() } else { value.clone() };
                self.settings.values.insert(name.clone(), value);
                return Ok(());
            }
        };
        self.secrets
            .insert(name.clone(), secret.map_err(|problem| format!("{source} can't be used: {problem}"))?);
        self.settings.secret_sources.insert(name.clone(), source);
        Ok(())
    }

    /// Each of `wanted` is a choice of settings, none of which has a value.
    fn missing(&self, wanted: Vec<&[String]>) -> Result<(), Status> {
        if wanted.is_empty() {
            return Ok(());
        }
        self.lacks.replace(wanted.iter().map(|names| names.to_vec()).collect());
        let is_variable = |name: &String| {
            self.unset
                .get(name)
                .filter(|variable| variable.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
        };
        let need = |names: &&[String]| match names.iter().find_map(is_variable) {
            Some(variable) => format!("the variable {variable}"),
            None if names.iter().any(|name| self.unset.contains_key(name)) => {
                format!("the bare name of a variable in {}", names.join(" or "))
            }
            None => format!("{} in its section of the config", names.join(" or ")),
        };
        let reason = format!("set {}", wanted.iter().map(need).collect::<Vec<_>>().join(" and "));
        Err(if self.written.is_some() { Status::Refused(reason) } else { Status::Unconfigured(reason) })
    }
}
