//! A contract: the one source of a tool's JSON Schema and of the check of its arguments.
//!
//! `null` is absent, `false` is present, nothing is coerced, and an unknown member is refused.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::answer::Failure;
use crate::primitives::Options;
use crate::scheme::Datum;
use crate::{compiled, json, text};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Contract {
    pub doc: String,
    pub members: Vec<Member>,
    groups: Vec<Group>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Member {
    pub name: String,
    types: Vec<Type>,
    pub required: bool,
    default: Option<Value>,
    options: Vec<Value>,
    /// What an object holds.
    contract: Option<Contract>,
    /// What each item of an array is.
    item: Option<Box<Member>>,
    min: Option<f64>,
    max: Option<f64>,
    pattern: Option<String>,
    pub doc: String,
}

/// Members of which one at least must be given.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Group {
    pub names: Vec<String>,
    pub only_one: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Type {
    Any,
    String,
    Text,
    Integer,
    Number,
    Boolean,
    Object,
    Array,
}

impl Contract {
    /// Reads the entries of a `define-contract`.
    pub fn read(entries: &[Datum]) -> Result<Self, String> {
        let mut contract = Self::default();
        for entry in entries {
            let parts = entry.as_items().unwrap_or_default();
            match (parts.first().and_then(Datum::as_keyword), Group::read(&parts)) {
                (_, Some(group)) => contract.groups.push(group?),
                (Some("doc"), _) => {
                    contract.doc = Datum::names(&parts[1..]).ok_or(":doc takes strings")?.join(" ")
                }
                (Some(other), _) => {
                    return Err(format!(
                        ":{other} isn't part of a contract. Use :doc, :one-of, :any-of, or a member's name as a string"
                    ));
                }
                (None, _) => contract.members.push(Member::read(&parts)?),
            }
        }
        let names: Vec<&str> = contract.members.iter().map(|member| member.name.as_str()).collect();
        Group::check_names(&contract.groups, &names)?;
        Ok(contract)
    }

    /// For one of the host's own tools, which must be listed without an engine.
    pub fn of_host(doc: &str, members: impl IntoIterator<Item = Value>) -> Self {
        let members = members
            .into_iter()
            .map(|member| Member::deserialize(member).expect("the host's members are well formed"));
        Self { doc: doc.to_owned(), members: members.collect(), groups: Vec::new() }
    }

    pub fn from_datum(value: &Datum) -> Option<Self> {
        Self::deserialize(value.as_object()?.to_map()).ok()
    }

    pub fn schema(&self) -> Value {
        let properties: Map<String, Value> =
            self.members.iter().map(|member| (member.name.clone(), member.schema())).collect();
        let mut schema = json!({ "type": "object", "properties": properties });
        let required: Vec<&String> =
            self.members.iter().filter(|member| member.required).map(|member| &member.name).collect();
        if !required.is_empty() {
            schema["required"] = json!(required);
        }
        schema["additionalProperties"] = false.into();
        schema
    }

    /// The description, with the rules across members. Some model providers refuse those in a schema.
    pub fn description(&self) -> String {
        let rules = self.groups.iter().map(|group| {
            match group.names.len() == self.members.len() && !group.only_one {
                true => " Give at least one argument.".to_owned(),
                false => format!(" Give {group}."),
            }
        });
        (self.doc.clone() + &rules.collect::<String>()).trim().to_owned()
    }

    /// The arguments with their defaults, in the contract's order.
    pub fn check(&self, arguments: Value) -> Result<Value, Failure> {
        self.check_at("", arguments).map_err(Failure::invalid)
    }

    fn check_at(&self, prefix: &str, value: Value) -> Result<Value, String> {
        let Value::Object(mut given) = value else {
            return Err(format!("the arguments must be a JSON object, and are {}", json::describe(&value)));
        };
        let known = || self.members.iter().map(|member| member.name.as_str());
        if let Some(unknown) = given.keys().find(|key| known().all(|name| name != *key)) {
            return Err(format!(
                "{prefix}{} isn't an argument.{}",
                text::excerpt(unknown, 60),
                text::suggest(unknown, known())
            ));
        }
        let mut checked = Map::new();
        for member in &self.members {
            let path = format!("{prefix}{}", member.name);
            match given
                .swap_remove(&member.name)
                .filter(|value| !value.is_null())
                .or_else(|| member.default.clone())
            {
                Some(value) => drop(checked.insert(member.name.clone(), member.check(&path, value)?)),
                None if member.required => {
                    return Err(format!("{path} is missing. Give {}{}", member.expected(), member.hint()));
                }
                None => {}
            }
        }
        match self.groups.iter().find(|group| !group.is_met(|name| checked.contains_key(name))) {
            Some(group) => Err(format!("{} needs {group}", prefix.strip_suffix('.').unwrap_or("the call"))),
            None => Ok(checked.into()),
        }
    }
}

impl Group {
    /// Reads `(:one-of name …)` or `(:any-of name …)`, if the entry is one of those.
    pub fn read(parts: &[Datum]) -> Option<Result<Self, String>> {
        let kind = parts.first()?.as_keyword().filter(|kind| matches!(*kind, "one-of" | "any-of"))?;
        let names = Datum::names(&parts[1..]).ok_or_else(|| format!(":{kind} takes names, as strings"));
        Some(names.map(|names| Self { names, only_one: kind == "one-of" }))
    }

    /// No name stands twice, and each group holds only those names.
    pub fn check_names(groups: &[Self], names: &[&str]) -> Result<(), String> {
        if let Some((_, twice)) =
            names.iter().enumerate().find(|(index, name)| names[..*index].contains(name))
        {
            return Err(format!("{twice:?} is declared twice"));
        }
        match groups.iter().flat_map(|group| &group.names).find(|name| !names.contains(&name.as_str())) {
            Some(name) => Err(format!(
                "{name:?} is in a group but isn't declared.{}",
                text::suggest(name, names.iter().copied())
            )),
            None => Ok(()),
        }
    }

    pub fn is_met(&self, is_given: impl Fn(&str) -> bool) -> bool {
        let given = self.names.iter().filter(|name| is_given(name)).count();
        given == 1 || (given > 1 && !self.only_one)
    }
}

impl std::fmt::Display for Group {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} one of {}", if self.only_one { "exactly" } else { "at least" }, self.names.join(", "))
    }
}

impl Member {
    fn read(parts: &[Datum]) -> Result<Self, String> {
        let (Some(name), Some(types)) = (parts.first().and_then(Datum::as_str), parts.get(1)) else {
            return Err(
                "a member is its name as a string, a type, and then options: (\"name\" :text :required #t)"
                    .into(),
            );
        };
        let read = || {
            let options = Options::read(
                &parts[2..],
                &["required", "default", "options", "of", "min", "max", "pattern", "doc"],
            )?;
            let choices =
                options.get("options", "a list", |list| list.to_json().ok()?.as_array().cloned())?;
            let mut member = Self {
                name: name.to_owned(),
                required: options.flag("required")?,
                default: options.json("default")?,
                options: choices.unwrap_or_default(),
                min: options.number("min")?,
                max: options.number("max")?,
                pattern: options.text("pattern")?,
                doc: options.text("doc")?.unwrap_or_default(),
                ..Self::of(types)?
            };
            match options.any("of").map(Self::of).transpose()? {
                Some(item) if member.types.contains(&Type::Array) => member.item = Some(item.into()),
                Some(Self { contract: Some(contract), .. }) if member.types == [Type::Object] => {
                    member.contract = Some(contract)
                }
                Some(_) => {
                    return Err(
                        ":of takes a type or a contract for an :array, and a contract for an :object".into(),
                    );
                }
                None => {}
            }
            member.pattern.as_deref().map(compiled::regex).transpose()?;
            member.default.clone().map(|default| member.check(":default", default)).transpose()?;
            Ok(member)
        };
        read().map_err(|problem: String| format!("{name:?}: {problem}"))
    }

    /// A member that is only a type, a list of types, or a contract.
    fn of(kind: &Datum) -> Result<Self, String> {
        if let Some(contract) = Contract::from_datum(kind) {
            return Ok(Self { types: vec![Type::Object], contract: Some(contract), ..Self::default() });
        }
        let read = |kind: &Datum| {
            kind.as_keyword().and_then(|name| Type::deserialize(Value::from(name)).ok()).ok_or_else(|| {
                format!("{} isn't a type. Use :any, :string, :text, :integer, :number, :boolean, :object or :array", kind.describe())
            })
        };
        let types = kind
            .as_items()
            .unwrap_or_else(|| vec![kind.clone()])
            .iter()
            .map(read)
            .collect::<Result<_, _>>()?;
        Ok(Self { types, ..Self::default() })
    }

    fn schema(&self) -> Value {
        let mut schema = self.contract.as_ref().map_or_else(|| json!({}), Contract::schema);
        let names: Vec<&str> = self.types.iter().filter_map(|kind| kind.schema_name()).collect();
        let (least, most) = match names.first() {
            Some(&"string") => ("minLength", "maxLength"),
            Some(&"array") => ("minItems", "maxItems"),
            _ => ("minimum", "maximum"),
        };
        let bound = |bound: f64| if bound.fract() == 0.0 { json!(bound as i64) } else { json!(bound) };
        let description =
            format!("{} {}", self.doc, self.contract.as_ref().map(Contract::description).unwrap_or_default());
        let items = || self.item.as_ref().map_or_else(|| json!({}), |item| item.schema());
        // Some clients and providers can't read a list in `type`.
        let branch = |name: &&str| match *name {
            "array" => json!({ "type": name, "items": items() }),
            _ => json!({ "type": name }),
        };
        let facets = [
            ("type", (names.len() == 1).then(|| json!(names[0]))),
            ("anyOf", (names.len() > 1).then(|| names.iter().map(branch).collect())),
            ("description", Some(description.trim()).filter(|text| !text.is_empty()).map(Value::from)),
            ("enum", (!self.options.is_empty()).then(|| json!(self.options))),
            ("items", (names == ["array"]).then(items)),
            (least, self.min.or((self.types == [Type::Text]).then_some(1.0)).map(bound)),
            (most, self.max.map(bound)),
            ("pattern", self.pattern.as_deref().map(Value::from)),
            ("default", self.default.clone()),
        ];
        facets.into_iter().for_each(|(key, facet)| facet.into_iter().for_each(|facet| schema[key] = facet));
        schema
    }

    fn check(&self, path: &str, value: Value) -> Result<Value, String> {
        let refusal = |expected: String, repair: &str| {
            format!("{path}: expected {expected}, got {}{}{repair}", json::describe(&value), self.hint())
        };
        if !self.types.iter().any(|kind| kind.takes(&value)) {
            let unquoted = value.as_str().and_then(|text| json::parse(text.as_bytes()).ok());
            let repair = match unquoted {
                Some(inner) if self.types.iter().any(|kind| kind.takes(&inner)) => {
                    ". Write it without the quotes"
                }
                _ if self.types.iter().any(|kind| kind.takes(&value.to_string().into()))
                    && !value.is_string() =>
                {
                    ". Write it as a string"
                }
                _ => "",
            };
            return Err(refusal(self.expected(), repair));
        }
        if !self.options.is_empty() && !self.options.contains(&value) {
            return Err(refusal(self.expected(), ""));
        }
        let (size, unit) = match &value {
            Value::String(text) if self.types[0].schema_name() == Some("string") => {
                (Some(text.chars().count() as f64), " characters")
            }
            Value::Array(items) => (Some(items.len() as f64), " items"),
            other => (other.as_f64(), ""),
        };
        if let Some(min) = self.min.filter(|min| size.is_some_and(|size| size < *min)) {
            return Err(refusal(format!("at least {min}{unit}"), ""));
        }
        if let Some(max) = self.max.filter(|max| size.is_some_and(|size| size > *max)) {
            return Err(refusal(format!("at most {max}{unit}"), ""));
        }
        if let (Some(pattern), Some(text)) = (&self.pattern, value.as_str())
            && !compiled::regex(pattern).is_ok_and(|pattern| pattern.is_match(text))
        {
            return Err(refusal(format!("a string that matches {pattern}"), ""));
        }
        match (value, &self.contract, &self.item) {
            (value @ Value::Object(_), Some(contract), _) => contract.check_at(&format!("{path}."), value),
            (Value::Array(items), _, Some(item)) => items
                .into_iter()
                .enumerate()
                .map(|(index, value)| item.check(&format!("{path}[{index}]"), value))
                .collect(),
            (value, ..) => Ok(value),
        }
    }

    /// `:card-id` for `card_id`.
    pub fn keyword(&self) -> String {
        format!(":{}", self.name.replace('_', "-"))
    }

    pub fn expected(&self) -> String {
        match self.options.is_empty() {
            true => self.types.iter().map(|kind| kind.words()).collect::<Vec<_>>().join(" or "),
            false => {
                format!("one of {}", self.options.iter().map(Value::to_string).collect::<Vec<_>>().join(", "))
            }
        }
    }

    fn hint(&self) -> String {
        if self.doc.is_empty() {
            String::new()
        } else {
            format!(". It is: {}", self.doc.trim_end_matches('.'))
        }
    }
}

impl Type {
    fn takes(self, value: &Value) -> bool {
        match self {
            Self::Any => true,
            Self::String => value.is_string(),
            Self::Text => value.as_str().is_some_and(|text| !text.trim().is_empty()),
            Self::Integer => value.is_i64() || value.is_u64(),
            Self::Number => value.is_number(),
            Self::Boolean => value.is_boolean(),
            Self::Object => value.is_object(),
            Self::Array => value.is_array(),
        }
    }

    fn words(self) -> &'static str {
        match self {
            Self::Any => "any value",
            Self::String => "a string",
            Self::Text => "a string that isn't blank",
            Self::Integer => "an integer",
            Self::Number => "a number",
            Self::Boolean => "true or false",
            Self::Object => "an object",
            Self::Array => "an array",
        }
    }

    fn schema_name(self) -> Option<&'static str> {
        Some(match self {
            Self::Any => return None,
            Self::String | Self::Text => "string",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::Boolean => "boolean",
            Self::Object => "object",
            Self::Array => "array",
        })
    }
}
