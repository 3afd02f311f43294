//! An agent shell that embeds Scheme and is extended by *cells*.
//!
//! Rust holds authority (keys, origins, the gate, the journal) and Scheme holds behaviour. A model
//! that works through cellsh can't see a key, can't do anything irreversible without a person, and
//! can't do it twice by accident.

mod answer;
mod cell;
#[doc(hidden)]
pub mod cli;
mod config;
#[doc(hidden)]
pub mod demo;
mod dispatch;
mod eval;
mod home;
mod host;
mod json;
mod limits;
mod model;
mod net;
mod primitives;
mod process;
mod scheme;
mod secrets;
#[cfg(unix)]
mod stdio;
mod store;
mod text;

pub use answer::{Answer, Failure, State, Success};
pub use cell::Effect;
pub use dispatch::{Decision, Event, Operator, Question};
pub use process::init;
