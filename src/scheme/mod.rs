//! Steel, and the ways round its traps. No other module names a Steel type.
//!
//! Every engine made here has only pure builtins. What else Scheme can do is what its maker binds.

mod brackets;
mod datum;
mod equality;
mod lists;
mod numbers;
mod output;
pub mod reader;
mod sandbox;
mod source;
mod token;
mod unit;
mod vm;
mod wear;

pub use brackets::Brackets;
pub use datum::{Datum, Function};
pub use output::{check_printed, take_printed};
pub use source::SourceFile;
pub use unit::Unit;
pub use vm::{Fault, Interrupter, Outcome, Raise, Vm, is_running};
pub use wear::Wear;
