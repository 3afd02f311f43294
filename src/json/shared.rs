//! JSON as Scheme holds it and dispatch passes it on. It never changes, so taking it apart or building on it
//! copies nothing.

use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Number, Value};
use smol_str::SmolStr;

#[derive(Clone, Default, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Shared {
    #[default]
    Null,
    Bool(bool),
    Number(Number),
    Text(SmolStr),
    List(Arc<[Shared]>),
    Object(Object),
}

/// Its members keep their order, which makes no difference to equality.
#[derive(Clone, PartialEq)]
pub struct Object(Arc<Members>);

#[derive(PartialEq)]
struct Members {
    depth: usize,
    size: usize,
    by_key: IndexMap<SmolStr, Shared>,
}

impl Shared {
    pub fn depth(&self) -> usize {
        match self {
            Self::List(items) => depth_around(items.iter()),
            Self::Object(object) => object.0.depth,
            _ => 0,
        }
    }

    /// About how long it is as text.
    pub fn size(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::List(items) => items.iter().map(Self::size).fold(0, usize::saturating_add),
            Self::Object(object) => object.0.size,
            _ => 8,
        }
    }

    /// Whether any string or key in it passes the test.
    pub fn has_text(&self, test: &impl Fn(&str) -> bool) -> bool {
        match self {
            Self::Text(text) => test(text),
            Self::List(items) => items.iter().any(|item| item.has_text(test)),
            Self::Object(object) => {
                object.0.by_key.iter().any(|(key, member)| test(key) || member.has_text(test))
            }
            _ => false,
        }
    }

    pub fn as_object(&self) -> Option<&Object> {
        match self {
            Self::Object(object) => Some(object),
            _ => None,
        }
    }

    pub fn to_value(&self) -> Value {
        serde_json::json!(self)
    }
}

fn depth_around<'a>(parts: impl Iterator<Item = &'a Shared>) -> usize {
    1 + parts.map(Shared::depth).max().unwrap_or(0)
}

impl Object {
    pub fn get(&self, key: &str) -> Option<&Shared> {
        self.0.by_key.get(key)
    }

    pub fn members(&self) -> impl ExactSizeIterator<Item = (SmolStr, Shared)> {
        self.0.by_key.iter().map(|(key, member)| (key.clone(), member.clone()))
    }

    pub fn to_map(&self) -> serde_json::Map<String, Value> {
        self.0.by_key.iter().map(|(key, member)| (key.to_string(), member.to_value())).collect()
    }
}

/// A key that comes again keeps its place, and takes the later value.
impl<K: Into<SmolStr>> FromIterator<(K, Shared)> for Object {
    fn from_iter<I: IntoIterator<Item = (K, Shared)>>(members: I) -> Self {
        let by_key: IndexMap<_, _> = members.into_iter().map(|(key, member)| (key.into(), member)).collect();
        let sizes = by_key.iter().flat_map(|(key, member)| [key.len(), member.size()]);
        let size = sizes.fold(0, usize::saturating_add);
        Self(Arc::new(Members { depth: depth_around(by_key.values()), size, by_key }))
    }
}

impl From<&Value> for Shared {
    fn from(value: &Value) -> Self {
        Self::deserialize(value).expect("it takes any JSON")
    }
}

impl From<Value> for Shared {
    fn from(value: Value) -> Self {
        Self::from(&value)
    }
}

impl fmt::Display for Shared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

impl Serialize for Object {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.by_key.serialize(serializer)
    }
}

/// By hand, since serde's untagged enums would first read the whole document into a copy.
impl<'de> Deserialize<'de> for Shared {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyJson)
    }
}

struct AnyJson;

impl<'de> Visitor<'de> for AnyJson {
    type Value = Shared;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Shared, E> {
        Ok(Shared::Null)
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Shared, E> {
        Ok(Shared::Bool(truth))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Shared, E> {
        Ok(Shared::Number(number.into()))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Shared, E> {
        Ok(Shared::Number(number.into()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Shared, E> {
        Ok(Number::from_f64(number).map_or(Shared::Null, Shared::Number))
    }

    fn visit_str<E>(self, text: &str) -> Result<Shared, E> {
        Ok(Shared::Text(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Shared, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Shared::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Shared, A::Error> {
        // Gathered first, so that the map is made at its final size.
        let members: Vec<(SmolStr, Shared)> =
            std::iter::from_fn(|| members.next_entry().transpose()).collect::<Result<_, _>>()?;
        Ok(Shared::Object(members.into_iter().collect()))
    }
}
