//! A key goes nowhere by accident, and doesn't outlast its cell.

use cellsh::demo::FRESHDESK_KEY;
use serde_json::json;

use crate::support::{NOTE, World, assert_has, cell, saying, set_mode, writing_cell};

#[test]
fn words_with_a_key_that_isnt_configured_go_to_no_model() {
    let keys = [
        "here it is: fri_aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xY-zA_bC3dE5f",
        "use sk-ant-api03-Zx9Qm2Lw8Rt5Yb1Nc7Vd3Kf6Hg0Js4Pa",
        "/freshdesk my API key is q7Zp2Lm9Xw4Rt6Yb1Nc8",
        "my key is fri_3f9a1c7be2d04856a9c1e7f30b2d4c6e8a0f1b3d5c7",
        "use fri_Qd0dDrtwnhqbq8bGg8u2mzWHisa69qlcfvPOHZElqnI",
    ];
    let harmless = [
        "send invoice q7Zp2Lm9Xw4Rt6Yb1Nc8 to ES9121000418450200051332",
        "see commit 2c04f699ac38fef1ce850856e95a39774cd1e441 and 123e4567-e89b-12d3-a456-426614174000",
        "open https://docs.example/d/1BxiMVs0XRA5nFMdKvBdBZjgmUUqptlbs74OgvE2upms/edit about the key customers",
    ];
    let output = World::new().pipe(&[], &[&keys[..], &harmless].concat().join("\n"));
    let refused: Vec<bool> = output.stderr.lines().map(|line| line.contains("looks like a key")).collect();
    assert!(refused.starts_with(&[true; 5]) && !refused[5..].contains(&true), "{output:#?}");
    assert_has(&output.stderr, &["cellsh add nc://", "nothing went to the model"]);
}

#[test]
fn a_keys_handle_never_becomes_text_and_a_key_is_never_written_as_text() {
    let world = World::new();
    let ways = [
        r#"(nlk:text "k=" key)"#,
        r#"(format "~a" (list key))"#,
        r#"(nlk:join (list "k" key) "=")"#,
        r#"(to-string key)"#,
        r#"(call-with-output-string (lambda (port) (display key port)))"#,
    ];
    let clauses = r#"(:section ("key_env" :env)) (:reach ("https://acme.freshdesk.com/api/v2/"))"#;
    let branches: String =
        ways.iter().enumerate().map(|(n, way)| format!(r#"[(equal? way "{n}") {way}]"#)).collect();
    let text =
        format!(r#"(let ([key (setting :key-env)] [way (nlk:json-ref args "text")]) (cond {branches}))"#);
    let post = format!(r#"(nlk:http :post "https://acme.freshdesk.com/api/v2/tickets" :body {text})"#);
    world.add_cell("sender", &writing_cell("sender", &post, clauses));
    world.add_cell("shower", &cell("shower", &text, clauses));
    let section = json!({"key_env": "FRESHDESK_API_KEY"});
    world.configure(|config| (config["sender"], config["shower"]) = (section.clone(), section));
    let forms: Vec<String> = (0..ways.len())
        .flat_map(|n| ["sender", "shower"].map(|cell| format!(r#"({cell}:run "{n}")"#)))
        .collect();
    world.answers(&[], &forms).iter().for_each(|answer| assert_has(answer, &["can't be made into text"]));

    assert_has(&world.call(NOTE, saying(FRESHDESK_KEY)), &["invalid_arguments", "one of your keys"]);
    assert!(world.services.requests().is_empty() && !world.has_on_disk(FRESHDESK_KEY));
}

#[test]
fn removing_a_cell_deletes_the_key_that_was_typed_for_it_and_says_so_first() {
    let world = World::bare();
    world.add_cell("own", &cell("own", "1", r#"(:section ("token" :secret))"#));
    for file in ["keys/freshdesk/api_key_file", "keys/own/token"] {
        set_mode(world.write(file, FRESHDESK_KEY), 0o600);
    }
    world.configure(|config| {
        config["freshdesk"] = json!({"domain": "acme", "api_key_file": "keys/freshdesk/api_key_file"});
        config["own"] = json!({"token": {"file": "keys/own/token"}});
    });
    for name in ["freshdesk", "own"] {
        assert_has(&world.run(&["remove", name]).stderr, &["delete the key that you typed"]);
        assert!(world.has_on_disk(FRESHDESK_KEY));
        assert_eq!(world.run(&["remove", name, "--yes"]).code, 0);
    }
    let config = world.read("config.jsonc");
    assert!(
        !world.has_on_disk(FRESHDESK_KEY) && !config.contains("keys/") && config.contains("acme"),
        "{config}"
    );
}

#[test]
fn a_key_in_an_answer_is_masked_among_few_keys_as_among_many() {
    for count in [1, 30] {
        let mut world = World::bare();
        let keys = Vec::from_iter((0..count).map(|n| (format!("key{n}"), format!("{n}-madeUpKey-{n}"))));
        let section: String = keys.iter().map(|(name, _)| format!(r#"("{name}" :env)"#)).collect();
        let answer = r#"(list (nlk:json-object "short" "0-madeUpKey-0") (nlk:text (make-string 500 #\x) "0-madeUpKey-0"))"#;
        world.add_cell("own", &cell("own", answer, &format!("(:section {section})")));
        for (name, key) in &keys {
            world.set_variable(&name.to_uppercase(), key);
            world.configure(|config| config["own"][name] = name.to_uppercase().into());
        }
        let masked = json!([{"short": "[masked]"}, "x".repeat(500) + "[masked]"]);
        assert_eq!(world.call("own_run", json!({}))["data"], masked);
    }
}
