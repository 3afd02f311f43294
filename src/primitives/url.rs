//! Building and reading URLs, so that a value can't become part of their structure.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Args, Group, pure};
use crate::authority::net::{self, Pattern};
use crate::call::Failure;
use crate::scheme::Outcome;

pub const GROUP: Group = Group {
    topic: "url",
    title: "URLs and names",
    in_eval: true,
    primitives: &[
        pure(
            "(nlk:url base segment … [query])",
            "The base with each segment added to its path, escaped. A JSON object at the end is the query.",
            build,
        ),
        pure(
            "(nlk:parse-url text)",
            "`{origin, scheme, host, port, path, query}`, or #f for a URL that no cell may call: one with a dot segment, a backslash or a user name, or plain HTTP off loopback.",
            |args| Ok(net::parse_url(args.text(0)?).ok().map(parts_of).into()),
        ),
        pure(
            "(nlk:url-within? url address)",
            "Whether the URL lies within an address, written as in `:reach`.",
            |args| {
                let address = Pattern::parse(args.text(1)?)?;
                Ok(net::parse_url(args.text(0)?).is_ok_and(|url| address.covers(&url)).into())
            },
        ),
        pure(
            "(nlk:safe-file-name text)",
            "The text as a harmless file name. Letters of every script are kept.",
            |args| Ok(net::safe_file_name(args.text(0)?).into()),
        ),
    ],
};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

fn parts_of(url: url::Url) -> Value {
    json!({
        "origin": url.origin().ascii_serialization(),
        "scheme": url.scheme(),
        "host": url.host_str(),
        "port": url.port(),
        "path": url.path(),
        "query": url.query(),
    })
}

fn build(args: &Args) -> Outcome {
    let escape = |text: &str| utf8_percent_encode(text, ESCAPED).to_string();
    let mut url = args.text(0)?.to_owned();
    let query = args.rest(1).last().and_then(|last| last.as_object());
    for index in 1..=args.rest(1).len() - usize::from(query.is_some()) {
        let segment = args.get(index, "a string or an integer", |part| {
            (part.as_str().is_some() || part.as_integer().is_some()).then(|| part.displayed())
        })?;
        if matches!(segment.as_str(), "" | "." | "..") {
            return Err(invalid!("{segment:?} can't be part of a URL's path").into());
        }
        url = format!("{}/{}", url.trim_end_matches('/'), escape(&segment));
    }
    for (key, value) in &query.map(|query| query.to_map()).unwrap_or_default() {
        let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        for value in values.iter().filter(|value| **value != Value::Null) {
            let separator = if url.contains('?') { '&' } else { '?' };
            url = format!("{url}{separator}{}={}", escape(key), escape(&crate::base::json::plain(value)));
        }
    }
    Ok(url.into())
}
