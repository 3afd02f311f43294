//! Imports run one way: down the list of modules in src/lib.rs.

use std::path::Path;

use regex::Regex;

use crate::support::{in_project, read};

/// The top-level modules that a file names, by `crate::` or by climbing out of its own with `super::`.
fn modules_named(text: &str, depth: usize) -> Vec<String> {
    let code: String =
        text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with("//")).collect();
    let from_root =
        Regex::new(&format!(r"(?-u:\b)(?:crate::|(?:super::){{{depth}}})([a-zA-Z0-9_]+|\{{[^;]*)")).unwrap();
    let inner = Regex::new(r"::(\{[^}]*\}|[a-zA-Z0-9_]+)").unwrap();
    let paths = from_root.captures_iter(&code).map(|found| inner.replace_all(&found[1], "").into_owned());
    let words =
        |paths: String| paths.split([' ', '\n', ',', '{', '}']).map(str::to_owned).collect::<Vec<_>>();
    paths.flat_map(words).filter(|word| !word.is_empty()).collect()
}

#[test]
fn a_module_imports_only_from_those_above_it_and_says_what_it_is_for() {
    let root = read(in_project("src/lib.rs"));
    let declared = Regex::new(r"(?m)^(?:pub )?mod (\w+);").unwrap();
    let order: Vec<String> = declared.captures_iter(&root).map(|found| found[1].to_owned()).collect();
    let mut imports = 0;
    for entry in walkdir::WalkDir::new(in_project("src")).into_iter().map(Result::unwrap) {
        let path = entry.path().strip_prefix(in_project("src")).unwrap();
        let own = Path::new(path.iter().next().unwrap_or_default()).with_extension("");
        let Some(place) = order.iter().position(|module| Path::new(module) == own) else { continue };
        if path.extension().is_none_or(|extension| extension != "rs") {
            continue;
        }
        let text = read(entry.path());
        assert!(text.starts_with("//! "), "{} doesn't open with its job", path.display());
        for module in modules_named(&text, path.iter().count() - usize::from(path.ends_with("mod.rs"))) {
            assert!(
                order[..=place].contains(&module),
                "{} imports {module}, which is below it",
                path.display()
            );
            assert!(
                module != "demo" || ["demo", "library", "cli"].contains(&&*order[place]),
                "{}",
                path.display()
            );
            imports += 1;
        }
        assert!(
            order[place] == "scheme" || !text.contains("steel::"),
            "{} names a Steel type",
            path.display()
        );
    }
    assert!(imports > 300, "only {imports} imports were found");
}

#[test]
fn an_import_is_found_however_it_is_written() {
    let text = "use crate::{a, b::{X, y}, c::Z};\nfn f() { crate::d::g(super::super::e::H, super::own) }\n// crate::z";
    assert_eq!(modules_named(text, 2), ["a", "b", "c", "d", "e"]);
}
