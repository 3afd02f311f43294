//! Clocks, memory readings and tables.

use std::time::Instant;

pub fn milliseconds(work: impl FnOnce()) -> f64 {
    let began = Instant::now();
    work();
    began.elapsed().as_secs_f64() * 1000.0
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

/// Resident memory in MiB, child processes included. Pages that they share count for each.
pub fn memory(process: u32) -> f64 {
    sum_over_family(process, "VmRSS:")
}

/// The sum of the most that each has ever had.
pub fn peak_memory(process: u32) -> f64 {
    sum_over_family(process, "VmHWM:")
}

fn sum_over_family(process: u32, field: &str) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
    let kibibytes = status
        .lines()
        .find_map(|line| line.strip_prefix(field)?.trim().trim_end_matches(" kB").parse::<f64>().ok());
    let threads = std::fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let children: String =
        threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("children")).ok()).collect();
    kibibytes.unwrap_or(0.0) / 1024.0
        + children.split_whitespace().map(|child| sum_over_family(child.parse().unwrap(), field)).sum::<f64>()
}

/// Starts a Markdown table.
pub fn heading(title: &str, columns: &[&str]) {
    println!("\n{title}\n\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}
