//! Cells that are written from OpenAPI files.

use cellsh::demo::{Answer, Fault};
use serde_json::{Value, json};

use crate::support::{Output, World, assert_has, column, state};

const SHOP: &str = include_str!("shop.yaml");

fn new(world: &World, name: &str, file: impl AsRef<[u8]>, more: &[&str]) -> Output {
    let file = world.write("api", file);
    world.run(&[&["new", name, "--openapi", file.to_str().unwrap()], more].concat())
}

#[test]
fn each_tool_sends_what_the_file_says_and_its_text_stays_text() {
    let mut world = World::bare();
    world.set_variable("SHOP_KEY", "theShopsKey");
    let made = new(&world, "shop", SHOP, &[]);
    assert_has(
        &made.stdout,
        &["5 tools", "SHOP_KEY", "outside this file", "in a circle", "image/png", "cookie parameter crumb"],
    );
    assert_has(&world.run(&["test", "shop"]).stdout, &["3 passed, 0 failed"]);
    assert!(world.services.requests().is_empty());

    let tools = world.run(&["tools", "--json"]).json();
    assert_eq!(
        column(&tools, "name"),
        ["shop_list_items", "shop_items_replace", "shop_post_batch", "shop_post_forms", "shop_put_forms"]
    );
    assert_eq!(tools[0]["description"], "Say \"hi\" \\\") (error \"summary ;; \u{202e}.");
    assert_eq!(tools[0]["inputSchema"]["properties"]["the_if"]["enum"], json!(["no", "a\") (b"]));
    assert_eq!(state(&world.call("shop_post_batch", json!({"body": [1]}))), "needs_approval");

    world.services.inject_with(|request| {
        Some(Fault::Answer(if request.method == "PUT" {
            Answer::status(200)
        } else {
            Answer::json(200, &json!([]))
        }))
    });
    for (tool, arguments, target, body) in [
        ("shop_list_items", json!({}), "/v1/items/?", Value::Null),
        (
            "shop_list_items",
            json!({"page_size": 5, "in_stock": false, "tags": ["a", "b"], "the_if": "no", "x_trace": "t"}),
            "/v1/items/?inStock=false&tags=a%2Cb&if=no&page-size=5&",
            Value::Null,
        ),
        (
            "shop_items_replace",
            json!({"id": 7, "name": "n", "id_2": "x", "on_sale": false, "dry_run": true}),
            "/v1/items/7.json?dry_run=true&",
            json!({"name": "n", "id": "x", "on-sale": false}),
        ),
        (
            "shop_items_replace",
            json!({"id": 8, "name": "n", "id_2": null, "on_sale": null}),
            "/v1/items/8.json?",
            json!({"name": "n", "id": null}),
        ),
        ("shop_put_forms", json!({"body": {"kind": 1, "a": 2}}), "/v1/forms?", json!({"kind": 1, "a": 2})),
        ("shop_post_batch", json!({"body": [2, 3]}), "/v1/batch?", json!([2, 3])),
    ] {
        let answer = world.call_allowed(tool, arguments.clone());
        assert_eq!(state(&answer), "ok", "{answer}");
        let sent = world.services.requests().pop().unwrap();
        assert_eq!(
            (&*sent.host, &sent.target, sent.json()),
            ("eu.shop.example", &format!("{target}appid=theShopsKey"), body)
        );
        assert_eq!(sent.header("x-trace"), arguments["x_trace"].as_str());
    }
    world.call_allowed("shop_post_forms", json!({"size": [1, 2]}));
    assert_eq!(world.services.requests().pop().unwrap().body, "size=1&size=2");
    assert!(world.journal("target").contains(&json!("id 7")));
}

#[test]
fn a_file_as_people_save_it_makes_the_same_cell_and_a_wrong_one_makes_none() {
    let world = World::bare();
    let cell = |name: &str, file: String| {
        assert_eq!(new(&world, name, file, &["--only", "ITEM*"]).code, 0);
        world.read(&format!("cells/{name}/cell.scm")).replace(name, "").replace(&name.to_uppercase(), "")
    };
    let plain = cell("qqq", SHOP.into());
    assert_eq!(
        (plain.matches("define-tool").count(), &plain),
        (2, &cell("zzz", format!("\u{feff}{}", SHOP.replace('\n', "\r\n"))))
    );
    for (file, only, words) in [
        (r#"{"swagger": "2.0"}"#, "*", "Swagger 2"),
        ("a: [", "*", "can't be read"),
        ("", "*", "can't be read"),
        (SHOP, "pets", "items (2)"),
    ] {
        assert_has(&new(&world, "bad", file, &["--only", only]).stderr, &[words]);
    }
    assert_has(&new(&world, "bad", SHOP, &["--only", "items", "--only", "typo"]).stderr, &["typo fits no"]);
    assert!(!world.path("cells/bad").exists());
}
