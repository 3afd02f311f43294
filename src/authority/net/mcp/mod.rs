//! An MCP client over streamable HTTP: one kept session for each cell and address.
//!
//! Every message goes out through the [`Link`] of the call that it serves. So the grant, pacing and
//! the ledger hold, and nothing is sent between calls. It knows no server, and no tool's meaning.

mod answer;
mod session;

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde_json::{Value, json};
use url::Url;

use super::{Link, Request};
use crate::call::{Failure, Ledger, Sent};
use session::Session;

const MOST_PAGES: usize = 1000;

#[derive(Default)]
pub struct Sessions(Mutex<HashMap<Url, Arc<KeptLock>>>);

/// Calls take turns, so that only one opens the session.
type KeptLock = tokio::sync::Mutex<Kept>;

#[derive(Default)]
struct Kept {
    session: Option<Arc<Session>>,
    /// How the last opening failed, and when. Those who waited for it don't each wait as long again.
    failure: Option<(Instant, Failure)>,
}

impl Link {
    /// Every tool that the server lists. `request` gives its address and the time-out.
    pub async fn mcp_tools(&self, request: Request) -> Result<Vec<Value>, Failure> {
        let request = Request { only_reads: true, ..request };
        let (mut tools, mut cursors, mut params) = (Vec::new(), HashSet::new(), json!({}));
        let refusal = |what: &str| failed!("{} {what}", request.host());
        loop {
            let mut page = self.mcp_request(&request, "tools/list", params).await?;
            let Some(Value::Array(listed)) = page.get_mut("tools").map(Value::take) else {
                return Err(refusal("answered tools/list without a list of tools"));
            };
            tools.extend(listed.into_iter().filter(|tool| tool["name"].is_string()));
            params = match page["nextCursor"].as_str() {
                None | Some("") => return Ok(tools),
                Some(cursor) if cursors.len() < MOST_PAGES && cursors.insert(cursor.to_owned()) => {
                    json!({ "cursor": cursor })
                }
                Some(_) => return Err(refusal("has a list of tools whose pages never end")),
            };
        }
    }

    /// The result of one tool, as the server gave it. In the body of a write it goes into the ledger.
    pub async fn mcp_call(&self, request: Request, tool: &str, arguments: Value) -> Result<Value, Failure> {
        let result =
            self.mcp_request(&request, "tools/call", json!({ "name": tool, "arguments": arguments })).await?;
        if let Some(ledger) = self.ledger_of(&request).filter(|_| result["isError"] == true) {
            ledger.amend_last(Sent::Erred(format!("{tool} answered with an error")));
        }
        Ok(result)
    }

    async fn mcp_request(&self, request: &Request, method: &str, params: Value) -> Result<Value, Failure> {
        if !self.grant.route(&request.url, false)?.reads_by_post {
            bail!("an MCP server's address needs :reads-by-post #t in the cell's :reach");
        }
        let kept = self.sessions.0.lock().unwrap().entry(request.url.clone()).or_default().clone();
        let mut may_renew = true;
        loop {
            let session = self.caller.unless_cancelled(self.session(&kept, request)).await?;
            let failure = match session.ask(self, request, method, &params).await {
                Ok((result, _)) => return Ok(result),
                Err(failure) => failure,
            };
            let status = failure.details.get("status").and_then(Value::as_u64);
            let has_expired = status == Some(404) && session.has_id();
            // After a 400 too the session may be at fault, so the next call opens another.
            if has_expired || status == Some(400) {
                kept.lock().await.session.take_if(|current| Arc::ptr_eq(current, &session));
            }
            if !(has_expired && may_renew) {
                return Err(failure);
            }
            // Without its session a request can't have run, so even a write may go again.
            may_renew = false;
            if let Some(ledger) = self.ledger_of(request) {
                ledger.withdraw_refusal();
            }
        }
    }

    /// The ledger that a message went into, if it was a write.
    fn ledger_of(&self, request: &Request) -> Option<&Ledger> {
        self.ledger.as_deref().filter(|_| !request.only_reads)
    }

    async fn session(&self, kept: &KeptLock, request: &Request) -> Result<Arc<Session>, Failure> {
        let came_at = Instant::now();
        let mut kept = kept.lock().await;
        match (&kept.session, &kept.failure) {
            (Some(session), _) => return Ok(session.clone()),
            (_, Some((failed_at, failure))) if *failed_at > came_at => return Err(failure.clone()),
            _ => {}
        }
        let opened = Session::open(self, request).await.map(Arc::new);
        kept.session = opened.clone().ok();
        let failure = opened.clone().err().filter(|_| !self.caller.cancel.is_cancelled());
        kept.failure = failure.map(|failure| (Instant::now(), failure));
        opened
    }
}
