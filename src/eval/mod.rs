//! Eval: a person's or a model's Scheme, run in a child process that holds no key, file or socket.
//!
//! One line of Scheme can abort Steel or hang it for good. When the worker dies, another is
//! started, and the earlier forms are replayed against their recorded answers: no call is made twice.

mod confine;
mod history;
mod inside;
mod layer;
mod protocol;
mod results;
mod toplevel;
mod worker;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

pub use inside::{WORKER_ARGUMENT, serve};
pub use protocol::{Evaluated, Order};
pub use results::Results;
pub use worker::{Launcher, Worker};

use crate::answer::{Failure, State};
use crate::dispatch::{self, Caller, Event, VerbCall};
use crate::host::Core;
use crate::limits::RUNNING_TIME;
use crate::scheme::SourceFile;
use crate::{json, text};
use history::{Exchange, History, Step};
use protocol::Report;
use worker::Death;

/// What the host answers for in eval, besides the cells' verbs.
const HOST_FUNCTIONS: [&str; 3] = ["help", "restart-cells", "result"];

/// Steel keeps a kilobyte of every form that it has compiled, which only a new worker is rid of.
const FORMS_PER_WORKER: usize = 1000;

/// One person's or one model's Scheme, whose definitions last from one eval to the next.
pub struct Evaluator {
    core: Arc<Core>,
    session: Option<Session>,
    history: History,
    /// What `(result N)` reads.
    pub results: Arc<Results>,
    layering: layer::Layering,
    /// One more function that the host answers for, and its name.
    offered: Option<(&'static str, Box<Offered>)>,
}

type Offered = dyn Fn(&Caller, &[Value]) -> Result<Value, Failure> + Send + Sync;

/// One worker, and what it has been told.
struct Session {
    worker: Worker,
    offered: Option<&'static str>,
    bound: HashSet<String>,
    is_caught_up: bool,
    forms_run: usize,
}

/// What an eval came to.
pub struct Evaluation {
    /// The value of its last form.
    pub result: Result<Evaluated, Failure>,
    pub printed: String,
    /// The verbs that it called, in order.
    pub verbs: Vec<String>,
}

/// One eval under way.
struct Run<'a> {
    caller: &'a Caller,
    time_left: Duration,
    printed: String,
    /// Each verb that was called, and how that ended.
    calls: Vec<(String, Option<State>)>,
    writes_before: usize,
}

impl Evaluator {
    pub fn new(core: &Arc<Core>) -> Self {
        let (history, results, layering) = Default::default();
        Self { core: core.clone(), session: None, history, results, layering, offered: None }
    }

    /// Gives this evaluator one more function, whose arguments come as JSON. Call it before the first eval.
    pub fn offer(
        &mut self,
        name: &'static str,
        answer: impl Fn(&Caller, &[Value]) -> Result<Value, Failure> + Send + Sync + 'static,
    ) {
        self.offered = Some((name, Box::new(answer)));
    }

    /// Starts the worker now, so that its engine is ready by the first eval.
    pub fn warm_up(&mut self) -> Result<(), Failure> {
        if self.session.is_none() {
            let worker = self.core.options.launcher.launch().map_err(Failure::failed)?;
            self.session = Some(Session {
                worker,
                offered: self.offered.as_ref().map(|(name, _)| *name),
                bound: HashSet::new(),
                is_caught_up: false,
                forms_run: 0,
            });
        }
        Ok(())
    }

    /// The next eval starts another, and replays the definitions into it.
    pub fn end_worker(&mut self) {
        self.session = None;
    }

    /// The names that have been defined so far.
    pub fn defined(&self) -> impl Iterator<Item = &str> {
        self.history.defined()
    }

    /// Evaluates the forms in order, and stops at the first that fails. Nothing runs unless all can be read.
    pub fn eval(&mut self, caller: &Caller, source: &SourceFile) -> Evaluation {
        let mut run = Run::new(caller);
        let result = source.forms().map_err(Failure::failed).and_then(|forms| {
            let mut value = Evaluated::default();
            for (index, form) in forms.iter().enumerate() {
                let step = Step {
                    source: source.text[form.span.clone()].to_owned(),
                    now: Timestamp::now().as_second(),
                    exchanges: Vec::new(),
                };
                let outcome = self.eval_or_amend(&mut run, step, form, index + 1 == forms.len());
                value = outcome
                    .map_err(|failure| run.explain(failure, source, form.span.clone(), forms.len() > 1))?;
            }
            Ok(value)
        });
        // A key can only be here if the person typed it, and even so it isn't shown again.
        let vault = &self.core.vault;
        let result = result
            .map(|value| value.masked(vault))
            .map_err(|failure| Failure { error: vault.mask(&failure.error).into_owned(), ..failure });
        Evaluation {
            result,
            printed: vault.mask(&run.printed).into_owned(),
            verbs: run.calls.into_iter().map(|(verb, _)| verb).collect(),
        }
    }

    fn eval_form(
        &mut self,
        run: &mut Run,
        mut step: Step,
        form: &crate::scheme::reader::Form,
        is_last: bool,
    ) -> Result<Evaluated, Failure> {
        let mut session = self.ready_session(run.caller)?;
        let mut unclear = None;
        let (core, results, caller, calls) = (&self.core, &self.results, run.caller, &mut run.calls);
        let mut exchanges = Vec::new();
        let is_kept = self.history.would_keep(form);
        let mut answer = |call: VerbCall| {
            let offered = self.offered.as_ref().filter(|(name, _)| *name == call.verb);
            let answer = match offered {
                Some((_, answer)) => answer(caller, &call.positional),
                None => answer_call(core, results, caller, call.clone()),
            };
            if offered.is_none() && !HOST_FUNCTIONS.contains(&call.verb.as_str()) {
                calls.push((call.verb.clone(), answer.as_ref().err().map(|failure| failure.state)));
            }
            unclear = answer.as_ref().err().filter(|failure| !failure.retry_safe()).cloned();
            exchanges.extend(is_kept.then(|| Exchange { call, answer: answer.clone() }));
            answer
        };
        match session.run(core, caller, &step, is_last, &mut run.time_left, &mut answer) {
            Ok((result, printed)) => {
                self.session = Some(session);
                step.exchanges = exchanges;
                self.history.add(form, step);
                run.print(&printed)?;
                result
            }
            // Ctrl-C during a write ends as that write did, and not as a mere stop.
            Err(death) => {
                Err(unclear
                    .unwrap_or_else(|| Failure::failed(format!("{death}. Earlier definitions are kept"))))
            }
        }
    }

    /// A worker that has all the earlier definitions.
    fn ready_session(&mut self, caller: &Caller) -> Result<Session, Failure> {
        loop {
            self.warm_up()?;
            let mut session = self.session.take().expect("it has just been started");
            let is_due = session.forms_run >= FORMS_PER_WORKER && self.history.is_trivial_to_replay();
            if session.is_caught_up && session.worker.is_alive() && !is_due {
                session.forms_run += 1;
                return Ok(session);
            }
            if session.is_caught_up {
                continue;
            }
            let replay = |step: &Step| {
                let mut recorded = step.replay();
                session.run(&self.core, caller, step, false, &mut RUNNING_TIME.clone(), &mut recorded).err()
            };
            let fatal =
                self.history.steps().map(replay).enumerate().find_map(|(index, death)| Some((index, death?)));
            match fatal {
                None => return Ok(Session { is_caught_up: true, ..session }),
                Some((_, death @ (Death::Stopped | Death::Stillborn(_)))) => {
                    return Err(Failure::failed(death.to_string()));
                }
                Some((index, death)) => {
                    let lost = self.history.forget(index);
                    caller.tell(Event::Note(format!(
                        "{} couldn't be replayed, and is lost: {death}",
                        text::excerpt(&text::one_line(&lost), 60)
                    )));
                }
            }
        }
    }
}

impl Session {
    /// Runs one form, and has `answer` deal with its calls. Returns its value and what it printed.
    fn run(
        &mut self,
        core: &Arc<Core>,
        caller: &Caller,
        step: &Step,
        wants_value: bool,
        time_left: &mut Duration,
        answer: &mut dyn FnMut(VerbCall) -> Result<Value, Failure>,
    ) -> Result<(Result<Evaluated, Failure>, String), Death> {
        // Verbs of cells that haven't started are bound too, so that calling one says why it can't run.
        let catalog = core.catalog_for(caller);
        let unread = catalog
            .entries
            .iter()
            .filter(|entry| entry.cell.declaration.tools.is_empty())
            .map(|entry| format!("{}:", entry.cell.name()));
        let guessed = unread.flat_map(|prefix| step.words().filter(move |word| word.starts_with(&prefix)));
        let names = catalog
            .declared()
            .flat_map(|tool| &tool.verbs)
            .map(String::as_str)
            .chain(HOST_FUNCTIONS)
            .chain(self.offered)
            .chain(guessed);
        let new_verbs =
            names.filter(|name| self.bound.insert((*name).to_owned())).map(str::to_owned).collect();
        let mut order = Order::Eval { source: step.source.clone(), now: step.now, new_verbs, wants_value };
        loop {
            order = match self.worker.exchange(&order, time_left, &caller.cancel)? {
                Report::Call(call) => Order::Answer(answer(call)),
                Report::Done { result, printed } => return Ok((result, printed)),
            };
        }
    }
}

fn answer_call(
    core: &Arc<Core>,
    results: &Results,
    caller: &Caller,
    call: VerbCall,
) -> Result<Value, Failure> {
    let subject = call.positional.first().map(json::plain);
    match call.verb.as_str() {
        "help" => core.catalog_for(caller).help(subject.as_deref()).map(Value::from),
        "result" => results.get(call.positional.first().and_then(Value::as_u64)),
        "restart-cells" => {
            let catalog = core.restart_cells(subject.as_deref(), caller)?;
            catalog.warnings.iter().for_each(|warning| caller.tell(Event::Note(warning.clone())));
            Ok(catalog.states())
        }
        verb => {
            caller.tell(Event::Progress { message: verb.to_owned(), steps: None });
            dispatch::call_verb(core, caller, call).map(|success| success.data)
        }
    }
}

impl<'a> Run<'a> {
    fn new(caller: &'a Caller) -> Self {
        let writes_before = caller.writes_so_far();
        Self { caller, time_left: RUNNING_TIME, printed: String::new(), calls: Vec::new(), writes_before }
    }

    fn print(&mut self, text: &str) -> Result<(), Failure> {
        use crate::limits::{MIB, PRINTED_BYTES};
        if self.printed.len() + text.len() > PRINTED_BYTES {
            return Err(Failure::failed(format!(
                "printed more than the limit of {} MiB",
                PRINTED_BYTES / MIB
            )));
        }
        self.printed += text;
        Ok(())
    }

    /// Adds the form that failed, and the calls that had been made by then.
    fn explain(
        &self,
        mut failure: Failure,
        source: &SourceFile,
        form: std::ops::Range<usize>,
        is_one_of_many: bool,
    ) -> Failure {
        let line = source.text[..form.start].matches('\n').count() + 1;
        let place = if is_one_of_many { format!(" (line {line} of {})", source.name) } else { String::new() };
        failure.error +=
            &format!("\n  in {}{place}", text::excerpt(&text::one_line(&source.text[form]), 100));
        // The call that raised has spoken for itself.
        let made = self
            .calls
            .split_last()
            .filter(|((_, state), _)| *state == Some(failure.state))
            .map_or(&*self.calls, |(_, before)| before);
        let runs = made.chunk_by(|a, b| a == b).map(|run| {
            let (verb, state) = &run[0];
            let times = if run.len() > 1 { format!(" × {}", run.len()) } else { String::new() };
            format!("{verb}{times} ({})", state.map_or("succeeded", State::name))
        });
        let runs: Vec<String> = runs.collect();
        if !runs.is_empty() {
            failure.error += &format!("\n  calls already made: {}", text::excerpt(&runs.join(", "), 2000));
            failure = failure.with("calls_made", json!(made.len()));
        }
        failure.after_writes(self.caller.writes_so_far() - self.writes_before)
    }
}
