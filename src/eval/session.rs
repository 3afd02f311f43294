//! One eval worker, and what it has been told.

use std::collections::HashSet;
use std::sync::Arc;

use super::history::Step;
use super::protocol::{Evaluated, Order, Report};
use super::run::Run;
use super::worker::{Death, Worker};
use crate::answer::Failure;
use crate::dispatch::VerbCall;
use crate::host::{Catalog, Core};
use crate::json::Shared;
use crate::scheme::Wear;

/// Steel keeps a kilobyte of every form that it has compiled, which only a new worker is rid of.
const FORMS_PER_WORKER: usize = 1000;

pub struct Session {
    worker: Worker,
    /// What the host answers for, besides the cells' verbs.
    host_functions: Vec<&'static str>,
    bound: HashSet<String>,
    /// How many forms it has run since it had all the earlier definitions. None until it has them.
    pub forms_run: Option<usize>,
    /// Since then, too.
    wear: Wear,
}

impl Session {
    pub fn start(core: &Core, host_functions: Vec<&'static str>) -> Result<Self, Failure> {
        let worker = core.options.launcher.launch().map_err(Failure::failed)?;
        Ok(Self { worker, host_functions, bound: HashSet::new(), forms_run: None, wear: Wear::default() })
    }

    pub fn is_alive(&mut self) -> bool {
        self.worker.is_alive()
    }

    pub fn is_bloated(&self) -> bool {
        self.forms_run >= Some(FORMS_PER_WORKER) || self.wear.is_worn_out()
    }

    /// Runs one form, and has `answer` deal with its calls. Returns its value and what it printed.
    pub fn run(
        &mut self,
        core: &Arc<Core>,
        run: &mut Run,
        step: &Step,
        wants_value: bool,
        mut answer: impl FnMut(VerbCall) -> Result<Shared, Failure>,
    ) -> Result<(Result<Evaluated, Failure>, String), Death> {
        let new_verbs = self.unbound_verbs(&core.catalog_for(run.caller), step);
        let mut order = Order::Eval { source: step.source.clone(), now: step.now, new_verbs, wants_value };
        self.forms_run = self.forms_run.map(|count| count + 1);
        loop {
            order = match self.worker.exchange(&order, &mut run.time_left, &run.caller.cancel)? {
                Report::Call(call) => Order::Answer(answer(call)),
                Report::Done { result, printed } => return Ok((result, printed)),
            };
            if let (Order::Answer(Ok(data)), Some(_)) = (&order, self.forms_run) {
                self.wear.add(data.size());
            }
        }
    }

    /// Verbs of cells that haven't started are bound too, so that calling one says why it can't run.
    fn unbound_verbs(&mut self, catalog: &Catalog, step: &Step) -> Vec<String> {
        let declared = catalog.declared().flat_map(|tool| &tool.verbs).map(String::as_str);
        let unread = catalog.entries.iter().filter(|entry| entry.cell.declaration.tools.is_empty());
        let prefixes = unread.map(|entry| format!("{}:", entry.cell.name()));
        let guessed = prefixes.flat_map(|prefix| step.words().filter(move |word| word.starts_with(&prefix)));
        let names = declared.chain(self.host_functions.iter().copied()).chain(guessed);
        names.filter(|name| self.bound.insert((*name).to_owned())).map(str::to_owned).collect()
    }
}
