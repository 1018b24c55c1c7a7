//! What a running process has used, from /proc.

use std::time::Duration;

/// User and system time of all its threads, in steps of 10 ms.
pub fn cpu_time(pid: u32) -> Duration {
    const TICK: Duration = Duration::from_millis(10);
    let stat = read(pid, "stat");
    // `utime` and `stime` are fields 14 and 15. Field 2 is a name in brackets, spaces and all.
    let fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
    TICK * fields.skip(11).take(2).map(|ticks| ticks.parse::<u32>().expect("ticks")).sum::<u32>()
}

/// The most that it has had resident, in bytes.
pub fn peak_memory(pid: u32) -> u64 {
    memory(pid, "VmHWM:")
}

/// What it has resident now, in bytes.
pub fn resident_memory(pid: u32) -> u64 {
    memory(pid, "VmRSS:")
}

fn memory(pid: u32, field: &str) -> u64 {
    let status = read(pid, "status");
    let kibibytes = status.split_whitespace().skip_while(|&word| word != field).nth(1);
    kibibytes.and_then(|number| number.parse::<u64>().ok()).expect("a running process") << 10
}

fn read(pid: u32, file: &str) -> String {
    let path = format!("/proc/{pid}/{file}");
    std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path}: {error}"))
}
