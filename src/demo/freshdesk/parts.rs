//! Reading `multipart/form-data`: plain parts as the members of a body, and files.

use bytes::Bytes;
use regex::bytes::Regex;
use serde_json::{Value, json};

use crate::demo::Request;

pub(super) type Uploads = Vec<(String, Bytes)>;

/// None if the request isn't made of parts. Every value is text.
pub(super) fn read(request: &Request) -> Option<(Value, Uploads)> {
    let boundary = request.header("content-type")?.strip_prefix("multipart/form-data; boundary=")?;
    let parting = Regex::new(&format!("(?:^|\r\n)--{}", regex::escape(boundary))).ok()?;
    let head = Regex::new(
        r#"(?s)^\r\nContent-Disposition: form-data; name="([^"]*)"(?:; filename="([^"]*)")?.*?\r\n\r\n"#,
    )
    .ok()?;
    let (mut members, mut files) = (json!({}), Vec::new());
    for part in parting.split(&request.body).filter(|part| !part.is_empty() && !part.starts_with(b"--")) {
        let (found, text) =
            (head.captures(part)?, |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned());
        let (name, content) = (text(&found[1]), &part[found[0].len()..]);
        match (found.get(2), name.strip_suffix(']').and_then(|name| name.split_once('['))) {
            (Some(file), _) if name == "attachments[]" => {
                files.push((text(file.as_bytes()), Bytes::copy_from_slice(content)))
            }
            (_, Some((list, ""))) => match &mut members[list] {
                Value::Array(items) => items.push(text(content).into()),
                unset => *unset = json!([text(content)]),
            },
            (_, Some((object, key))) if !members[object].is_array() && !members[object].is_string() => {
                members[object][key] = text(content).into()
            }
            _ => members[name] = text(content).into(),
        }
    }
    Some((members, files))
}
