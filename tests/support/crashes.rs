//! Forms that end their worker.

use rustix::process::{Pid, setpriority_process};

use super::{Output, World, assert_has, family, wait_until};

/// After each of the forms, the shell must still have a definition, a mutation and a call's answer.
pub fn assert_survives(niceness: i32, crashes: &[(&str, &str)]) {
    let world = World::new();
    let setup = r#"(define note (freshdesk:add-private-note 286 "once")) (define count 0) (define (bump!) (set! count (+ count 1))) (bump!)"#;
    let check = r#"(list count (nlk:json-ref note "body_text"))"#;
    let lines: Vec<&str> = crashes.iter().flat_map(|(crash, _)| [crash, check]).collect();
    let input = world.write("input.scm", format!("{setup} (void? 1)\n{}", lines.join("\n")));
    let shell = world.command(&[]).stdin(std::fs::File::open(input).unwrap()).spawn().unwrap();
    // Once its cell has loaded, a form that only spins can leave the processor to other tests.
    wait_until("the note is read back", || world.services.requests().len() == 2);
    for process in family(shell.id()).into_iter().filter(|process| *process != shell.id()) {
        let _ = setpriority_process(Pid::from_raw(process.cast_signed()), niceness);
    }
    let output = Output::wait_for(shell);
    assert_eq!(
        output.stdout,
        "#false\n".to_owned() + &"(1 \"once\")\n".repeat(crashes.len()),
        "{}",
        output.stderr
    );
    let errors: Vec<&str> = output.stderr.lines().filter(|line| line.starts_with("error: ")).collect();
    assert_eq!(errors.len(), crashes.len(), "{}", output.stderr);
    errors.iter().zip(crashes).for_each(|(error, (_, cause))| assert_has(*error, &[cause]));
    assert_eq!(world.services.requests().len(), 2, "nothing is sent again");
}
