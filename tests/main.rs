//! The integration tests, in one binary to keep link time down.
#![cfg(unix)]
#![allow(clippy::disallowed_methods, reason = "tests are clients of their own")]

mod demo;
mod shell;
mod support;
