//! Cases for a property, drawn all at once so that one run of the binary can work through them.

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;

pub fn draw<S: Strategy>(runner: &mut TestRunner, strategy: &S, count: usize) -> Vec<S::Value> {
    (0..count).map(|_| strategy.new_tree(runner).unwrap().current()).collect()
}
