//! A worker process, from the inside. It confines itself before it reads its first order.

use std::io::{BufReader, Read, Write};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};

use jiff::Timestamp;
use serde::Serialize;

use super::confine;
use super::protocol::{self, Evaluated, Order, Report};
use super::toplevel::Toplevel;
use crate::cell::Engine;
use crate::dispatch::VerbCall;
use crate::json::Shared;
use crate::primitives;
use crate::scheme::{self, Datum, Outcome, Vm};

pub const WORKER_ARGUMENT: &str = "--cellsh-eval-worker";

struct Host {
    orders: Receiver<Vec<u8>>,
    output: Box<dyn Write + Send>,
}

pub fn serve() -> ! {
    let (input, output) =
        confine::confine().unwrap_or_else(|error| die(&format!("it couldn't be confined: {error}")));
    let host = Arc::new(Mutex::new(Host { orders: listen(input), output }));
    let mut vm = Some(primitives::eval_vm());
    let (mut toplevel, mut cell) = (Toplevel::default(), None);
    host.lock().unwrap().send(&"ready");
    loop {
        let order = host.lock().unwrap().next_order();
        match order {
            Order::Eval { source, now, new_verbs, wants_value } => {
                let vm = vm.get_or_insert_with(primitives::eval_vm);
                for verb in new_verbs {
                    bind_verb(vm, &host, verb);
                }
                primitives::freeze_clock(Timestamp::from_second(now).unwrap_or_default());
                let result = toplevel
                    .evaluate(vm, source)
                    .map(|value| if wants_value { show(&value) } else { Evaluated::default() });
                // The host starts another worker, which is the only way to a sound engine.
                if let Some(failure) = result.as_ref().err().filter(|_| vm.is_broken()) {
                    die(&failure.error);
                }
                host.lock().unwrap().send(&Report::Done { result, printed: scheme::take_printed() });
            }
            Order::Load(source) => {
                let vm = vm.take().unwrap_or_else(primitives::eval_vm);
                let declared = Engine::load_into(vm, &source).map(|(engine, declaration)| {
                    cell = Some(engine);
                    declaration
                });
                host.lock().unwrap().send(&declared);
            }
            Order::Resolve(settings) => {
                let resolved = cell.as_mut().unwrap_or_else(|| die("no cell is loaded")).resolve(&settings);
                host.lock().unwrap().send(&resolved);
            }
            Order::Answer(_) => die("an answer came to no call"),
        }
    }
}

/// Reads on a thread of its own, so that the worker ends with its host even while Scheme loops.
fn listen(input: Box<dyn Read + Send>) -> Receiver<Vec<u8>> {
    let (sender, orders) = mpsc::channel();
    std::thread::spawn(move || {
        let mut input = BufReader::new(input);
        let _ = std::iter::from_fn(|| protocol::next_line(&mut input)).try_for_each(|line| sender.send(line));
        std::process::exit(0)
    });
    orders
}

impl Host {
    fn next_order(&self) -> Order {
        let line = self.orders.recv().unwrap_or_else(|_| die("the host is gone"));
        protocol::parse(&line).unwrap_or_else(|problem| die(&problem))
    }

    fn send(&mut self, message: &impl Serialize) {
        protocol::send(&mut self.output, message).unwrap_or_else(|_| die("the host is gone"));
    }

    fn call(&mut self, call: VerbCall) -> Outcome {
        self.send(&Report::Call(call));
        let Order::Answer(answer) = self.next_order() else { die("a call got no answer") };
        Ok(answer?.into())
    }
}

fn bind_verb(vm: &mut Vm, host: &Arc<Mutex<Host>>, verb: String) {
    let host = host.clone();
    vm.bind(&verb.clone(), move |arguments| {
        // The host's own functions take names, and a keyword or a function stands for its name.
        let named = |value: &Datum| {
            value.as_name().or(value.native_name()).map_or_else(|| value.clone(), Datum::from)
        };
        let arguments: Vec<Datum> =
            if verb.contains(':') { arguments.to_vec() } else { arguments.iter().map(named).collect() };
        let call = VerbCall::read(&verb, &arguments)?;
        host.lock().unwrap().call(call)
    });
}

fn show(value: &Datum) -> Evaluated {
    fn has_object(json: &Shared) -> bool {
        match json {
            Shared::List(items) => items.iter().any(has_object),
            other => other.as_object().is_some(),
        }
    }
    let json = value.to_shared();
    let reads_as_json = value.is_void() || value.as_str().is_some() || json.as_ref().is_ok_and(has_object);
    Evaluated { written: (!reads_as_json).then(|| value.written()), json }
}

fn die(reason: &str) -> ! {
    let _ = writeln!(std::io::stderr(), "{reason}");
    std::process::exit(1)
}
