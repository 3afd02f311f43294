//! `cellsh mcp`, through a raw client of each generation of the protocol.

mod calls;
mod offers;
mod questions;
mod sizing;
mod stdio;
