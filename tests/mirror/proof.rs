//! Whatever happens at the service and to the sync, one quiet sync leaves the copy equal to the service.
//!
//! `CELLSH_MIRROR_SEEDS` runs more seeds than the first.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use cellsh::demo::freshdesk::CLOSURE_FIELD;
use cellsh::demo::{Answer, Fault, Freshdesk};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use super::{ago, assert_is_whole, sync, world_of};
use crate::support::{kill, wait_until};

const TICKETS: u64 = 330;
const KILLS: usize = 10;

fn meddle(desk: &Freshdesk, dice: &mut Xoshiro256PlusPlus) {
    let (id, other, mark) =
        (dice.random_range(1..=TICKETS), dice.random_range(1..=TICKETS), dice.random::<u32>());
    let (ticket, words) = (format!("tickets/{id}"), json!({ "body": format!("Word {mark}") }));
    match dice.random_range(0..10) {
        0 => _ = desk.add_ticket(&format!("New {mark}"), "Help"),
        1 => desk.request(
            "PUT",
            &ticket,
            &json!({ "subject": format!("Edited {mark}"), "priority": 1 + mark % 4 }),
        ),
        2 => desk.request(
            "PUT",
            &ticket,
            &json!({ "status": 2 + mark % 4, "tags": ["t"], "custom_fields": { CLOSURE_FIELD: "Fixed" } }),
        ),
        3 => desk.request("POST", &format!("{ticket}/reply"), &words),
        // The same few, so that one thread changes twice in a second.
        4 => desk.request("POST", &format!("tickets/{}/notes", 10 + id % 3), &words),
        5 => desk.request("PUT", "tickets/merge", &json!({ "primary_id": id, "ticket_ids": [other] })),
        6 | 7 => desk.request("DELETE", &format!("tickets/{}", 20 + id % 60), &json!({})),
        8 => desk.request("PUT", &format!("tickets/{}/restore", 20 + id % 60), &json!({})),
        _ => desk.change_ticket(100 + id % 20, &json!({ "spam": mark % 2 == 0, "updated_at": ago(0) })),
    }
}

#[test]
fn one_quiet_sync_leaves_the_copy_equal_to_the_service() {
    let seeds = std::env::var("CELLSH_MIRROR_SEEDS").map_or(1, |seeds| seeds.parse().unwrap());
    for seed in 1..=seeds {
        let world = world_of(TICKETS);
        let (desk, dice) =
            (world.services.freshdesk(), Arc::new(Mutex::new(Xoshiro256PlusPlus::seed_from_u64(seed))));
        let share_a_second = |age| {
            let second = json!({ "updated_at": ago(age) });
            (8..TICKETS - 20).for_each(|id| desk.change_ticket(id, &second));
        };
        share_a_second(3 * 3600);
        let (requests, is_busy) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicBool::new(true)));
        let (meddled, rolled, counted, goes_on) =
            (desk.clone(), dice.clone(), requests.clone(), is_busy.clone());
        world.services.inject_with(move |request| {
            let mut dice = rolled.lock().unwrap();
            counted.fetch_add(1, Ordering::Relaxed);
            if !goes_on.load(Ordering::Relaxed) {
                return None;
            }
            // Between the pages of a listing is where a change does harm.
            let changes = if request.path() == "/api/v2/tickets" {
                dice.random_range(0..6)
            } else {
                usize::from(dice.random_ratio(1, 8))
            };
            (0..changes).for_each(|_| meddle(&meddled, &mut dice));
            match dice.random_range(0..100) {
                0..3 => Some(Fault::Answer(Answer::status(429).retry_after(0))),
                3 => Some(Fault::Answer(Answer::status(429).retry_after(3600)))
                    .inspect(|_| _ = counted.fetch_add(1000, Ordering::Relaxed)),
                4 => Some(Fault::CutBody),
                _ => None,
            }
        });
        for round in 0..KILLS {
            if round == KILLS - 3 {
                share_a_second(0);
            }
            let enough =
                requests.load(Ordering::Relaxed) + dice.lock().unwrap().random_range(1..12 * (round + 1));
            let mut child = world.command(&["sync"]).spawn().unwrap();
            wait_until("the sync has gone far enough", || {
                requests.load(Ordering::Relaxed) >= enough || child.try_wait().unwrap().is_some()
            });
            kill(&mut child);
        }
        is_busy.store(false, Ordering::Relaxed);
        sync(&world);
        assert_is_whole(&world);
    }
}
