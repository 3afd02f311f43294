//! What the integration tests share.

mod dialects;
mod mcp;
mod probe_cell;
pub mod proxy;
mod screen;
mod scripted;
mod served;
mod world;

pub use dialects::{DIALECTS, Dialect, Entry};
pub use mcp::{Mcp, NEW, OLD, answer_of, consent};
pub use screen::Screen;
pub use scripted::{MODEL_KEY, Scripted, Step};
pub use served::{Served, TOKEN};
pub use world::{Output, World};

/// Asserts that a text holds each of the parts, and shows it whole if not.
#[track_caller]
pub fn assert_has(text: &(impl AsText + ?Sized), parts: &[&str]) {
    let text = text.as_text();
    for part in parts {
        assert!(text.contains(part), "expected {part:?} in:\n{text}");
    }
}

pub trait AsText {
    fn as_text(&self) -> String;
}

impl AsText for str {
    fn as_text(&self) -> String {
        self.to_owned()
    }
}

impl AsText for String {
    fn as_text(&self) -> String {
        self.clone()
    }
}

impl AsText for serde_json::Value {
    fn as_text(&self) -> String {
        self.as_str().map_or_else(|| self.to_string(), str::to_owned)
    }
}

/// Waits for something that another process or thread will do. The limit only ends a broken test.
#[track_caller]
pub fn wait_until(what: &str, mut happened: impl FnMut() -> bool) {
    let began = std::time::Instant::now();
    while !happened() {
        assert!(began.elapsed().as_secs() < 120, "gave up waiting until {what}");
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
}

/// The folder of recorded answers and tables that aren't part of the project.
pub fn reference_data() -> std::path::PathBuf {
    std::env::var_os("CELLSH_REFERENCE_DATA").expect("CELLSH_REFERENCE_DATA names the folder").into()
}
