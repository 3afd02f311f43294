//! The fuzzer's seeds, and each input that it has found a fault with, go through their targets.

use cellsh::fuzzing::TARGETS;

use crate::support::{in_project, names_in};

#[test]
fn each_seed_passes_its_target() {
    for (name, target) in TARGETS {
        let folder = in_project("fuzz/seeds").join(name);
        let seeds = names_in(&folder);
        assert!(!seeds.is_empty(), "{name} has no seeds");
        for seed in seeds {
            println!("{name}/{seed}");
            target(&std::fs::read(folder.join(seed)).unwrap());
        }
    }
}
