//! Saving files. A cell can create them in its own folders, and can't change or delete any.

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;

use super::http::timed_request;
use crate::call::Failure;
use crate::dispatch::frame::Frame;
use crate::primitives::{Group, in_call};
use crate::scheme::Datum;

pub const GROUP: Group<Frame> = Group {
    topic: "files",
    title: "Files",
    in_eval: false,
    primitives: &[
        in_call(
            "(nlk:download url folder name [:timeout seconds])",
            "Streams a file of up to 25 MiB from an address marked `:downloads` into a `:folder` of the cell's reach, and returns `{path, bytes}`. It never overwrites: the same bytes again give the same path, and others a numbered one.",
            |frame, args| {
                let request =
                    timed_request(http::Method::GET, args.text(0)?, &args.options(3, &["timeout"])?)?;
                let path = Path::new(args.text(1)?).join(args.text(2)?);
                Ok(saved(frame.block_on(frame.link.download(request, &path))?))
            },
        ),
        in_call(
            "(nlk:save-file folder name content [:base64 #t])",
            "Saves text, or the bytes that it encodes, as nlk:download would.",
            |frame, args| {
                let (text, is_base64) = (args.text(2)?, args.options(3, &["base64"])?.flag("base64")?);
                let content = if is_base64 { STANDARD.decode(text) } else { Ok(text.into()) };
                let content = content.map_err(|error| failed!("the file isn't valid Base64: {error}"))?;
                Ok(saved(frame.link.grant.save(&Path::new(args.text(0)?).join(args.text(1)?), &content)?))
            },
        ),
    ],
};

fn saved((path, bytes): (PathBuf, u64)) -> Datum {
    json!({ "path": path.to_string_lossy(), "bytes": bytes }).into()
}
