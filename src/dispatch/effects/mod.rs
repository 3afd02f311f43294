//! The primitives that have an effect. A worker asks for one by name, and the host does it with the
//! authority of the call that it gave that worker.

mod encoding;
mod files;
mod http;
mod mcp;
mod mirror;
mod own;
mod paging;
mod refusal;
mod service;

pub(super) use mcp::answer_of;

use std::collections::HashMap;
use std::sync::LazyLock;

use super::frame::Frame;
use crate::primitives::{Body, Group, Primitive};
use crate::scheme::{Args, Datum, Outcome};

pub static GROUPS: [Group<Frame>; 6] =
    [service::GROUP, http::GROUP, mcp::GROUP, files::GROUP, mirror::GROUP, own::GROUP];

fn all() -> impl Iterator<Item = &'static Primitive<Frame>> {
    GROUPS
        .iter()
        .flat_map(|group| group.primitives)
        .filter(|primitive| matches!(primitive.body, Body::InCall(_)))
}

pub fn names() -> Vec<String> {
    all().map(|primitive| primitive.name().to_owned()).collect()
}

/// None if no effect has this name.
pub(super) fn perform(frame: &Frame, name: &str, arguments: &[Datum]) -> Option<Outcome> {
    static BY_NAME: LazyLock<HashMap<&str, &Primitive<Frame>>> =
        LazyLock::new(|| all().map(|it| (it.name(), it)).collect());
    let Primitive { usage, body: Body::InCall(body), .. } = BY_NAME.get(name)? else {
        return None;
    };
    Some(Args::checked(usage, arguments).map_err(Into::into).and_then(|arguments| body(frame, &arguments)))
}
