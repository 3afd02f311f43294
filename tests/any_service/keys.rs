//! Keys in a query, in a form, and as Basic's password.

use cellsh::demo::{Answer, Fault};
use serde_json::json;

use crate::support::{World, assert_has, state};

const KEY: &str = "a/Key+With=Signs123";
const ESCAPED: &str = "a%2FKey%2BWith%3DSigns123";

/// The service echoes each request's address, and its first page has a link to a second.
fn with_key(options: &str) -> World {
    let mut world = World::bare();
    world.set_variable("SKY_KEY", KEY);
    world.add_cell(
        "sky",
        &format!(
            r#"(define-tool (all) "All." (GET-ALL "days" :city "A b"))
               (define-tool (add [encoding :text]) "Add." :effect :write (POST "days" :city "x" :ENCODING encoding))
               (define-cell sky (:section ("key_env" :env :default "SKY_KEY")) (:service "https://sky.example" {options}))"#
        ),
    );
    world.services.inject_with(|request| {
        let answer = Answer::json(200, &json!([request.target]));
        let next = format!("<https://sky.example{}&page=2>; rel=next", request.target);
        Some(Fault::Answer(if request.target.contains("page") {
            answer
        } else {
            answer.header("link", next)
        }))
    });
    world
}

#[test]
fn a_key_in_the_query_is_sent_once_on_each_page_and_never_shown() {
    let world = with_key(r#":key :key-env :query "appid""#);
    assert_has(&world.call("sky_all", json!({}))["data"]["rows"][1], &["appid=[masked]"]);
    let targets = Vec::from_iter(world.services.requests().into_iter().map(|request| request.target));
    assert_eq!(
        targets,
        [format!("/days?city=A%20b&appid={ESCAPED}"), format!("/days?city=A%20b&page=2&appid={ESCAPED}")]
    );
}

#[test]
fn a_key_goes_into_a_form_of_either_kind_and_never_beside_json() {
    let world = with_key(r#":key :key-env :form "token" :encoding :form"#);
    let outcomes =
        ["form", "multipart", "json"].map(|encoding| world.call("sky_add", json!({ "encoding": encoding })));
    assert_eq!(outcomes.each_ref().map(state), ["ok", "ok", "failed"]);
    let bodies = Vec::from_iter(
        world.services.requests().iter().map(|request| String::from_utf8_lossy(&request.body).into_owned()),
    );
    assert_eq!((bodies.len(), &bodies[0]), (2, &format!("token={ESCAPED}&city=x")));
    assert_has(&bodies[1], &[&format!("name=\"token\"\r\n\r\n{KEY}\r\n--"), "name=\"city\""]);
    assert!(!world.has_on_disk(KEY));
}

#[test]
fn a_key_can_be_basics_password() {
    let world = with_key(r#":basic :key-env :user "ada""#);
    world.call("sky_add", json!({}));
    assert_eq!(
        world.services.requests()[0].header("authorization"),
        Some("Basic YWRhOmEvS2V5K1dpdGg9U2lnbnMxMjM=")
    );
}
