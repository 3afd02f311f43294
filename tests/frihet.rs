//! The frihet cell, and the MCP client beneath it, against the demo endpoint.

mod classes;
mod endpoint;
mod for_a_model;
mod once;
mod real_operations;
mod setup;
mod surface;
