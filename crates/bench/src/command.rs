//! Timing a command from start to exit.

use std::process::Stdio;
use std::time::{Duration, Instant};

use podgate_testbed::Program;

use crate::{Bench, Comparison};

/// A command line, and what shows that it did its job.
pub struct Run<'a> {
    name: &'a str,
    program: Program,
    args: Vec<&'a str>,
    code: i32,
    prints: &'a str,
    prepare: Box<dyn Fn() + 'a>,
}

impl<'a> Run<'a> {
    /// `name` is what the table calls it when it is the baseline. It must exit with 0.
    pub fn new(name: &'a str, program: &Program, args: &[&'a str]) -> Self {
        let (program, args) = (program.clone(), args.into());
        Self { name, program, args, code: 0, prints: "", prepare: Box::new(|| {}) }
    }

    pub fn exits(self, code: i32) -> Self {
        Self { code, ..self }
    }

    /// Text that its output must hold.
    pub fn prints(self, prints: &'a str) -> Self {
        Self { prints, ..self }
    }

    /// Untimed work before each run, such as restoring the files that it edits.
    pub fn after(self, prepare: impl Fn() + 'a) -> Self {
        Self { prepare: Box::new(prepare), ..self }
    }

    pub fn wall_time(&self) -> Duration {
        (self.prepare)();
        let mut command = self.program.command(&self.args);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let start = Instant::now();
        let status = command.status().expect("a program that starts");
        let time = start.elapsed();
        assert_eq!(status.code(), Some(self.code), "{command:?}");
        time
    }

    /// Runs once under GNU time, checks the output, and returns the peak memory in bytes.
    pub fn peak_memory(&self) -> u64 {
        (self.prepare)();
        let command = self.program.command(&self.args);
        let mut time =
            Program::new("time").current_dir(command.get_current_dir().expect("a folder"));
        for (name, value) in command.get_envs() {
            time = time.env(&name.to_string_lossy(), value.unwrap_or_default());
        }
        let words = [command.get_program()].into_iter().chain(command.get_args());
        let time = words.fold(time, |time, word| time.arg(word));

        let report = time.path("peak").display().to_string();
        let output = time.run(&["--quiet", "--format=%M", "--output", &report]);
        let printed = output.stdout.contains(self.prints) || output.stderr.contains(self.prints);
        assert!(
            output.code == self.code && printed,
            "expected exit code {} and {:?} from {command:?}, got {}:\n{:.2000}\n{:.2000}",
            self.code,
            self.prints,
            output.code,
            output.stderr,
            output.stdout,
        );
        time.read("peak").trim().parse::<u64>().expect("kibibytes") << 10
    }
}

impl Bench {
    pub fn compare_runs(&self, ours: &Run, baseline: &Run) -> Comparison {
        // This first run also warms the page cache.
        let peaks = [ours, baseline].map(Run::peak_memory);
        let times = self.alternate([&|| ours.wall_time(), &|| baseline.wall_time()]);
        Comparison { beside: baseline.name.into(), timed: "wall time", times, peaks }
    }
}
