//! Steel, and the ways round its traps. No other module names a Steel type.
//!
//! Every engine made here has only pure builtins. What else Scheme can do is what its maker binds,
//! and nothing here knows what that is.

mod arguments;
mod brackets;
mod datum;
mod equality;
mod error;
mod lists;
mod numbers;
mod output;
mod parcel;
pub mod reader;
mod recursion;
mod sandbox;
mod source;
mod token;
mod unit;
mod vm;

pub use arguments::{Args, Options};
pub use brackets::Brackets;
pub use datum::{Datum, Function};
pub use error::{Fault, Raise};
pub use output::{check_printed, take_printed};
pub use source::SourceFile;
pub use unit::Unit;
pub use vm::{Outcome, Vm};
