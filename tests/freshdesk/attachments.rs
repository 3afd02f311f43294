//! Where attachments may come from, and how they are saved.

use std::path::Path;

use cellsh::demo::freshdesk::{
    ATTACHMENTS_TICKET, NON_LATIN_ATTACHMENT, ORIGIN_ATTACHMENT, PLAIN_TICKET, REDIRECTED_ATTACHMENT,
    THREAD_ATTACHMENT, TICKET_ATTACHMENT,
};
use cellsh::demo::{Answer, Fault, Rule};
use serde_json::{Value, json};

use crate::support::{World, assert_has, mode_of, names_in, read, reference_data};

fn download(world: &World, ticket: u64, ids: &[u64]) -> Vec<Value> {
    let forms: Vec<String> =
        ids.iter().map(|id| format!("(freshdesk:download-attachment {ticket} {id})")).collect();
    world.answers(&[], &forms)
}

/// The demo server plays each of these hosts, so a URL that got past the guard would be downloaded.
fn download_from(world: &World, urls: &[&str]) -> Vec<Value> {
    let ids: Vec<u64> = urls
        .iter()
        .map(|url| world.services.freshdesk().add_attachment_at(PLAIN_TICKET, "a.txt", "content", url))
        .collect();
    download(world, PLAIN_TICKET, &ids)
}

fn assert_all_saved(world: &World, urls: &[&str]) {
    for (answer, url) in download_from(world, urls).iter().zip(urls) {
        assert_eq!(answer["data"]["bytes"], 7, "{url}: {answer}");
    }
    assert_key_stayed_home(world);
}

fn assert_key_stayed_home(world: &World) {
    let elsewhere: Vec<_> = world
        .services
        .requests()
        .into_iter()
        .filter(|request| request.host != "acme.freshdesk.com")
        .collect();
    assert!(
        !elsewhere.is_empty() && elsewhere.iter().all(|request| request.header("authorization").is_none())
    );
}

#[test]
fn files_of_the_ticket_and_its_thread_are_saved_privately_from_hosts_that_refuse_any_key() {
    let world = World::new();
    let ids = [
        TICKET_ATTACHMENT,
        THREAD_ATTACHMENT,
        NON_LATIN_ATTACHMENT,
        REDIRECTED_ATTACHMENT,
        ORIGIN_ATTACHMENT,
    ];
    for (answer, id) in download(&world, ATTACHMENTS_TICKET, &ids).iter().zip(ids) {
        let path = Path::new(answer["data"]["path"].as_str().unwrap());
        assert_eq!(std::fs::read(path).unwrap(), world.services.freshdesk().attachment_bytes(id).unwrap());
        assert_eq!(path.parent().unwrap(), world.path("cache/freshdesk"));
        assert!(path.file_name().unwrap().to_str().unwrap().starts_with(&format!("{id}-")));
        assert_eq!(mode_of(path), 0o600);
    }
    assert_key_stayed_home(&world);
}

#[test]
#[ignore = "needs the table of real URL shapes"]
fn reference_data_every_real_attachment_url_passes_the_guard() {
    let table = read(reference_data().join("freshdesk/attachment-url-shapes.tsv"));
    let urls: Vec<&str> = table.lines().skip(1).filter_map(|row| row.split('\t').next()).collect();
    assert!(urls.len() >= 11);
    assert_all_saved(&World::new(), &urls);
}

#[test]
fn buckets_by_host_name_shards_and_configured_hosts_pass() {
    let world = World::new();
    world.configure(|config| config["freshdesk"]["attachment_hosts"] = json!([" Files.Mec.example "]));
    assert_all_saved(
        &world,
        &[
            "https://cdn.freshdesk.com.s3.amazonaws.com/data/a",
            "https://euc-cdn.freshdesk.com.s3.eu-central-1.amazonaws.com/data/a",
            "https://us1-attachment.freshdesk.com/a",
            "https://files.mec.example/a..b/c.d",
        ],
    );
}

#[test]
fn other_hosts_other_buckets_and_dot_segments_are_refused_unsent() {
    let world = World::new();
    let urls = [
        "https://evil.example/a",
        "https://cdn.freshdesk.com.evil.example/a",
        "https://evilcdn.freshdesk.com/a",
        "https://cdn.freshdesk.com@evil.example/a",
        "https://user@cdn.freshdesk.com/a",
        "https://cdn.freshdesk.com:8443/a",
        "http://cdn.freshdesk.com/a",
        "https://other.freshdesk.com/helpdesk/attachments/1",
        "https://other.attachments6.freshdesk.com/a",
        "https://acme.freshdesk.com/api/v2/agents/me",
        "https://acme.freshdesk.com/helpdesk/attachments/../../api/v2/agents/me",
        "https://s3.amazonaws.com/evil/a",
        "https://s3.amazonaws.com/cdn.freshdesk.com.evil/a",
        "https://evil.s3.amazonaws.com/cdn.freshdesk.com/a",
        "https://cdn.freshdesk.com.s3.s3-external-1.amazonaws.com/a",
        "https://s3.amazonaws.com/cdn.freshdesk.com/../evil/a",
        "https://s3.amazonaws.com/cdn.freshdesk.com/x/../a",
        "https://s3.amazonaws.com/cdn.freshdesk.com/%2e%2E/evil/a",
        "https://s3.amazonaws.com/cdn.freshdesk.com/%252e%252e/evil/a",
        "https://s3.amazonaws.com/cdn.freshdesk.com/..%2fevil/a",
        "https://s3.amazonaws.com/cdn.freshdesk.com/.\t./evil/a",
        "https://s3.amazonaws.com/cdn.freshdesk.com/..\\evil/a",
        "https://s3.amazonaws.com/cdn.freshdesk.com/a%5cb",
        "file:///attachment",
    ];
    for (answer, url) in download_from(&world, &urls).iter().zip(urls) {
        assert_eq!(answer["state"], "failed", "{url}: {answer}");
    }
    assert!(world.services.requests().iter().all(|request| request.path() == "/api/v2/tickets/286"));
    assert_eq!(
        std::collections::BTreeSet::from_iter(world.proxy.hosts()),
        ["acme.freshdesk.com".into()].into()
    );
}

#[test]
fn each_redirect_is_checked() {
    let world = World::new();
    let hops = [
        "https://evil.example/a",
        "https://acme.freshdesk.com/api/v2/agents/me",
        "/cdn.freshdesk.com/%2e%2e/evil/a",
    ];
    hops.iter().for_each(|hop| world.services.inject(Rule::answer(Answer::redirect(hop)).host("s3.")));
    let answers = download(&world, ATTACHMENTS_TICKET, &[TICKET_ATTACHMENT; 3]);
    assert_has(&answers[0]["error"], &["evil.example", "attachment_hosts"]);
    assert_has(&answers[1]["error"], &["may download from"]);
    assert_has(&answers[2]["error"], &["dot segment"]);
    assert_eq!(world.services.requests().len(), 6);
}

#[test]
fn a_file_never_overwrites_another_and_the_same_bytes_give_the_same_path() {
    let world = World::new();
    world.configure(|config| config["freshdesk"]["download_dir"] = json!("~/files"));
    let id = world.services.freshdesk().add_attachment_at(
        PLAIN_TICKET,
        "../..\\évil\n.txt",
        "new",
        "https://cdn.freshdesk.com/a",
    );
    let folder = world.user_folder().join("files");
    let taken = folder.join(format!("{id}-_.._évil_.txt"));
    std::fs::create_dir(&folder).and_then(|()| std::fs::write(&taken, "old")).unwrap();
    let answers = download(&world, PLAIN_TICKET, &[id, id]);
    assert_eq!(
        answers[0]["data"],
        json!({"path": folder.join(format!("{id}-_.._évil_-2.txt")), "bytes": 3, "text": "new"})
    );
    assert_eq!(answers[0], answers[1]);
    assert_eq!((read(taken).as_str(), names_in(&folder).len()), ("old", 2));
}

#[test]
fn a_file_that_is_cut_short_or_too_large_leaves_nothing() {
    let world = World::new();
    let too_large = vec![0; 25 * 1024 * 1024 + 1];
    world.services.inject(Rule::new(Fault::CutBody).host("s3.").times(3));
    world.services.inject(Rule::answer(Answer::status(200).body(too_large.clone())).host("s3."));
    world.services.inject(Rule::answer(Answer::status(200).body(too_large).chunked()).host("s3."));
    let answers =
        download(&world, ATTACHMENTS_TICKET, &[TICKET_ATTACHMENT, TICKET_ATTACHMENT, TICKET_ATTACHMENT, 5]);
    for (answer, cause) in answers.iter().zip(["cut short", "25 MiB", "25 MiB", "has no attachment 5"]) {
        assert_has(&answer["error"], &[cause]);
    }
    assert!(names_in(world.path("cache/freshdesk")).is_empty());
}
