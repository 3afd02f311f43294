//! Attachments, their signed links, and the hosts that serve them.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use bytes::Bytes;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use url::Url;

use super::ACCOUNT_HOST;
use crate::demo::{Answer, Request, clock};

const LINK_SECONDS: i64 = 300;
const FOLDER: &str = "/data/helpdesk/attachments/production/";
const REDIRECTING_HOST: &str = "acme.attachments3.freshdesk.com";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

/// Where an attachment's link points.
pub(super) enum Place {
    S3,
    Shard,
    Redirecting,
    Origin,
    /// Any text at all. If it is a URL, the file is served there, unsigned.
    Given(String),
}

pub(super) struct Attachment {
    pub name: String,
    pub bytes: Bytes,
    pub place: Place,
    pub created_at: i64,
}

#[derive(Default)]
pub(super) struct Files {
    pub attachments: HashMap<u64, Attachment>,
    /// Replacing it voids every link given out so far.
    pub signing_key: RandomState,
}

impl Files {
    /// The `attachments` of a ticket or conversation, freshly signed.
    pub fn describe(&self, ids: &[u64]) -> Value {
        let describe = |id: &u64| {
            let attachment = &self.attachments[id];
            json!({
                "id": id,
                "content_type": content_type(&attachment.name),
                "size": attachment.bytes.len(),
                "name": attachment.name,
                "attachment_url": self.link(*id, &attachment.place),
                "created_at": clock::stamp(attachment.created_at),
                "updated_at": clock::stamp(attachment.created_at),
            })
        };
        ids.iter().map(describe).collect()
    }

    /// Answers for every host but the account's own.
    pub fn answer(&self, request: &Request) -> Answer {
        let given = self.given_at(request);
        if given.is_none() && !is_file_host(&request.host) {
            return Answer::html(404, "<html><body><h1>No helpdesk lives here</h1></body></html>");
        }
        if request.headers.contains_key("authorization") {
            return storage_error(400, "InvalidArgument", "A signed link takes no other credential");
        }
        if request.method != "GET" {
            return storage_error(405, "MethodNotAllowed", "Files can only be read");
        }
        if let Some(attachment) = given {
            return contents(attachment);
        }
        let id = request.path().split_once(FOLDER).and_then(|(_, rest)| rest.split('/').next());
        let id = id.and_then(|id| id.parse().ok());
        let Some((&id, attachment)) = id.and_then(|id| self.attachments.get_key_value(&id)) else {
            return storage_error(404, "NoSuchKey", "There is no such file");
        };
        if !self.is_signed(id, request) {
            storage_error(403, "AccessDenied", "The link is wrong or has expired")
        } else if request.host == REDIRECTING_HOST {
            Answer::redirect(&self.link(id, &Place::S3))
        } else {
            contents(attachment)
        }
    }

    /// Answers under `/helpdesk/attachments/`, once the key has been checked.
    pub fn answer_at_origin(&self, request: &Request, id: &str) -> Answer {
        if let Some(attachment) = self.given_at(request) {
            return contents(attachment);
        }
        match id.parse() {
            Ok(id) if self.attachments.contains_key(&id) => Answer::redirect(&self.link(id, &Place::S3)),
            _ => Answer::status(404),
        }
    }

    fn given_at(&self, request: &Request) -> Option<&Attachment> {
        let is_asked_for = |url: Url| {
            url.host_str() == Some(&request.host)
                && url[url::Position::BeforePath..url::Position::AfterQuery] == request.target
        };
        let given = self.attachments.iter().filter(|(_, attachment)| {
            matches!(&attachment.place, Place::Given(url) if Url::parse(url).is_ok_and(is_asked_for))
        });
        given.max_by_key(|(id, _)| **id).map(|(_, attachment)| attachment)
    }

    fn link(&self, id: u64, place: &Place) -> String {
        let name = utf8_percent_encode(&self.attachments[&id].name, ESCAPED);
        let path = format!("{FOLDER}{id}/original/{name}");
        let expires = clock::now() + LINK_SECONDS;
        let signature = self.signature(id, expires);
        let on_shard =
            |host| format!("https://{host}{path}?Expires={expires}&Signature={signature}&Key-Pair-Id=DEMO");
        match place {
            Place::S3 => format!(
                "https://s3.amazonaws.com/cdn.freshdesk.com{path}?X-Amz-Expires={LINK_SECONDS}&X-Amz-Signature={signature}"
            ),
            Place::Shard => on_shard("acme.attachments6.freshdesk.com"),
            Place::Redirecting => on_shard(REDIRECTING_HOST),
            Place::Origin => format!("https://{ACCOUNT_HOST}/helpdesk/attachments/{id}"),
            Place::Given(url) => url.clone(),
        }
    }

    /// It opens with the expiry, so that links need no record.
    fn signature(&self, id: u64, expires: i64) -> String {
        format!("{expires:016x}{:016x}", self.signing_key.hash_one((id, expires)))
    }

    fn is_signed(&self, id: u64, request: &Request) -> bool {
        let given = request.parameter("X-Amz-Signature").or_else(|| request.parameter("Signature"));
        let given = given.unwrap_or_default();
        let expires = given.get(..16).and_then(|hex| i64::from_str_radix(hex, 16).ok());
        expires.is_some_and(|expires| expires >= clock::now() && given == self.signature(id, expires))
    }
}

fn is_file_host(host: &str) -> bool {
    let is_freshdesks = |name: &str| name == "cdn" || name.contains("attachment");
    host.ends_with(".amazonaws.com") || host.strip_suffix(".freshdesk.com").is_some_and(is_freshdesks)
}

fn contents(attachment: &Attachment) -> Answer {
    Answer::status(200).header("content-type", content_type(&attachment.name)).body(attachment.bytes.clone())
}

fn content_type(name: &str) -> &'static str {
    match name.rsplit('.').next() {
        Some("txt" | "log") => "text/plain",
        Some("csv") => "text/csv",
        Some("json") => "application/json",
        Some("pdf") => "application/pdf",
        Some("png") => "image/png",
        _ => "application/octet-stream",
    }
}

fn storage_error(status: u16, code: &str, message: &str) -> Answer {
    Answer::status(status)
        .header("content-type", "application/xml")
        .body(format!("<Error><Code>{code}</Code><Message>{message}</Message></Error>"))
}
