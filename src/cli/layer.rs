//! `/keep` and `/revert`: what becomes of the changes that a person has typed into cells.

use super::print;
use super::shell::Shell;
use crate::call::Failure;

pub fn revert(shell: &Shell) -> Result<(), Failure> {
    let catalog = shell.core().catalog();
    for cell in
        catalog.entries.iter().map(|entry| &entry.cell).filter(|cell| cell.source.typed_layers().count() > 0)
    {
        shell.work("repl", |caller| shell.core().drop_typed_layers(cell.name(), caller))?;
        print(&format!("The {} cell is as its files have it.", cell.name()));
    }
    Ok(())
}

pub fn keep(shell: &Shell) -> Result<(), Failure> {
    let report = shell.work("repl", |caller| shell.evaluator.lock().unwrap().keep(caller))?;
    print(&if report.is_empty() { "There is nothing new to keep.".to_owned() } else { report.join("\n") });
    Ok(())
}
