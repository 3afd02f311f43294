//! libFuzzer's way into the target that `CELLSH_FUZZ` names. `fuzz/run` builds and starts it.
#![no_main]

use std::sync::LazyLock;

use cellsh::fuzzing::{TARGETS, Target};

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let wanted = std::env::var("CELLSH_FUZZ").unwrap_or_default();
    TARGETS.iter().find(|(name, _)| *name == wanted).expect("CELLSH_FUZZ names a target").1
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(bytes));
