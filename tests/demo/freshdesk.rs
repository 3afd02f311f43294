//! The demo Freshdesk keeps the real one's limits and refusals.

use std::time::Duration;

use cellsh::demo::freshdesk::{
    ATTACHMENTS_TICKET, BOUNCING_ADDRESS, BOUNCING_TICKET, CLOSURE_FIELD, DESCRIPTION_WORD,
    DESCRIPTION_WORD_TICKET, FAX_TICKET, LONG_THREAD_TICKET, ME, NEEDS_FIELD_TICKET, NewConversation,
    ORIGIN_ATTACHMENT, PLAIN_TICKET, REDIRECTED_ATTACHMENT, SIMILAR_COMPANIES, WEB_CHAT_TICKET,
};
use cellsh::demo::{FRESHDESK_KEY, Options};
use reqwest::Method;
use serde_json::{Value, json};

use super::{Demo, answer};
use crate::support::{column, rows};

const EVER: &str = "updated_since=2000-01-01";

/// The fields that a 400 names.
fn refused((status, body): (u16, Value)) -> Vec<String> {
    assert_eq!(status, 400, "{body}");
    rows(&body["errors"]).iter().map(|error| error["field"].as_str().unwrap().to_owned()).collect()
}

async fn search(demo: &Demo, query: &str) -> (u16, Value) {
    let encoded: String = url::form_urlencoded::byte_serialize(query.as_bytes()).collect();
    demo.get(&format!("search/tickets?query={encoded}")).await
}

#[tokio::test]
async fn a_wrong_key_a_wrong_account_and_a_non_admin_are_told_apart() {
    let demo = Demo::start().await;
    let me = |account, key| {
        let url = format!("https://{account}.freshdesk.com/api/v2/agents/me");
        answer(demo.request(Method::GET, &url).basic_auth(key, Some("X")))
    };
    assert_eq!(me("acme", FRESHDESK_KEY).await.1["id"], ME);
    assert_eq!(me("acme", "wrong").await.0, 401);
    assert_eq!(me("other", FRESHDESK_KEY).await.0, 404);
    assert_eq!(demo.get("agents").await.0, 403);
    assert_eq!(demo.get("groups").await.0, 403);
}

#[tokio::test]
async fn a_listing_is_thirty_days_of_bare_rows_unless_asked() {
    let demo = Demo::start().await;
    let first = demo.api(Method::GET, "tickets").send().await.unwrap();
    assert_eq!(first.headers()["link"], "<https://acme.freshdesk.com/api/v2/tickets?page=2>; rel=\"next\"");
    assert!(first.headers().contains_key("date"));
    let recent = demo.get("tickets?per_page=100").await.1;
    assert!((31..60).contains(&rows(&recent).len()));
    assert!(recent[0].get("description").is_none() && recent[0].get("attachments").is_none());

    let older =
        demo.get(&format!("tickets?{EVER}&per_page=100&page=2&include=description,requester")).await.1;
    assert_eq!(older[49]["id"], FAX_TICKET);
    assert!(older[49]["description_text"].is_string() && older[49]["requester"]["name"].is_string());

    for bad in
        ["status=2", "include=conversations", "per_page=101", "page=301", "company_id=1", "order_by=priority"]
    {
        assert_eq!(refused(demo.get(&format!("tickets?{bad}")).await), [bad.split('=').next().unwrap()]);
    }
}

#[tokio::test]
async fn the_same_listing_again_shows_each_change_to_a_ticket() {
    let demo = Demo::start().await;
    let desk = demo.services.freshdesk();
    let first = async |order: &str| demo.get(&format!("tickets?{EVER}&{order}")).await.1[0]["id"].take();
    assert_eq!(first("order_type=asc").await, 1);
    assert_eq!(first("order_type=desc").await, 300);
    let added = desk.add_ticket("New", "Just in.");
    assert_eq!(first("order_type=desc").await, added);
    desk.change_ticket(added, &json!({"archived": true}));
    assert_eq!(first("order_type=desc").await, 300);

    assert_ne!(first("order_by=updated_at").await, 1);
    desk.add_conversation(1, NewConversation::note("Just now."));
    assert_eq!(first("order_by=updated_at").await, 1);
    demo.put("tickets/2", json!({"priority": 4})).await;
    assert_eq!(first("order_by=updated_at").await, 2);
}

#[tokio::test]
async fn planted_words_are_in_one_ticket_each() {
    let demo = Demo::start().await;
    for (word, id) in [("fax", FAX_TICKET), (DESCRIPTION_WORD, DESCRIPTION_WORD_TICKET)] {
        let mut tickets = demo.services.freshdesk().tickets();
        tickets.retain(|ticket| ticket.to_string().to_lowercase().contains(word));
        assert_eq!(tickets.iter().map(|ticket| &ticket["id"]).collect::<Vec<_>>(), [id]);
    }
    let found = demo.get("companies/autocomplete?name=northw").await.1;
    assert_eq!(column(&found["companies"], "name"), SIMILAR_COMPANIES);
}

#[tokio::test]
async fn a_large_account_outruns_both_listing_and_search() {
    let demo = Demo::start_with(Options { tickets: 30_000, ..Options::default() }).await;
    let last = demo.api(Method::GET, &format!("tickets?{EVER}&page=300")).send().await.unwrap();
    assert!(last.status().is_success() && last.headers().contains_key("link"));
    assert_eq!(refused(demo.get(&format!("tickets?{EVER}&page=301")).await), ["page"]);
    let found = search(&demo, "\"priority:1\"").await.1;
    assert!(found["total"].as_u64().unwrap() > 300 && rows(&found["results"]).len() == 30);
    assert_eq!(refused(demo.get("search/tickets?query=%22priority:1%22&page=11").await), ["page"]);
}

#[tokio::test]
async fn archived_tickets_and_long_threads_need_their_own_routes() {
    let demo = Demo::start().await;
    assert_eq!(demo.get("tickets/7").await.0, 404);
    assert_eq!(demo.get("tickets/archived/7").await.1["archived"], true);
    assert!(!rows(&demo.get("tickets/archived/7/conversations").await.1).is_empty());

    let embedded = demo.get(&format!("tickets/{LONG_THREAD_TICKET}?include=conversations")).await.1;
    let thread = demo.services.freshdesk().conversations(LONG_THREAD_TICKET);
    assert_eq!(rows(&embedded["conversations"]), &thread[..10]);
    let second = demo.get(&format!("tickets/{LONG_THREAD_TICKET}/conversations?per_page=100&page=2")).await.1;
    assert_eq!((thread.len(), rows(&second)), (130, &thread[100..]));
}

#[tokio::test]
async fn search_follows_its_grammar_and_lags_behind_writes() {
    let demo = Demo::start().await;
    let desk = demo.services.freshdesk();
    let wanted = |ticket: &&Value| {
        ticket["status"] == 3 || ticket["status"] == 2 && ticket["priority"].as_u64() >= Some(3)
    };
    let found = search(&demo, "\"status:3 OR (status:2 AND priority:>3)\"").await.1;
    assert_eq!(found["total"], desk.tickets().iter().filter(wanted).count());

    let day = &desk.ticket(PLAIN_TICKET)["created_at"].as_str().unwrap()[..10].to_owned();
    let found = search(&demo, &format!("\"created_at:>'{day}' AND created_at:<'{day}'\"")).await.1;
    assert!(rows(&found["results"]).iter().any(|ticket| ticket["id"] == PLAIN_TICKET));

    let too_long = format!("\"tag:'{}'\"", "x".repeat(505));
    for bad in [
        "status:2",
        "\"printer\"",
        "\"tag:jam\"",
        "\"tag:'o\\'k'\"",
        "\"(status:2\"",
        "\"status:2 and priority:1\"",
        &too_long,
    ] {
        assert_eq!(refused(search(&demo, bad).await), ["query"], "{bad}");
    }
    for bad in ["company_id:1", "status:9", "cf_category:'Hardware'", "created_at:>'yesterday'"] {
        assert_eq!(refused(search(&demo, &format!("\"{bad}\"")).await), [bad.split(':').next().unwrap()]);
    }

    let changes = json!({"tags": ["fresh"], "custom_fields": {"cf_serial_number": "X1"}});
    assert_eq!(demo.put(&format!("tickets/{PLAIN_TICKET}"), changes).await.0, 200);
    assert_eq!(search(&demo, "\"tag:'fresh'\"").await.1["total"], 0);
    desk.catch_up_search();
    assert_eq!(search(&demo, "\"tag:'fresh'\"").await.1["total"], 1);
    assert_eq!(search(&demo, "\"cf_serial_number:'X1'\"").await.1["total"], 0);
    assert_eq!(search(&demo, "\"custom_string:'X1'\"").await.1["total"], 1);
}

#[tokio::test]
async fn notes_and_replies_are_kept_as_freshdesk_keeps_them() {
    let demo = Demo::start().await;
    let body = json!({"body": "a &amp; &lt;b&gt;<!-- gone --><br><br>é"});
    let (status, note) = demo.post(&format!("tickets/{PLAIN_TICKET}/notes"), body.clone()).await;
    assert_eq!((status, &note["private"], &note["user_id"]), (201, &json!(true), &json!(ME)));
    assert_eq!(note["body"], "<div>a &amp; &lt;b&gt;<br><br>é</div>");
    assert_eq!(note["body_text"], "a & <b>  é");
    assert_eq!(demo.services.freshdesk().conversations(PLAIN_TICKET), [note]);

    let (status, reply) = demo.post(&format!("tickets/{BOUNCING_TICKET}/reply"), body.clone()).await;
    assert_eq!((status, reply.get("private")), (201, None));
    let thread = demo.get(&format!("tickets/{BOUNCING_TICKET}/conversations")).await.1;
    assert_eq!(thread[0]["delivery_details"]["failed_emails"], json!([BOUNCING_ADDRESS]));

    let chat = format!("tickets/{WEB_CHAT_TICKET}/reply");
    assert_eq!(refused(demo.post(&chat, body).await), ["body", "structured_body"]);
    let structured = json!({
        "structured_body": {"body_contents": [{"type": "text", "data": {"content": "a <b>"}}]},
    });
    assert_eq!(demo.post(&chat, structured).await.1["body_text"], "a <b>");
}

#[tokio::test]
async fn tickets_and_time_entries_are_checked_field_by_field() {
    let demo = Demo::start().await;
    let bad = json!({"subject": "Hi", "status": 9, "colour": "red", "email": "a@post.example"});
    assert_eq!(refused(demo.post("tickets", bad).await), ["status", "colour", "description", "priority"]);
    let good = json!({
        "subject": "Hi",
        "description": "There",
        "status": 2,
        "priority": 1,
        "email": "New@Post.example",
    });
    let (status, ticket) = demo.post("tickets", good).await;
    assert_eq!((status, &ticket["id"]), (201, &json!(301)));
    assert_eq!(
        demo.get(&format!("contacts/{}", ticket["requester_id"])).await.1["email"],
        "new@post.example"
    );

    let path = format!("tickets/{NEEDS_FIELD_TICKET}");
    assert_eq!(refused(demo.put(&path, json!({"status": 5})).await), ["custom_fields.cf_resolution"]);
    assert_eq!(
        demo.put(&path, json!({"status": 5, "custom_fields": {CLOSURE_FIELD: "Fixed"}})).await.1["status"],
        5
    );

    let path = format!("{path}/time_entries");
    assert_eq!(refused(demo.post(&path, json!({"time_spent": "1:75"})).await), ["time_spent"]);
    let entry = demo.post(&path, json!({"time_spent": "1:30"})).await.1;
    assert_eq!((&entry["time_spent"], &entry["timer_running"]), (&json!("01:30"), &json!(true)));
    assert_eq!(demo.get(&path).await.1, json!([entry]));
}

#[tokio::test]
async fn only_a_later_read_shows_an_automation_or_an_update_that_did_not_take() {
    let demo = Demo::start().await;
    let (desk, path) = (demo.services.freshdesk(), format!("tickets/{PLAIN_TICKET}"));
    desk.automate_tickets(json!({"priority": 4}));
    assert_eq!(demo.put(&path, json!({"priority": 1})).await.1["priority"], 1);
    assert_eq!(demo.get(&path).await.1["priority"], 4);
    desk.ignore_updates(true);
    assert_eq!(demo.put(&path, json!({"status": 3})).await.1["status"], 3);
    assert_eq!(demo.get(&path).await.1["status"], 2);
}

#[tokio::test]
async fn signed_links_take_no_key_may_redirect_and_expire() {
    let demo = Demo::start().await;
    let desk = demo.services.freshdesk();
    desk.add_attachment_at(ATTACHMENTS_TICKET, "a.txt", "given", "https://files.example/a.txt?x=1");
    let mut files = rows(&desk.ticket(ATTACHMENTS_TICKET)["attachments"]).to_vec();
    files.extend_from_slice(rows(&desk.conversations(ATTACHMENTS_TICKET)[1]["attachments"]));
    assert_eq!(files.len(), 6);
    for file in files {
        let id = file["id"].as_u64().unwrap();
        let mut url = file["attachment_url"].as_str().unwrap().to_owned();
        let with_key =
            demo.request(Method::GET, &url).basic_auth(FRESHDESK_KEY, Some("X")).send().await.unwrap();
        assert_eq!(with_key.status(), if id == ORIGIN_ATTACHMENT { 302 } else { 400 });
        let first = if id == ORIGIN_ATTACHMENT {
            with_key
        } else {
            demo.request(Method::GET, &url).send().await.unwrap()
        };
        if [ORIGIN_ATTACHMENT, REDIRECTED_ATTACHMENT].contains(&id) {
            url = first.headers()["location"].to_str().unwrap().to_owned();
        }
        let bytes = demo.request(Method::GET, &url).send().await.unwrap().bytes().await.unwrap();
        assert_eq!(Some(bytes), desk.attachment_bytes(id), "{id}");
    }
    let link = desk.ticket(ATTACHMENTS_TICKET)["attachments"][0]["attachment_url"].take();
    desk.expire_links();
    assert_eq!(answer(demo.request(Method::GET, link.as_str().unwrap())).await.0, 403);
}

#[tokio::test]
async fn a_spent_allowance_is_a_429_that_stores_nothing() {
    let demo = Demo::start().await;
    demo.services.freshdesk().set_allowance(2, Duration::from_secs(3600));
    for remaining in ["1.0", "0.0"] {
        let response = demo.api(Method::GET, "ticket_fields").send().await.unwrap();
        assert_eq!(response.headers()["x-ratelimit-remaining"], remaining);
    }
    let note = demo.api(Method::POST, &format!("tickets/{PLAIN_TICKET}/notes")).json(&json!({"body": "Hi"}));
    let response = note.send().await.unwrap();
    assert_eq!(response.status(), 429);
    assert!(response.headers().contains_key("retry-after"));
    assert!(demo.services.freshdesk().conversations(PLAIN_TICKET).is_empty());
}
