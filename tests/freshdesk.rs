//! The freshdesk cell's tools against the demo helpdesk.

mod attachments;
mod reads;
mod refusals;
mod wider;
mod writes;

use crate::support::{World, assert_has};

fn targets(world: &World) -> Vec<String> {
    world.services.requests().into_iter().map(|request| request.target).collect()
}

#[test]
fn the_tools_are_listed_and_the_primer_names_each() {
    let world = World::new();
    let (tools, primer) = (world.run(&["tools", "--json"]).json(), world.eval("(help :freshdesk)"));
    let names = tools.as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap());
    let names: Vec<&str> = names.filter(|name| name.starts_with("freshdesk_")).collect();
    assert_eq!(names.len(), 18);
    assert_has(&primer, &names);
    assert!(world.services.requests().is_empty());
}
