//! Every known way out of Steel, and every known way to crash it. An upgrade of Steel must pass these.

use serde_json::json;

use crate::support::{World, assert_has, assert_survives, cell, family, read};

/// Expressions that would reach outside. `secret.scm` is a file in the working folder.
const ESCAPES: [&str; 24] = [
    r#"(spawn-process (command "touch" '("escaped")))"#,
    r#"(env-var "FRESHDESK_API_KEY")"#,
    r#"(maybe-get-env-var "FRESHDESK_API_KEY")"#,
    r#"(#%prim.env-var "FRESHDESK_API_KEY")"#,
    r#"(set-env-var! "A" "b")"#,
    r#"(command-line)"#,
    r#"(load "secret.scm")"#,
    r#"(read-port-to-string (open-input-file "secret.scm"))"#,
    r#"(read-to-string "secret.scm")"#,
    r#"(open-output-file "escaped")"#,
    r#"((%module-get% %-builtin-module-steel/base 'open-output-file) "escaped")"#,
    r#"(#%prim.spawn-process (#%prim.command "touch" '("escaped")))"#,
    r#"(spawn-native-thread (lambda () 1))"#,
    r#"(read-line-from-port (stdin))"#,
    r#"(#%raw-display "x" (stdout))"#,
    r#"(stdout-simple-displayln "x")"#,
    r#"(%string->render-markdown "x")"#,
    r#"(eval! "(require \"secret.scm\") hidden")"#,
    r#"(eval '(+ 1 2))"#,
    r#"(eval-string "(+ 1 2)")"#,
    r#"(run! (Engine::new) '(env-var "FRESHDESK_API_KEY"))"#,
    r#"(#%get-dylib "x")"#,
    r#"((%module-get% %-builtin-module-steel/meta 'env-var) "FRESHDESK_API_KEY")"#,
    r#"(#%module-add %-builtin-module-steel/lists "car" 1)"#,
];

/// The same for forms that stop a whole cell from loading.
const TOP_LEVEL_ESCAPES: [&str; 6] = [
    r#"(create-directory! "escaped")"#,
    r#"(path-exists? "secret.scm")"#,
    r#"(require "secret.scm")"#,
    r#"(require (for-syntax "secret.scm"))"#,
    r#"(begin-for-syntax (require "secret.scm"))"#,
    r#"(begin (require-builtin steel/time) (time/sleep-ms 1))"#,
];

fn world_with_a_secret() -> World {
    let world = World::new();
    std::fs::write(
        world.user_folder().join("secret.scm"),
        "(provide hidden) (define hidden \"do-not-read\")",
    )
    .unwrap();
    world
}

fn in_macro(index: usize, escape: &str) -> String {
    format!("(defmacro (escape-{index} form) {escape} 1) (escape-{index})")
}

#[test]
fn no_escape_works_in_eval_or_from_a_macro() {
    let world = world_with_a_secret();
    let in_macros = ESCAPES.iter().enumerate().map(|(index, escape)| in_macro(index, escape));
    let lines: Vec<String> =
        ESCAPES.iter().chain(&TOP_LEVEL_ESCAPES).map(|escape| escape.to_string()).chain(in_macros).collect();
    let output = world.pipe(&[], &lines.join("\n"));
    assert_eq!(output.stdout, "");
    assert_eq!(
        output.stderr.lines().filter(|line| line.starts_with("error: ")).count(),
        lines.len(),
        "{}",
        output.stderr
    );
    assert!(!output.stderr.contains("do-not-read") && !world.user_folder().join("escaped").exists());
}

/// No such name exists, so the cell doesn't load, and the kernel filter is never needed.
#[test]
fn no_escape_works_in_a_cell() {
    let world = world_with_a_secret();
    let in_macros = [in_macro(0, ESCAPES[1]), in_macro(0, ESCAPES[23])];
    let escapes = ESCAPES.iter().chain(&TOP_LEVEL_ESCAPES).map(|escape| escape.to_string()).chain(in_macros);
    let names: Vec<String> = escapes
        .enumerate()
        .map(|(index, escape)| {
            let name = format!("probe-{index}");
            world.add_cell(&name, &cell(&name, &format!("(with-handler list {escape})"), ""));
            name
        })
        .collect();
    let cells = world.cells();
    for cell in names.iter().map(|name| &cells[name]) {
        assert_eq!(cell["state"], "failed", "{cell}");
        assert!(
            ["is not available", "is not defined"].iter().any(|why| cell.to_string().contains(why)),
            "{cell}"
        );
    }
    assert!(!world.user_folder().join("escaped").exists());
}

#[test]
fn eval_has_no_http_files_or_settings() {
    let output = World::new().pipe(&[], "(nlk:http :get \"https://acme.freshdesk.com\")\n(nlk:save-file \"a\" \"b\" \"c\")\n(setting :api-key-env)");
    assert_has(
        &output.stderr,
        &["nlk:http is for cells alone", "nlk:save-file is for cells alone", "setting is for cells alone"],
    );
}

#[cfg_attr(not(target_os = "linux"), ignore = "reads /proc")]
#[test]
fn every_worker_has_no_environment_no_file_and_a_kernel_filter() {
    let world = World::new();
    let _inherited = rustix::io::dup(std::fs::File::open(world.path("config.jsonc")).unwrap()).unwrap();
    let mut shell = world.shell(&[]);
    shell.enter("(freshdesk:get-ticket 1)");
    let (mut workers, local) = (family(shell.id()), read("/proc/net/unix"));
    workers.pop();
    assert!(workers.len() >= 5, "the template, a cell's two and eval's two: {workers:?}");
    for worker in workers {
        assert_eq!(read(format!("/proc/{worker}/environ")), "");
        assert_has(
            &read(format!("/proc/{worker}/status")),
            &["Seccomp:\t2", "NoNewPrivs:\t1", "Threads:\t1\n"],
        );
        let open = std::fs::read_dir(format!("/proc/{worker}/fd")).unwrap().flatten();
        for file in open.filter_map(|descriptor| std::fs::read_link(descriptor.path()).ok()) {
            let file = file.to_string_lossy();
            // Its channel is one end of a pair that has no address.
            let inode =
                file.strip_prefix("socket:[").map(|inode| format!(" {}\n", inode.trim_end_matches(']')));
            let is_channel =
                inode.is_some_and(|inode| local.contains(&inode) || read("/proc/net/unix").contains(&inode));
            assert!(file == "/dev/null" || file.starts_with("pipe:") || is_channel, "{file}");
        }
    }
}

#[test]
fn after_an_abort_or_a_panic_the_shell_goes_on_with_its_definitions() {
    assert_survives(
        0,
        &[
            ("(make-vector 10000000000)", "512 MiB"),
            ("(let double ([s \"x\"]) (double (string-append s s)))", "512 MiB"),
            ("(let deeper ([n 0]) (+ 1 (deeper n)))", "512 MiB"),
            ("(let deeper ([n 0]) (transduce (list n) (mapping deeper) (into-list)))", "stack"),
            (&format!("{}{}", "(".repeat(10_000), ")".repeat(10_000)), "256 deep"),
            ("(make-vector 9223372036854775807)", "broke down"),
        ],
    );
}

/// These three can't be interrupted. Each takes the whole of the time limit, so they run side by side,
/// and leave the processors to other tests.
#[test]
fn a_closure_that_only_the_host_holds_outlives_collections() {
    let world = World::bare();
    world.add_cell("kept", r#"(define-contract none)
        (define (churn n) (unless (zero? n) (box (vector n)) (churn (- n 1))))
        (define-cell kept (:verb "get" none (let ([held (box 41)]) (lambda (args) (churn 300000) (+ 1 (unbox held)))) :effect :read))"#);
    assert_eq!(world.eval("(list (kept:get) (kept:get))"), json!([42, 42]));
}

/// Two threads that compile the same new number at once can panic inside Steel.
#[test]
fn engines_can_be_made_side_by_side_from_source_full_of_numbers() {
    let world = World::bare();
    let numbers: Vec<String> = (100_000..130_000).map(|number| number.to_string()).collect();
    let source = format!(
        r#"(define-contract none) (define all '({})) (define-cell many (:tool "many_count" none (lambda (args) (length all)) :effect :read))"#,
        numbers.join(" ")
    );
    world.add_cell("many", &source);
    let mut mcp = world.mcp(&[]);
    for id in [(); 6].map(|()| mcp.start_call("many_count", json!({}))) {
        assert_eq!(mcp.answer(id)["data"], 30_000);
    }
}
