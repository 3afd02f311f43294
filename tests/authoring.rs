//! Making cellsh one's own: the layer, a cell's life, writing and testing cells, and managing them.

mod install;
mod kit;
mod layer;
mod life;
mod model;
mod overreach;
mod setup;

use std::path::Path;

/// A cell with one tool, `NAME_run`, whose body is `body`, and any further clauses.
fn cell(name: &str, body: &str, clauses: &str) -> String {
    format!(
        "(define-contract request (\"text\" :string :default \"\"))\n(define (run args)\n  {body})\n\
         (define-cell {name}\n  (:tool \"{name}_run\" request run :effect :read)\n  {clauses})\n"
    )
}

fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.as_ref().display()))
}

/// The names in a folder, hidden ones too. A missing folder has none.
fn names_in(folder: impl AsRef<Path>) -> Vec<String> {
    let entries = std::fs::read_dir(folder).into_iter().flatten();
    let mut names: Vec<String> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn the_reference_of_primitives_is_what_the_table_says() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/primitives.md");
    if std::env::var_os("CELLSH_REGENERATE").is_some() {
        std::fs::write(path, cellsh::reference()).unwrap();
    }
    assert!(
        read(path) == cellsh::reference(),
        "docs/primitives.md is out of date. Regenerate it: CELLSH_REGENERATE=1 cargo test the_reference"
    );
}

#[test]
fn the_guide_quotes_the_example_as_it_is() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let example = ["cell.scm", "test/issues.scm"]
        .map(|file| read(root.join("examples/cells/github").join(file)))
        .concat();
    let guide = read(root.join("docs/writing-cells.md"));
    let blocks: Vec<&str> =
        guide.split("```scheme\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    assert!(blocks.len() > 3);
    for paragraph in blocks.iter().flat_map(|block| block.split("\n\n")) {
        assert!(example.contains(paragraph.trim()), "the example doesn't have:\n{paragraph}");
    }
}
