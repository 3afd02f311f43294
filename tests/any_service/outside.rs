//! Against programs and files that others wrote. `tests/outside/run` installs those, and runs these tests.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::json;

use super::logging_in;
use crate::support::{World, assert_has, in_project, kill, names_in, state, wait_until};

fn installed(path: &str) -> String {
    format!("{}/{path}", std::env::var("CELLSH_OUTSIDE").expect("tests/outside/run sets it"))
}

fn script(name: &str) -> String {
    in_project("tests/outside").join(name).to_str().unwrap().to_owned()
}

#[track_caller]
fn add(world: &World, name: &str, server: &[&str]) {
    let added = world.run(&[&["add", "--yes", "--mcp", name], server].concat());
    assert_eq!(added.code, 0, "{added:#?}");
}

#[test]
#[ignore = "it needs tests/outside/run"]
fn the_reference_servers_from_npm() {
    let world = World::bare();
    let file = world.write("papers/a.txt", "Words");
    add(&world, "all", &["--", &installed("node_modules/.bin/mcp-server-everything")]);
    add(
        &world,
        "files",
        &[
            "--",
            &installed("node_modules/.bin/mcp-server-filesystem"),
            world.path("papers").to_str().unwrap(),
        ],
    );
    let mut server = world.mcp(&["--allow", "all_*"]);
    assert_has(&server.call("all_get-sum", json!({"a": 2, "b": "3"}))["data"]["text"], &["5"]);
    assert_eq!(server.result("all_get-tiny-image", json!({}))["content"][1]["type"], "image");
    assert!(server.call("all_get-structured-content", json!({"location": "Chicago"}))["data"]["structured"]["temperature"].is_number());
    assert_has(&server.call("files_read_text_file", json!({ "path": file }))["data"], &["Words"]);
    let write = json!({"path": file, "content": "Others"});
    assert_eq!(state(&server.call("files_write_file", write.clone())), "needs_approval");
    assert_eq!(
        (state(&world.call_allowed("files_write_file", write)), &*world.read("papers/a.txt")),
        ("ok", "Others")
    );
    assert_eq!(
        world.run(&["doctor", "--json"]).stdout.matches("has the tools that you agreed to").count(),
        2
    );
}

#[test]
#[ignore = "it needs tests/outside/run"]
fn a_server_made_with_the_python_sdk() {
    let (world, python) = (World::bare(), installed("python/bin/python"));
    let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let serving = Command::new(&python)
        .args([script("server.py"), address.port().to_string()])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn();
    let _serving = scopeguard::guard(serving.unwrap(), |mut child| kill(&mut child));
    add(&world, "piped", &["--", &python, &script("server.py")]);
    wait_until("it listens", || std::net::TcpStream::connect(address).is_ok());
    add(&world, "posted", &[&format!("http://{address}/mcp")]);
    for cell in ["piped", "posted"] {
        assert_eq!(world.eval(&format!("({cell}:add 2 :second 3)"))["structured"]["result"], 5);
        assert_has(
            &world.call_allowed(&format!("{cell}_forget"), json!({"what": "it"})),
            &["forgot it", "write_id"],
        );
    }
}

#[test]
#[ignore = "it needs tests/outside/run"]
fn both_flows_and_registration_at_oidc_provider() {
    let issuer = Command::new("node")
        .args([script("issuer.mjs"), installed("")])
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn();
    let mut issuer = scopeguard::guard(issuer.unwrap(), |mut child| kill(&mut child));
    let mut lines = BufReader::new(issuer.stdout.take().unwrap()).lines();
    let origin =
        lines.find_map(|line| Some(line.unwrap().strip_prefix("listening at ")?.to_owned())).unwrap();
    let mut world = World::bare();
    world.set_variable("SKY_SECRET", "theClientsOwnSecret1");
    world.add_cell(
        "sky",
        &format!(
            r#"(define-tool (who) "Who." (GET "mcp"))
               (define-cell sky (:section ("secret_env" :env :default "SKY_SECRET"))
                 (:service "{origin}" :oauth2 (:token-url "{origin}/token" :client-id "app" :client-secret :secret-env)))"#
        ),
    );
    assert_has(&world.call("sky_who", json!({})), &[r#""who":"app""#]);

    let browser = |page: url::Url| {
        assert!(
            Command::new("node").args([&script("browser.mjs"), page.as_str()]).status().unwrap().success()
        )
    };
    for command in [&["add", "--yes", "--mcp", "mine", &format!("{origin}/mcp")][..], &["login", "mine"]] {
        let output = logging_in(&world, command, browser);
        assert_eq!(output.code, 0, "{output:#?}");
    }
    // Its tokens last two seconds, and it ends the whole login if a refresh token is used twice.
    let mut servers = [0; 3].map(|_| world.mcp(&[]));
    for _ in 0..3 {
        std::thread::sleep(std::time::Duration::from_millis(2100));
        let calls = servers.each_mut().map(|server| server.start_call("mine_who", json!({})));
        servers.iter_mut().zip(calls).for_each(|(server, id)| assert_has(&server.answer(id), &["ada"]));
    }
}

#[test]
#[ignore = "it needs tests/outside/run"]
fn real_openapi_files_make_cells_that_pass_their_tests() {
    let github = installed("node_modules/@octokit/openapi/generated/api.github.com.json");
    assert_has(&World::bare().run(&["new", "api", "--openapi", &github]).stderr, &["--only", "issues ("]);
    let mut files = ["issues", "repos", "pulls"].map(|tag| (github.clone(), tag)).to_vec();
    for folder in ["3.0/yaml", "3.1/json"]
        .map(|folder| installed(&format!("node_modules/@readme/oas-examples/{folder}")))
    {
        let is_wanted = |name: &String| {
            std::env::var("CELLSH_EVERY_EXAMPLE").is_ok()
                || ["petstore.", "uspto.", "train-travel.", "star-trek.", "readme."]
                    .iter()
                    .any(|start| name.starts_with(start))
        };
        files.extend(
            names_in(&folder)
                .into_iter()
                .filter(is_wanted)
                .filter(|name| !name.starts_with("webhooks"))
                .map(|name| (format!("{folder}/{name}"), "*")),
        );
    }
    let failed = files.iter().filter_map(|(file, only)| {
        let world = World::bare();
        let outputs =
            [world.run(&["new", "api", "--openapi", file, "--only", only]), world.run(&["test", "api"])];
        println!("{file} {only}: {}", outputs[0].stdout.lines().nth(1).unwrap_or_default());
        outputs.into_iter().find(|output| output.code != 0).map(|output| format!("{file} {only}: {output:?}"))
    });
    assert_eq!(Vec::from_iter(failed).join("\n"), "");
}
