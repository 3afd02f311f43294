//! Child processes: what they printed, what they started, and ending them.

use std::process::{Child, Command};

use serde_json::Value;

/// The real binary. `.ci/run` names the copy that it installs.
pub const CELLSH: &str = match option_env!("CELLSH_INSTALLED") {
    Some(installed) => installed,
    None => env!("CARGO_BIN_EXE_cellsh"),
};

#[derive(Debug)]
pub struct Output {
    /// -1 if a signal ended it.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// Runs a command to its end.
    pub fn of(command: &mut Command) -> Self {
        Self::wait_for(command.spawn().unwrap())
    }

    pub fn wait_for(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("stdout isn't JSON ({error}): {self:#?}"))
    }
}

/// Ends a process as `kill -9` does. It never panics, since a failing test calls it while unwinding.
pub fn kill(child: &mut Child) {
    let _ = child.kill();
    let _ = child.wait();
}

/// It reads `/proc`, so it works only on Linux.
fn children_of(parent: u32) -> Vec<u32> {
    let is_child = |process: &u32| {
        let status = std::fs::read_to_string(format!("/proc/{process}/status"));
        status.is_ok_and(|status| status.contains(&format!("PPid:\t{parent}\n")))
    };
    let entries = std::fs::read_dir("/proc").unwrap().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).filter(is_child).collect()
}

/// The process and all its descendants, itself last.
pub fn family(process: u32) -> Vec<u32> {
    fn look(process: u32) -> Vec<u32> {
        children_of(process).into_iter().flat_map(look).chain([process]).collect()
    }
    // One look can miss a process whose parent ends meanwhile.
    std::iter::repeat_with(|| [look(process), look(process)]).find(|[first, second]| first == second).unwrap()
        [0]
    .clone()
}

/// The resident memory of a process and its descendants, in MiB. A page that some of them share counts once.
/// `kind` is `Pss:`, or `Pss_Anon:` to leave out the program's own pages.
pub fn memory(process: u32, kind: &str) -> f64 {
    let kibibytes = |member: u32| {
        let totals = std::fs::read_to_string(format!("/proc/{member}/smaps_rollup")).ok()?;
        totals
            .lines()
            .find_map(|line| line.strip_prefix(kind)?.trim().trim_end_matches(" kB").parse::<f64>().ok())
    };
    family(process).into_iter().filter_map(kibibytes).sum::<f64>() / 1024.0
}
