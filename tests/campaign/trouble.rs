//! What can go wrong with one try, and the hand that makes it go wrong at the services.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use cellsh::demo::{Answer, Fault, Request};
use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

use super::up_to;
use crate::support::World;

pub const LATEST_STORE: Duration = Duration::from_millis(200);
/// About as long as a write takes, from its call to its answer.
const LATEST_KILL: Duration = Duration::from_millis(50);

#[derive(Default)]
pub struct Trouble {
    pub name: &'static str,
    /// One for each time that the write is sent.
    faults: Vec<Fault>,
    /// Every read after the write fails.
    breaks_reads: bool,
    pub kill_after: Option<Duration>,
    pub cancels: bool,
    /// A second process makes the same call at the same time.
    pub races: bool,
}

impl Trouble {
    pub fn any(random: &mut StdRng, is_frihets: bool) -> Self {
        let with = |name, faults: &[Fault]| Self { name, faults: faults.to_vec(), ..Self::default() };
        let status = *[408, 500, 502, 503, 504].choose(random).unwrap();
        let (answer, throttle) = (Answer::status(status), Answer::status(429).retry_after(0));
        let (delay, coin) = (up_to(random, LATEST_STORE), random.random_bool(0.5));
        let either = |heads: Fault, tails: Fault| if coin { heads } else { tails };
        let hang = either(Fault::Hang, Fault::StoreThenHang);
        match random.random_range(0..16) {
            0 => with("drop before storing", &[Fault::DropBeforeStoring]),
            1 => with("drop after storing", &[Fault::DropAfterStoring]),
            2 | 3 => with("late store", &[Fault::LateStore { delay, answer: coin.then_some(answer) }]),
            4 => with("408 or 5xx, not stored", &[Fault::Answer(answer)]),
            5 => with("408 or 5xx, stored", &[Fault::StoreThenAnswer(answer)]),
            6 => with("429, not stored", &vec![Fault::Answer(throttle); 1 + usize::from(coin)]),
            7 => with("429, stored", &[Fault::StoreThenAnswer(throttle)]),
            8 => with("cut body", &[Fault::CutBody]),
            9 => Self {
                breaks_reads: true,
                ..with(
                    "failed read-back",
                    &[either(Fault::DropAfterStoring, Fault::DelayAfterStoring(Duration::ZERO))],
                )
            },
            10 if is_frihets => with("upstream error", &[Fault::Upstream { status, stored: coin }]),
            10 => with("time-out", &[hang]),
            11 => Self { cancels: true, ..with("cancelled", &[hang]) },
            12 | 13 => {
                let slow =
                    either(Fault::DelayBeforeStoring(delay / 10), Fault::DelayAfterStoring(delay / 10));
                Self { kill_after: Some(up_to(random, LATEST_KILL)), ..with("kill -9", &[slow]) }
            }
            14 => Self {
                races: true,
                ..with(
                    "racing processes",
                    &[either(Fault::DropAfterStoring, Fault::DelayBeforeStoring(delay))],
                )
            },
            _ => with("refused", &[Fault::status(400)]),
        }
    }
}

pub struct Saboteur(Arc<Mutex<Plan>>);

#[derive(Default)]
struct Plan {
    faults: VecDeque<Fault>,
    breaks_reads: bool,
    has_struck: bool,
}

impl Saboteur {
    pub fn at(world: &World) -> Self {
        let plan = Arc::<Mutex<Plan>>::default();
        let shared = plan.clone();
        world.services.inject_with(move |request| {
            let mut plan = shared.lock().unwrap();
            if is_write(request) {
                plan.has_struck = true;
                return plan.faults.pop_front();
            }
            (plan.breaks_reads && plan.has_struck).then(|| Fault::Answer(Answer::status(503).retry_after(0)))
        });
        Self(plan)
    }

    pub fn arm(&self, trouble: &Trouble) {
        *self.0.lock().unwrap() = Plan {
            faults: trouble.faults.clone().into(),
            breaks_reads: trouble.breaks_reads,
            has_struck: false,
        };
    }

    pub fn disarm(&self) {
        self.arm(&Trouble::default());
    }

    pub fn has_struck(&self) -> bool {
        self.0.lock().unwrap().has_struck
    }
}

fn is_write(request: &Request) -> bool {
    match request.operation() {
        Some(operation) => operation.starts_with("create_") || operation.starts_with("send_"),
        None => request.method != "GET" && request.host.ends_with("freshdesk.com"),
    }
}
