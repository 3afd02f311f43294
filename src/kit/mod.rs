//! `cellsh test`: runs a cell's `test/*.scm`, and then the checks of its life cycle that every cell must pass.
//!
//! A test file is eval with a few more names, so it runs in a worker and has only the cell's verbs.

mod bench;
mod stubs;

use std::path::Path;
use std::sync::Arc;

use bench::{Bench, Setting};

use crate::answer::Failure;
use crate::cell::{Effect, Part, Status};
use crate::dispatch::{self, Caller};
use crate::eval::Evaluator;
use crate::host::Core;
use crate::manage::Bundle;
use crate::scheme::SourceFile;
use crate::scheme::reader::{Form, Shape};

pub struct Outcome {
    pub name: String,
    /// None if it passed.
    pub problem: Option<String>,
    pub notes: Vec<String>,
}

struct Runner<'a> {
    bench: Arc<Bench>,
    caller: Caller,
    outcomes: Vec<Outcome>,
    show: &'a dyn Fn(&Outcome),
}

/// Tests the cell of that name, or in that folder. Each outcome is shown as it comes.
pub fn run(
    core: &Core,
    caller: &Caller,
    cell: &str,
    show: impl Fn(&Outcome),
) -> Result<Vec<Outcome>, Failure> {
    let bundle = find(core, cell)?;
    let unloadable = |problem: String| Failure::failed(format!("{cell} doesn't load: {problem}"));
    let source = bundle.source().map_err(unloadable)?;
    let is_test = |path: &str| path.starts_with("test/") && path.ends_with(".scm");
    let files = bundle.scheme_files(is_test).map_err(Failure::failed)?;
    let bench = Arc::new(Bench::new(core, &bundle, source).map_err(|failure| unloadable(failure.error))?);
    let mut tester = Caller::new("test", bench.person.clone());
    tester.cancel = caller.cancel.clone();

    let mut runner = Runner { bench, caller: tester, outcomes: Vec::new(), show: &show };
    let mut working = None;
    for file in files.values() {
        let setting = runner.run_file(file, &files);
        working = working.or(setting);
    }
    if caller.cancel.is_cancelled() {
        return Err(Failure::cancelled());
    }
    let result = runner.life_cycle(&working.unwrap_or_default());
    runner.record("life cycle: it loads, starts, restarts and stops".into(), result);
    Ok(runner.outcomes)
}

fn find(core: &Core, cell: &str) -> Result<Bundle, Failure> {
    let catalog = core.catalog();
    let read = |folder: &Path| Bundle::in_folder(folder).map_err(Failure::failed);
    match catalog.known(cell) {
        Ok(entry) if entry.cell.source.is_shipped => Ok(Bundle::shipped(cell).unwrap_or_default()),
        Ok(_) => read(&core.home.cells().join(cell)),
        Err(_) if Path::new(cell).is_dir() => read(Path::new(cell)),
        Err(unknown) => Err(unknown),
    }
}

type Files = std::collections::BTreeMap<String, Arc<SourceFile>>;

impl Runner<'_> {
    /// Returns the file's own config and stubs, if the cell starts with them.
    fn run_file(&mut self, file: &Arc<SourceFile>, files: &Files) -> Option<Setting> {
        // Files in folders below test/ are there to be included.
        if file.name.matches('/').count() > 1 {
            return None;
        }
        let bench = self.bench.clone();
        let mut evaluator = Evaluator::new(bench.core());
        evaluator.offer("test-kit", move |caller, arguments| bench.answer(caller, arguments));
        let ready = evaluator.eval(&self.caller, &SourceFile::new("the kit", include_str!("kit.scm"))).result;
        let result = ready
            .and_then(|_| self.bench.reset(&Setting::default(), &self.caller))
            .and_then(|()| self.run_forms(&mut evaluator, file, files));
        if let Err(failure) = result {
            self.record(file.name.clone(), Err(failure));
        }
        self.bench.require_started(&self.bench.name).ok().map(|()| self.bench.setting())
    }

    /// A test that fails is recorded. Any other form that fails ends the file.
    fn run_forms(
        &mut self,
        evaluator: &mut Evaluator,
        file: &SourceFile,
        files: &Files,
    ) -> Result<(), Failure> {
        for form in file.forms().map_err(Failure::failed)? {
            let place = |failure: Failure| {
                let cause = failure.error.split("\n  in (").next().unwrap_or_default();
                Failure::failed(format!("{cause}\n{}", file.point_at(form.span.start)))
            };
            let source = SourceFile::new(&file.name, &file.text[form.span.clone()]);
            match (form.head(), quoted(&form)) {
                _ if self.caller.cancel.is_cancelled() => break,
                (Some("test"), Some(name)) => {
                    let setting = self.bench.setting();
                    self.bench.reset(&setting, &self.caller).map_err(place)?;
                    let evaluation = evaluator.eval(&self.caller, &source);
                    let strays = std::mem::take(&mut self.bench.traffic.lock().unwrap().strays);
                    let result = match (strays.first(), evaluation.result) {
                        (Some(stray), _) => Err(Failure::failed(format!("no stub matches {stray}"))),
                        (None, result) => result.map(drop),
                    };
                    let printed = Some(evaluation.printed).filter(|printed| !printed.is_empty());
                    let said = std::mem::take(&mut *self.bench.person.notes.lock().unwrap());
                    let notes = said.into_iter().filter(|_| result.is_err()).chain(printed).collect();
                    self.record(format!("{}: {name}", file.name), result.map(|()| notes).map_err(place));
                    self.bench.reset(&setting, &self.caller)?;
                }
                (Some("test"), None) => {
                    return Err(place(Failure::failed("a test starts with its name, as a string")));
                }
                (Some("include"), Some(name)) if file.name.matches('/').count() == 1 => {
                    let other = files.get(&format!("test/{name}")).filter(|_| name.contains('/'));
                    let missing =
                        "a test file can include only files in folders below test/, such as support/data.scm";
                    self.run_forms(evaluator, other.ok_or_else(|| place(Failure::failed(missing)))?, files)?;
                }
                _ => _ = evaluator.eval(&self.caller, &source).result.map_err(place)?,
            }
        }
        Ok(())
    }

    /// Returns advice that isn't a failure.
    fn life_cycle(&self, setting: &Setting) -> Result<Vec<String>, Failure> {
        let (bench, caller) = (&self.bench, &self.caller);
        let (core, name) = (bench.core(), &bench.name);
        bench.reset(setting, caller)?;
        let cell = core.catalog().known(name)?.cell.clone();
        let mut advice = Vec::new();
        if self.outcomes.is_empty() {
            advice.push("It has no tests of its own: no test/*.scm holds a (test \"name\" …)".to_owned());
        }
        for tool in cell.declaration.tools.iter().filter(|tool| tool.can_only_write()) {
            if tool.effect == Some(Effect::Unclassified) {
                advice.push(format!("{} has no :effect, so every call of it asks", tool.name));
            } else if !tool.has(Part::LookUp) && !tool.repeatable {
                advice.push(format!("{} has no :look-up, so an unclear outcome stays unknown", tool.name));
            }
        }
        if let Status::Unconfigured(need) = &core.catalog().known(name)?.status {
            advice.push(format!(
                "It loads, and wasn't started: {need}. Put (configure …) at the top of a test file"
            ));
            return Ok(advice);
        }
        bench.require_started(name)?;

        let offered = || {
            let catalog = core.catalog();
            let tools = catalog.callable().map(|tool| tool.name.clone());
            tools.chain(catalog.commands().map(|command| command.name.clone())).collect::<Vec<_>>()
        };
        let holds =
            |is_true: bool, problem: &str| if is_true { Ok(()) } else { Err(Failure::failed(problem)) };
        let (config, started) = (bench.config(), offered());
        let restarted = core.restart_cells(Some(name), caller)?;
        restarted.warnings.first().map_or(Ok(()), |warning| Err(Failure::failed(warning)))?;
        holds(offered() == started, "after a restart it offers other tools or commands")?;
        let cell = restarted.known(name)?.cell.clone();
        bench.stop(caller)?;
        holds(
            !offered().iter().any(|name| cell.declaration.tools.iter().any(|tool| tool.name == *name)),
            "a tool outlived the stop",
        )?;
        dispatch::stop(core, &cell)?;
        bench.restart(config, caller)?;
        bench.require_started(name)?;
        holds(offered() == started, "after a second start it offers other tools or commands").map(|()| advice)
    }

    fn record(&mut self, name: String, result: Result<Vec<String>, Failure>) {
        let problem = result.as_ref().err().map(|failure| self.bench.localised(&failure.error));
        let outcome = Outcome { name, problem, notes: result.unwrap_or_default() };
        (self.show)(&outcome);
        self.outcomes.push(outcome);
    }
}

/// The string that follows a form's head.
fn quoted(form: &Form) -> Option<&str> {
    match &form.items().get(1)?.shape {
        Shape::Text(text) => Some(&text[1..text.len() - 1]),
        _ => None,
    }
}
