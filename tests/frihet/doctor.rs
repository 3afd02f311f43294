//! `/frihet doctor` tells apart the ways in which a connection fails.

use cellsh::demo::{Answer, Fault, Rule};
use serde_json::{Value, json};

use super::WRONG_KEY;
use crate::support::frihet::{call, sent};
use crate::support::{World, assert_has};

/// The three booleans, the problem, and the whole verdict.
fn examined(world: &World) -> ([bool; 3], String, Value) {
    let verdict = world.eval("(frihet:doctor)");
    let flags = ["endpoint_reachable", "authenticated", "tools_available"];
    assert!(flags.iter().all(|flag| verdict["evidence"][flag].is_string()), "{verdict}");
    let problem = verdict["problem"].as_str().unwrap_or("none").to_owned();
    (flags.map(|flag| verdict[flag].as_bool().unwrap()), problem, verdict)
}

#[test]
fn doctor_finds_a_healthy_401_and_then_makes_one_small_read() {
    let world = World::new();
    let (flags, problem, verdict) = examined(&world);
    assert_eq!((flags, problem.as_str()), ([true; 3], "none"));
    assert_has(&verdict["evidence"]["endpoint_reachable"], &["401", "healthy"]);
    assert!(!verdict.to_string().contains("Northwind"));
    let requests = world.services.requests();
    assert_eq!(
        (requests[0].rpc_method().unwrap().as_str(), requests[0].header("authorization")),
        ("initialize", None)
    );
    let calls = world.services.frihet().calls();
    assert_eq!((calls.len(), &calls[0].arguments), (1, &json!({ "limit": 1 })));
}

#[test]
fn doctor_tells_a_wrong_key_that_the_door_lets_in_from_one_that_it_doesnt() {
    let mut world = World::new();
    world.set_variable("FRIHET_API_KEY", WRONG_KEY);
    let (flags, problem, verdict) = examined(&world);
    assert_eq!((flags, problem.as_str()), ([true, false, true], "wrong_key"));
    assert_has(&verdict["message"], &["the door let the key in", "the variable FRIHET_API_KEY"]);
    assert_has(
        &world.call("frihet_mcp", call("list_clients", json!({})))["error"],
        &["Authentication failed", "Check the key"],
    );

    world.set_variable("FRIHET_API_KEY", "withoutThePrefix");
    let (flags, problem, verdict) = examined(&world);
    assert_eq!((flags, problem.as_str()), ([true, false, false], "wrong_key"));
    assert_has(&verdict["fix"], &["starts with fri_"]);
}

#[test]
fn doctor_tells_apart_an_empty_list_another_site_and_no_route() {
    let world = World::new();
    world.services.frihet().advertise(Vec::new());
    let (flags, problem, verdict) = examined(&world);
    assert_eq!((flags, problem.as_str()), ([true, false, false], "no_tools"));
    assert_has(&verdict["fix"], &["mcp_url"]);

    world.services.clear_requests();
    world.services.inject(Rule::answer(Answer::html(200, "<h1>Sign in</h1>")));
    let (flags, problem, _) = examined(&world);
    assert_eq!((flags, problem.as_str(), sent(&world, "initialize")), ([false; 3], "not_mcp", 1));

    world.services.inject(Rule::new(Fault::DropBeforeStoring).always());
    let (flags, problem, _) = examined(&world);
    assert_eq!((flags, problem.as_str()), ([false; 3], "no_route"));
    assert_has(
        &world.pipe(&[], "/frihet doctor").stdout,
        &["endpoint reachable  no", "To fix: Check that this machine"],
    );
}
