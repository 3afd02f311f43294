//! JSON Schemas that came from elsewhere.

use super::{Group, pure};
use crate::base::{schema, schema_check};
use crate::manifest::served;
use crate::scheme::Datum;

pub const GROUP: Group = Group {
    topic: "schema",
    title: "JSON Schema",
    in_eval: true,
    primitives: &[
        pure(
            "(nlk:schema-fit schema value)",
            "The value, respelt where that makes it fit a JSON Schema and loses nothing, as a tool's arguments are: `\"3\"` and `3.0` for an integer, an object inside a string. An optional member is left out if it is `null` or `\"\"` and the schema doesn't let it be. All else stays as it is.",
            |args| Ok(schema::fit(&args.object(0)?.to_map().into(), args.json(1)?).into()),
        ),
        pure(
            "(nlk:schema-problems schema value [:closed #t])",
            "The first ten ways in which the value breaks a JSON Schema, as a list of sentences. With `:closed`, a member that an object's `properties` doesn't list is one, unless the schema says what other members may be.",
            |args| {
                let is_closed = args.options(2, &["closed"])?.flag("closed")?;
                Ok(Datum::list(schema_check::problems(
                    &args.object(0)?.to_map().into(),
                    &args.json(1)?,
                    is_closed,
                )?))
            },
        ),
        pure(
            "(nlk:mcp-browse operation arguments rows)",
            "Answers the operation `operations` or `describe` of a tool that stands for many, as `{text, structured}`. Each row is `{operation, class, description, inputSchema}`.",
            |args| {
                Ok(served::browse(
                    args.text(0)?,
                    &args.json(1)?,
                    args.json(2)?.as_array().ok_or("the rows are a list")?,
                )?
                .into())
            },
        ),
    ],
};
