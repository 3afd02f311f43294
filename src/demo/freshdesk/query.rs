//! The grammar of a search query. What its fields mean is left to [`super::search`].
//!
//! ```text
//! query   = '"' any '"'
//! any     = all { " OR " all }
//! all     = term { " AND " term }
//! term    = "(" any ")" | field (":" | ":>" | ":<") literal
//! literal = integer | "'" text "'" | "true" | "false" | "null"
//! ```

use serde_json::Value;

const LONGEST: usize = 512;

pub(super) enum Query<Leaf> {
    Any(Vec<Query<Leaf>>),
    All(Vec<Query<Leaf>>),
    Leaf(Leaf),
}

impl<Leaf> Query<Leaf> {
    pub fn try_map<New, Error>(self, convert: fn(Leaf) -> Result<New, Error>) -> Result<Query<New>, Error> {
        let each =
            |parts: Vec<Self>| parts.into_iter().map(|part| part.try_map(convert)).collect::<Result<_, _>>();
        Ok(match self {
            Query::Any(parts) => Query::Any(each(parts)?),
            Query::All(parts) => Query::All(each(parts)?),
            Query::Leaf(leaf) => Query::Leaf(convert(leaf)?),
        })
    }

    pub fn holds(&self, test: &impl Fn(&Leaf) -> bool) -> bool {
        match self {
            Query::Any(parts) => parts.iter().any(|part| part.holds(test)),
            Query::All(parts) => parts.iter().all(|part| part.holds(test)),
            Query::Leaf(leaf) => test(leaf),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Relation {
    Is,
    AtLeast,
    AtMost,
}

pub(super) struct Clause {
    pub field: String,
    pub relation: Relation,
    pub literal: Value,
}

pub(super) fn parse(query: &str) -> Result<Query<Clause>, &'static str> {
    if query.chars().count() > LONGEST {
        return Err("It should have at most 512 characters");
    }
    let inside = query.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let mut parser = Parser { rest: inside.ok_or("It should be enclosed in double quotes")? };
    parser.any().filter(|_| parser.rest.trim().is_empty()).ok_or(
        "It should be field:value clauses joined by AND or OR, with strings and dates in single quotes",
    )
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn any(&mut self) -> Option<Query<Clause>> {
        self.joined("OR ", Parser::all).map(Query::Any)
    }

    fn all(&mut self) -> Option<Query<Clause>> {
        self.joined("AND ", Parser::term).map(Query::All)
    }

    fn joined(
        &mut self,
        operator: &str,
        part: fn(&mut Self) -> Option<Query<Clause>>,
    ) -> Option<Vec<Query<Clause>>> {
        let mut parts = vec![part(self)?];
        while self.rest.starts_with(' ') && self.eat(operator) {
            parts.push(part(self)?);
        }
        Some(parts)
    }

    fn term(&mut self) -> Option<Query<Clause>> {
        if self.eat("(") {
            return self.any().filter(|_| self.eat(")"));
        }
        let field = self.word()?.to_owned();
        let relations = [(":>", Relation::AtLeast), (":<", Relation::AtMost), (":", Relation::Is)];
        let (_, relation) = relations.into_iter().find(|(sign, _)| self.eat(sign))?;
        Some(Query::Leaf(Clause { field, relation, literal: self.literal()? }))
    }

    fn literal(&mut self) -> Option<Value> {
        if self.eat("'") {
            // There is no escape, so the next quote always ends the string.
            let (text, rest) = self.rest.split_once('\'')?;
            self.rest = rest;
            return (!text.contains('"')).then(|| text.into());
        }
        match self.word()? {
            "null" => Some(Value::Null),
            "true" => Some(true.into()),
            "false" => Some(false.into()),
            number => number.parse::<i64>().ok().map(Value::from),
        }
    }

    fn word(&mut self) -> Option<&'a str> {
        let start = self.rest.trim_start();
        self.rest =
            start.trim_start_matches(|next: char| next.is_ascii_alphanumeric() || "_-".contains(next));
        Some(&start[..start.len() - self.rest.len()]).filter(|word| !word.is_empty())
    }

    fn eat(&mut self, token: &str) -> bool {
        let rest = self.rest.trim_start().strip_prefix(token);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }
}
