//! `GET`, `POST` and the rest: requests to a cell's `:service`.

use std::time::Duration;

use http::{HeaderValue, Method, header};
use serde_json::{Map, Value};

use super::http::add_headers;
use super::{encoding, paging, refusal};
use crate::authority::net::{self, Request, Service};
use crate::base::json::{Object, Shared};
use crate::call::Failure;
use crate::dispatch::frame::Frame;
use crate::primitives::{Group, elsewhere, in_call, url_of};
use crate::scheme::{Args, Datum, Outcome, Raise};

const MOST_READS_KEPT: usize = 4;

pub const GROUP: Group<Frame> = Group {
    topic: "service",
    title: "Tools and their service",
    in_eval: false,
    primitives: &[
        elsewhere(
            "(define-tool (name [argument type option …] …) description option … body …)",
            "Declares a tool. Its arguments are variables in the body and in each option.",
        ),
        elsewhere(
            "(define-verb (name [argument type option …] …) description option … body …)",
            "The same, for eval and other cells alone.",
        ),
        elsewhere(
            "(nlk:step tool arguments [:if object] [:within member])",
            "In `:undo`, a call that takes the write back. `:if` has the fields as the write left them, an inner one as `a/b`; one that has changed since is left alone. `:within` names the argument that holds those fields, if they aren't at the top.",
        ),
        in_call(
            "(GET segment … :key value …)",
            "The JSON at that path of the cell's `:service`. Each segment is escaped, and a list stands for several. The keywords, and the members of any object, are the query; a null is left out. Any answer but a 2xx fails the call with the service's own words, and its `status`.",
            |frame, args| one(frame, Method::GET, args),
        ),
        in_call(
            "(GET-ALL segment … :key value … [:PAGES count])",
            "Every page, as `{rows, truncated}`. A row whose `id` has come already is left out. A listing that is cut is marked as partial.",
            |frame, args| paging::all(frame, Target::read(frame, args)?),
        ),
        in_call(
            "(POST segment … :key value …)",
            "As GET, but the keywords are the body. A null inside an object is sent.",
            |frame, args| one(frame, Method::POST, args),
        ),
        in_call("(PUT segment … :key value …)", "As POST.", |frame, args| one(frame, Method::PUT, args)),
        in_call("(PATCH segment … :key value …)", "As POST.", |frame, args| {
            one(frame, Method::PATCH, args)
        }),
        in_call("(DELETE segment … :key value …)", "As POST.", |frame, args| {
            one(frame, Method::DELETE, args)
        }),
        in_call("(#%refusal response)", "", |frame, args| {
            Ok(refusal::json_of(frame, &args.object(0)?)?.into())
        }),
    ],
};

/// What a request form was given.
pub(super) struct Target<'a> {
    pub service: &'a Service,
    segments: Vec<Datum>,
    pub members: Map<String, Value>,
}

impl<'a> Target<'a> {
    fn read(frame: &'a Frame, args: &Args) -> Result<Self, String> {
        let service = frame.cell.grant.service().ok_or("this cell has no :service to send a request to")?;
        let (mut segments, mut members, mut parts) = (Vec::new(), Map::new(), args.rest(0).iter());
        while let Some(part) = parts.next() {
            if let Some(word) = part.as_keyword() {
                let value = parts.next().ok_or_else(|| format!(":{word} has no value"))?.to_json()?;
                members.extend((!value.is_null()).then(|| (word.replace('-', "_"), value)));
            } else if let Some(object) = part.as_object() {
                members.extend(object.to_map());
            } else {
                segments.extend(part.as_items().unwrap_or_else(|| vec![part.clone()]));
            }
        }
        leave_out(&mut members, &frame.omitted);
        Ok(Self { service, segments, members })
    }

    pub fn url_with(&self, query: &Map<String, Value>) -> Result<String, Raise> {
        url_of(&self.service.url, &self.segments, query)
    }

    pub fn request(&self, method: Method, url: &str) -> Result<Request, Raise> {
        let mut request = Request::new(method, net::parse_url(url).map_err(Failure::failed)?);
        request.timeout = self.service.timeout.map_or(request.timeout, Duration::from_secs_f64);
        request.headers.insert(header::ACCEPT, HeaderValue::from_static("application/json"));
        add_headers(&mut request, &self.service.headers)?;
        Ok(request)
    }
}

/// An argument that wasn't given is `#f` in Scheme. However that got here, it mustn't overwrite a value with `false`.
fn leave_out(members: &mut Map<String, Value>, omitted: &[String]) {
    members.retain(|name, value| *value != false || !omitted.contains(name));
    members.values_mut().filter_map(Value::as_object_mut).for_each(|inner| leave_out(inner, omitted));
}

fn one(frame: &Frame, method: Method, args: &Args) -> Outcome {
    let response = if method == Method::GET {
        let target = Target::read(frame, args)?;
        fetch(frame, target.request(method, &target.url_with(&target.members)?)?)
    } else {
        frame.writing(|| {
            let target = Target::read(frame, args)?;
            let mut request = target.request(method, &target.url_with(&Map::new())?)?;
            if request.method == Method::POST || !target.members.is_empty() {
                encoding::add_body(frame, &mut request, target.service.encoding, target.members.into())?;
            }
            fetch(frame, request)
        })
    };
    Ok(refusal::json_of(frame, &response?)?.into())
}

pub(super) fn fetch(frame: &Frame, request: Request) -> Result<Object, Raise> {
    let (reads, url) =
        (frame.reads.as_ref().filter(|_| request.method == Method::GET), request.url.to_string());
    if let Some(known) = reads.and_then(|reads| reads.lock().unwrap().get(&url).cloned()) {
        return Ok(known);
    }
    let Shared::Object(response) = frame.block_on(frame.link.fetch(request))?.into_json(&frame.vault) else {
        unreachable!("a response is an object")
    };
    if let Some(mut reads) =
        reads.map(|reads| reads.lock().unwrap()).filter(|reads| reads.len() < MOST_READS_KEPT)
    {
        reads.insert(url, response.clone());
    }
    Ok(response)
}

pub(super) fn at(json: &Shared, path: &[String]) -> Option<Shared> {
    path.iter()
        .try_fold(json.clone(), |json, name| json.as_object()?.get(name))
        .filter(|found| *found != Shared::Null)
}
