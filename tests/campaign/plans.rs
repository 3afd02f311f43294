//! The campaign for plans and undo: faults, kills, two processes at once, and a colleague who edits meanwhile.
//!
//! `CELLSH_CAMPAIGN_STEPS` makes a longer run.

use std::collections::HashMap;
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use cellsh::demo::{Answer, Fault, Request};
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use super::{Tally, in_lanes, up_to};
use crate::support::{NOTE, REPLY, World, column, kill, wait_until};

const TICKETS_IN_A_PLAN: usize = 6;
/// Only the colleague sets this priority, so a write that finds it overwrites their edit.
const COLLEAGUES: u64 = 4;

/// What the service has seen of the plan that is being applied.
struct Scene {
    random: StdRng,
    tickets: Vec<u64>,
    /// For each write, whether each sending of it was stored.
    sent: HashMap<String, Vec<bool>>,
    tally: Tally,
}

struct Lane {
    world: World,
    scene: Arc<Mutex<Scene>>,
    random: StdRng,
}

#[test]
fn no_step_is_sent_twice_unapproved_or_misreported_and_no_undo_overwrites_an_edit() {
    let tally = in_lanes("CELLSH_CAMPAIGN_STEPS", 200, |seed, steps| Lane::new(seed).run(steps as usize));
    for met in ["step: done", "step: changed", "step: skipped", "undo step: done", "kill -9", "two at once"] {
        assert!(tally.contains_key(met), "the campaign never met {met}");
    }
}

impl Scene {
    fn count(&mut self, name: &str) {
        *self.tally.entry(name.to_owned()).or_default() += 1;
    }

    fn fault(&mut self) -> (Option<Fault>, bool) {
        let faults = [
            (Fault::DropBeforeStoring, false),
            (Fault::DropAfterStoring, true),
            (Fault::CutBody, true),
            (Fault::status(400), false),
            (Fault::status(502), false),
            (Fault::StoreThenAnswer(Answer::status(504)), true),
        ];
        faults
            .get(self.random.random_range(0..60))
            .map_or((None, true), |(fault, stores)| (Some(fault.clone()), *stores))
    }
}

/// Tells the writes of one plan apart.
fn key_of(request: &Request) -> String {
    let body = request.json();
    let words = body["body"].as_str().and_then(|html| html.split('|').nth(1));
    words.map_or_else(|| format!("{} {}", request.path(), body["priority"]), str::to_owned)
}

impl Lane {
    fn new(seed: u64) -> Self {
        let world = World::new();
        world.services.freshdesk().set_allowance(1 << 30, Duration::from_secs(60));
        let (tickets, sent, tally) = Default::default();
        let scene =
            Arc::new(Mutex::new(Scene { random: StdRng::seed_from_u64(!seed), tickets, sent, tally }));
        let (shared, desk) = (scene.clone(), world.services.freshdesk());
        world.services.inject_with(move |request| {
            let scene = &mut *shared.lock().unwrap();
            let is_about =
                |ticket: &u64| request.path().split('/').any(|segment| segment == ticket.to_string());
            if request.method == "GET" {
                return None;
            }
            if request.method == "PUT"
                && scene.tickets.iter().any(|id| is_about(id) && desk.ticket(*id)["priority"] == COLLEAGUES)
            {
                scene.count("WRONG: a colleague's edit was overwritten");
            }
            // Freshdesk has no conditional update, so an edit in the very moment of a write to that ticket can't be seen.
            let other = scene.tickets.choose(&mut scene.random).copied().filter(|ticket| !is_about(ticket));
            if let Some(ticket) = other.filter(|_| scene.random.random_bool(0.08)) {
                desk.change_ticket(ticket, &json!({ "priority": COLLEAGUES }));
                scene.count("a colleague's edit");
            }
            let (fault, is_stored) = scene.fault();
            fault.iter().for_each(|_| scene.count("a fault"));
            scene.sent.entry(key_of(request)).or_default().push(is_stored);
            fault
        });
        Self { world, scene, random: StdRng::seed_from_u64(seed) }
    }

    fn count(&self, name: &str) {
        self.scene.lock().unwrap().count(name);
    }

    fn run(mut self, steps: usize) -> Tally {
        let mut made = 0;
        while made < steps {
            made += self.round(made);
            self.world.services.clear_requests();
        }
        std::mem::take(&mut self.scene.lock().unwrap().tally)
    }

    /// One plan and its undo. Returns how many steps the plan had.
    fn round(&mut self, serial: usize) -> usize {
        let tickets = Vec::from_iter(
            (0..TICKETS_IN_A_PLAN).map(|_| self.world.services.freshdesk().add_ticket("Case", "Help")),
        );
        let mut steps = Vec::new();
        for (index, ticket) in tickets.iter().enumerate() {
            let message = |tool: &str| {
                let words = format!("{tool} {serial} {index}");
                (
                    json!({ "tool": tool, "arguments": { "ticket_id": ticket, "body": format!("|{words}|") } }),
                    words,
                )
            };
            let update = |priority: u64| {
                let step = json!({ "tool": "freshdesk_update_ticket", "arguments": { "ticket_id": ticket, "priority": priority } });
                (step, format!("/api/v2/tickets/{ticket} {priority}"))
            };
            steps.extend(
                [message(REPLY), update(2), message(NOTE), update(3)]
                    .into_iter()
                    .take(self.random.random_range(1..=4)),
            );
        }
        steps.shuffle(&mut self.random);
        let (steps, keys): (Vec<Value>, Vec<String>) = steps.into_iter().unzip();
        self.scene.lock().unwrap().tickets = tickets;

        let left_out = self.random.random_range(0..steps.len());
        let id = self
            .approve(&self.world.call("plan", json!({ "title": "Round", "steps": steps })), Some(left_out));
        let (outcomes, mut sent) = self.finish(&id);
        for (index, (key, outcome)) in keys.iter().zip(&outcomes).enumerate() {
            let sendings = sent.remove(key).unwrap_or_default();
            self.judge(outcome, &sendings);
            if index == left_out && !sendings.is_empty() {
                self.count("WRONG: a step that was left out was sent");
            }
        }
        sent.keys().for_each(|_| self.count("WRONG: a write that nobody was shown was sent"));
        self.take_back(&id);
        keys.len()
    }

    fn take_back(&mut self, id: &str) {
        let answer = self.world.call("undo", json!({ "id": id }));
        let id = match answer.get("data").unwrap_or(&answer)["plan_id"].as_str() {
            Some(id) => id.to_owned(),
            None if answer["state"] == "needs_approval" => self.approve(&answer, None),
            None => return self.count("nothing to undo"),
        };
        let (outcomes, sent) = self.finish(&id);
        let number_of = |wanted: &[&str]| {
            outcomes.iter().filter(|outcome| wanted.contains(&outcome.as_str().unwrap())).count()
        };
        let (sendings, stored) =
            (sent.values().flatten().count(), sent.values().flatten().filter(|stored| **stored).count());
        outcomes.iter().for_each(|outcome| self.count(&format!("undo step: {}", outcome.as_str().unwrap())));
        if sent.values().any(|sendings| sendings.len() > 1)
            || sendings > number_of(&["done", "unknown", "failed"])
        {
            self.count("WRONG: an undo's step was sent twice");
        }
        if !(number_of(&["done"])..=number_of(&["done", "unknown"])).contains(&stored) {
            self.count("WRONG: an undo's outcome was misreported");
        }
    }

    fn approve(&self, answer: &Value, left_out: Option<usize>) -> String {
        let id = answer["approval_id"].as_str().unwrap_or_else(|| panic!("{answer}"));
        let mut terminal = self.world.terminal(&["approve", id]);
        left_out.map(|index| terminal.answer(&(index + 1).to_string()));
        terminal.answer("y");
        assert_eq!(terminal.exit_code(), 0);
        id.to_owned()
    }

    /// Applies the plan until no step waits. Returns each step's outcome, and what was sent.
    fn finish(&mut self, id: &str) -> (Vec<Value>, HashMap<String, Vec<bool>>) {
        loop {
            let start = || {
                self.world
                    .command(&["apply", id])
                    .stdout(Stdio::null())
                    .stderr(Stdio::null())
                    .spawn()
                    .unwrap()
            };
            let (mut doomed, rival) = (start(), self.random.random_bool(0.4).then(start));
            let fatal = self.world.services.requests().len() + self.random.random_range(0..60);
            wait_until("the moment to kill", || {
                self.world.services.requests().len() >= fatal || doomed.try_wait().unwrap().is_some()
            });
            std::thread::sleep(up_to(&mut self.random, Duration::from_millis(10)));
            if doomed.try_wait().unwrap().is_none() {
                kill(&mut doomed);
                self.count("kill -9");
            }
            if let Some(mut rival) = rival {
                rival.wait().unwrap();
                self.count("two at once");
            }
            let answer = self.world.call("plan", json!({ "apply": id }));
            let outcomes = column(&answer.get("data").unwrap_or(&answer)["steps"], "outcome");
            assert!(!outcomes.is_empty(), "{answer}");
            if !outcomes.contains(&json!("waiting")) {
                return (outcomes, std::mem::take(&mut self.scene.lock().unwrap().sent));
            }
        }
    }

    fn judge(&self, outcome: &Value, sendings: &[bool]) {
        let outcome = outcome.as_str().unwrap();
        self.count(&format!("step: {outcome}"));
        match (outcome, sendings) {
            (_, [_, _, ..]) => self.count("WRONG: a step was sent twice"),
            ("done", [true]) | ("failed", [] | [false]) | ("changed" | "skipped", []) | ("unknown", _) => {}
            _ => self.count(&format!("WRONG: {outcome} was reported after {sendings:?}")),
        }
    }
}
