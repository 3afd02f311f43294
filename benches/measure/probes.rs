//! Clocks, memory readings and tables.

use std::time::Instant;

use crate::support::children_of;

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
    family(process).into_iter().map(|member| mebibytes(member, "VmRSS:")).sum()
}

/// The sum of the most that each has ever had.
pub fn peak_memory(process: u32) -> f64 {
    family(process).into_iter().map(|member| mebibytes(member, "VmHWM:")).sum()
}

/// The milliseconds that a process and its children have computed for, to the nearest ten.
pub fn processor_time(process: u32) -> f64 {
    let ticks = |member| {
        let stat = read(member, "stat");
        let fields = stat.rsplit(')').next().unwrap().split_whitespace();
        // After the name come eleven other fields, and then the ticks in user and in kernel mode.
        fields.skip(11).take(2).map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>()
    };
    family(process).into_iter().map(ticks).sum::<f64>() * 10.0
}

fn read(process: u32, file: &str) -> String {
    std::fs::read_to_string(format!("/proc/{process}/{file}")).unwrap_or_default()
}

fn mebibytes(process: u32, field: &str) -> f64 {
    let kibibytes = |line: &str| line.strip_prefix(field)?.trim().trim_end_matches(" kB").parse().ok();
    read(process, "status").lines().find_map(kibibytes).unwrap_or(0.0) / 1024.0
}

fn family(process: u32) -> Vec<u32> {
    children_of(process).into_iter().flat_map(family).chain([process]).collect()
}

/// Starts a Markdown table.
pub fn heading(title: &str, columns: &[&str]) {
    println!("\n{title}\n\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}
