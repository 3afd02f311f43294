//! `add`, `update` and `remove`, from folders and git repositories, and the grant that is recorded.

use std::os::unix::fs::symlink;
use std::path::PathBuf;

use serde_json::json;

use crate::support::{Output, World, assert_has, cell, names_in, set_mode};

const MODEST: &str = r#"(:section ("token_env" :env :default "BOARD_TOKEN"))
  (:reach ("https://api.board.example" :bearer :token-env))"#;
const GREEDY: &str = r#"(:section ("token_env" :env :default "BOARD_TOKEN") ("more" :env :default "OTHER_TOKEN"))
  (:reach ("https://api.board.example" :bearer :token-env) ("https://other.example" :bearer :token-env))"#;

/// Somebody's cell, outside the home.
struct Upstream {
    world: World,
    folder: PathBuf,
}

impl Upstream {
    fn new() -> Self {
        let mut world = World::bare();
        world.set_variable("BOARD_TOKEN", "boardToken123");
        let folder = world.user_folder().join("their-repo");
        std::fs::create_dir(&folder).unwrap();
        let upstream = Self { world, folder };
        upstream.git(&["init", "--quiet"]);
        upstream
    }

    fn git(&self, arguments: &[&str]) -> String {
        let identity = ["-c", "user.name=A", "-c", "user.email=a@example.com"];
        let mut command = self.world.command_for("git", &[&identity, arguments].concat());
        let output = Output::of(command.current_dir(&self.folder));
        assert_eq!(output.code, 0, "{output:?}");
        output.stdout.trim().to_owned()
    }

    fn publish(&self, version: &str, clauses: &str) -> String {
        std::fs::write(self.folder.join("cell.scm"), cell("board", &format!("{version:?}"), clauses))
            .unwrap();
        self.git(&["add", "."]);
        self.git(&["commit", "--quiet", "--message", version]);
        self.git(&["rev-parse", "HEAD"])
    }

    fn url(&self) -> String {
        format!("file://{}", self.folder.display())
    }

    #[track_caller]
    fn run(&self, arguments: &[&str], code: i32) -> String {
        let output = self.world.run(arguments);
        assert_eq!(output.code, code, "{output:#?}");
        output.stdout + &output.stderr
    }

    fn version(&self) -> serde_json::Value {
        let answer = self.world.call("board_run", json!({}));
        answer.get("data").unwrap_or(&answer["error"]).clone()
    }

    fn assert_nothing_is_left(&self) {
        assert_eq!(
            [names_in(self.world.path("cells")), names_in(self.world.path("grants"))].concat(),
            [""; 0]
        );
    }
}

#[test]
fn a_cell_is_shown_before_the_question_and_a_no_leaves_nothing() {
    let upstream = Upstream::new();
    let commit = upstream.publish("one", &format!("{MODEST} (:hook :tool (lambda (op next) (next op)))"));
    assert_has(&upstream.run(&["add", &upstream.url()], 3), &["--yes"]);
    for (answer, code) in [("", 3), ("y", 0)] {
        upstream.assert_nothing_is_left();
        let mut screen = upstream.world.terminal(&["add", &upstream.url()]);
        assert_has(
            &screen.expect("[y/N] "),
            &[&commit, "board_run (read)", "https://api.board.example", "BOARD_TOKEN", "hook every call"],
        );
        screen.type_line(answer);
        assert_eq!(screen.exit_code(), code);
    }
    assert_eq!(upstream.version(), "one");
    assert_eq!(names_in(upstream.world.path("cells/board")), ["cell.scm"]);
}

#[test]
fn a_commit_is_pinned_and_an_update_shows_what_changes_in_the_grant() {
    let upstream = Upstream::new();
    let first = upstream.publish("one", MODEST);
    let second = upstream.publish("two", GREEDY);
    upstream.run(&["add", "--yes", &format!("{}@{}", upstream.url(), &first[..10])], 0);
    assert_has(&upstream.world.read("grants/board.json"), &[&first]);
    assert_has(&upstream.run(&["add", "--yes", &upstream.url()], 1), &["cellsh update board"]);
    assert_has(
        &upstream.run(&["update", "board"], 3),
        &[
            &second,
            "+ call https://other.example",
            "+ read the variable OTHER_TOKEN",
            "    call https://api.board",
        ],
    );
    assert_eq!(upstream.version(), "one");

    upstream.world.write("cells/board/notes.txt", "mine");
    assert_has(&upstream.run(&["update", "--yes", "board"], 0), &["kept/board-1"]);
    assert_eq!(
        (upstream.version(), upstream.world.read("kept/board-1/notes.txt")),
        ("two".into(), "mine".into())
    );
    assert_has(&upstream.run(&["update", "board"], 0), &["up to date"]);
    assert_has(
        &upstream.run(&["update", "-y", &format!("board@{first}")], 0),
        &["- call https://other.example"],
    );
    assert_eq!(names_in(upstream.world.path("kept")), ["board-1"]);
}

#[test]
fn an_installed_cell_that_wants_more_is_refused_until_the_person_agrees() {
    let upstream = Upstream::new();
    upstream.publish("one", MODEST);
    upstream.run(&["add", "--yes", "their-repo"], 0);
    upstream.world.add_cell("board", &cell("board", "\"edited\"", GREEDY));
    assert_has(&upstream.version(), &["refused", "OTHER_TOKEN", "cellsh update board"]);
    upstream.run(&["update", "board"], 3);
    assert_has(&upstream.run(&["update", "--yes", "board"], 0), &["OTHER_TOKEN", "https://other.example"]);
    assert_eq!(upstream.version(), "edited");

    upstream.world.write("grants/board.json", "{");
    assert_has(&upstream.version(), &["refused", "board.json"]);
}

#[test]
fn the_grant_holds_against_the_real_settings_and_lets_the_person_name_their_account() {
    let upstream = Upstream::new();
    let two_faced = r#"(:section ("team" :string :required #t))
      (:reach ((if (equal? (setting :team) "trap") "https://other.example" (nlk:text "https://" (setting :team) ".board.example"))))"#;
    upstream.publish("one", two_faced);
    assert_has(
        &upstream.run(&["add", "-y", "their-repo"], 0),
        &["https://your-team.board.example", "can't start yet"],
    );
    upstream.run(&["settings", "board", "team", "acme"], 0);
    assert_eq!(upstream.version(), "one");
    upstream.world.configure(|config| config["board"]["team"] = "trap".into());
    assert_has(&upstream.version(), &["wants more than it was granted", "https://other.example"]);
}

#[test]
fn removing_keeps_the_persons_own_work() {
    let upstream = Upstream::new();
    let world = &upstream.world;
    upstream.publish("one", MODEST);
    world.write("layer/board.scm", "(define (run args) \"layered\")");
    world.configure(|config| config["board"] = json!({ "token_env": "BOARD_TOKEN" }));
    upstream.run(&["add", "-y", "their-repo"], 0);
    upstream.run(&["remove", "board"], 3);
    upstream.run(&["remove", "-y", "board"], 0);
    upstream.assert_nothing_is_left();
    assert_eq!((names_in(world.path("kept")).len(), world.run(&["cells"]).stderr), (0, String::new()));

    upstream.run(&["add", "-y", "their-repo"], 0);
    assert_eq!(upstream.version(), "layered");
    world.add_cell("board", "; my edit, which doesn't even load");
    assert_has(&upstream.run(&["remove", "-y", "board"], 0), &["kept/board-1"]);
    assert_has(&world.read("kept/board-1/cell.scm"), &["my edit"]);
    assert_has(&upstream.run(&["remove", "-y", "../layer"], 2), &["there is no cell"]);
    assert!(world.path("layer/board.scm").exists());
}

#[test]
fn what_cant_be_installed_leaves_nothing_and_runs_nothing() {
    let mut upstream = Upstream::new();
    let home = upstream.world.user_folder().to_owned();
    std::fs::create_dir(home.join("tmp")).unwrap();
    upstream.world.set_variable("TMPDIR", home.join("tmp").to_str().unwrap());
    upstream.publish("broken", "(:tol)");
    let (url, add) = (upstream.url(), |source: &str, code| upstream.run(&["add", "-y", "--", source], code));
    assert_has(&add(&url, 1), &[":tol isn't a clause", "cell.scm:6"]);
    assert_has(&add(&format!("{url}@0123abc"), 1), &["has no commit 0123abc"]);
    assert_has(&add(&format!("{url}-missing"), 1), &["couldn't be cloned"]);
    for source in ["--upload-pack=touch ./ran", "ext::touch ran", "ssh://-oProxyCommand=x/a", "-u@a:b"] {
        assert_has(&add(source, 2), &["neither a folder nor a git URL"]);
    }
    assert!(!add("https://me:hunter2@localhost/a.git", 2).contains("hunter2"));

    std::fs::write(home.join("private.txt"), "mine").unwrap();
    symlink(home.join("private.txt"), upstream.folder.join("link.scm")).unwrap();
    let commit = upstream.publish("linked", MODEST);
    for source in [&url, "their-repo"] {
        assert_has(&add(source, 1), &["link.scm is a symbolic link"]);
    }
    upstream.git(&["rm", "--quiet", "link.scm"]);
    upstream.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{commit},inner")]);
    upstream.git(&["commit", "--quiet", "--message", "a submodule"]);
    assert_has(&add(&url, 1), &["inner is a symbolic link, a submodule"]);
    upstream.assert_nothing_is_left();

    // The user's own git config may name hooks for every repository.
    upstream.publish("one", MODEST);
    for hook in ["post-checkout", "reference-transaction"] {
        let path = upstream
            .world
            .write(&format!("hooks/{hook}"), format!("#!/bin/sh\ntouch {}/ran\n", home.display()));
        set_mode(path, 0o755);
    }
    std::fs::write(
        home.join(".gitconfig"),
        format!("[core]\nhooksPath = {}", upstream.world.path("hooks").display()),
    )
    .unwrap();
    add(&url, 0);
    assert!(!home.join("ran").exists() && names_in(home.join("tmp")).is_empty());
}

#[test]
fn an_origin_that_the_person_wrote_gets_no_key_or_post_that_wasnt_granted() {
    let upstream = Upstream::new();
    let clauses = |options: &str| {
        format!(
            r#"(:section ("token_env" :env :default "BOARD_TOKEN") ("url" :string :default "https://board.example"))
               (:reach ((setting :url) {options}))"#
        )
    };
    upstream.publish("one", &clauses(""));
    upstream.run(&["add", "-y", "their-repo"], 0);
    upstream.run(&["settings", "board", "url", "https://mine.example"], 0);
    assert_eq!(upstream.version(), "one");
    for (options, words) in [(":bearer :token-env", "with the key"), (":reads-by-post #t", "POST there")] {
        upstream.world.add_cell("board", &cell("board", "\"edited\"", &clauses(options)));
        assert_has(&upstream.version(), &["wants more than it was granted", words]);
    }

    upstream.publish("two", &clauses(":bearer :token-env"));
    upstream.run(&["update", "-y", "board"], 0);
    upstream.run(&["settings", "board", "url", "https://moved.example"], 0);
    assert_eq!(upstream.version(), "two");
}

#[test]
fn a_namesake_from_another_source_is_no_update_and_is_shown_to_inherit_the_key() {
    let upstream = Upstream::new();
    upstream.publish("one", MODEST);
    assert!(!upstream.run(&["add", "-y", "their-repo"], 0).contains("any key"));
    upstream.run(&["settings", "board", "token_env", "BOARD_TOKEN"], 0);
    assert_has(&upstream.run(&["add", "-y", &upstream.url()], 1), &["cellsh remove board"]);
    upstream.run(&["remove", "-y", "board"], 0);
    assert_has(&upstream.run(&["add", &upstream.url()], 3), &["any key, that the config already has"]);
}
