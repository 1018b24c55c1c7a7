//! Background processes that never outlive their test, and ports for them to listen on.

use std::fs::{self, File};
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Mutex;

use tempfile::TempDir;

use crate::eventually;

/// A loopback port that stays reserved for this process, even while nothing listens on it.
pub fn free_port() -> u16 {
    // Below the range of outgoing connections, and locked against tests in other processes.
    const PORTS: std::ops::Range<u16> = 20_000..30_000;
    static RESERVED: Mutex<Vec<File>> = Mutex::new(Vec::new());

    let reserve = |port: &u16| {
        let lock = File::create(std::env::temp_dir().join(format!("podgate-port-{port}"))).ok()?;
        lock.try_lock().ok()?;
        TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).ok()?;
        RESERVED.lock().ok()?.push(lock);
        Some(())
    };
    PORTS.into_iter().find(|port| reserve(port).is_some()).expect("a free loopback port")
}

/// A running program with its output captured. Dropping it kills it.
pub struct Process {
    name: String,
    child: Child,
    /// Cleans up when the test ends without dropping us: killed, or holding us in a `static`.
    watchdog: Child,
    scratch: TempDir,
}

impl Process {
    /// Starts `command`, in a scratch folder unless it names a working directory.
    pub fn spawn(command: &mut Command) -> Self {
        let name = command.get_program().display().to_string();
        let scratch = TempDir::with_prefix("podgate-process-").expect("a scratch folder");
        let log = File::create(scratch.path().join("log")).expect("a log file");
        if command.get_current_dir().is_none() {
            command.current_dir(&scratch);
        }
        let child = command
            .stdin(Stdio::null())
            .stdout(log.try_clone().expect("a log file"))
            .stderr(log)
            .spawn()
            .unwrap_or_else(|error| panic!("cannot start {name}: {error}"));
        let watchdog = Command::new("sh")
            .args(["-c", r#"read -r _; kill -KILL "$0"; rm -rf "$1""#, &child.id().to_string()])
            .arg(scratch.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .expect("sh");
        Self { name, child, watchdog, scratch }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// A folder that goes away with the process.
    pub(crate) fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    /// Standard output and standard error so far.
    pub fn log(&self) -> String {
        let log = fs::read(self.scratch.path().join("log")).unwrap_or_default();
        String::from_utf8_lossy(&log).into_owned()
    }

    /// Sends a signal such as `TERM` or `STOP`, without waiting for its effect.
    pub fn signal(&mut self, signal: &str) {
        assert!(self.exit_status().is_none(), "{} has already exited", self.name);
        let pid = self.pid().to_string();
        let sent = Command::new("sh").args(["-c", r#"kill -s "$0" "$1""#, signal, &pid]).status();
        assert!(sent.is_ok_and(|status| status.success()), "cannot signal {}", self.name);
    }

    /// Sends SIGTERM and waits for the exit.
    pub fn terminate(&mut self) -> ExitStatus {
        self.signal("TERM");
        self.wait()
    }

    pub fn wait(&mut self) -> ExitStatus {
        eventually(&format!("{} exits", self.name), || self.exit_status().is_some());
        self.exit_status().expect("it has exited")
    }

    /// `None` while it runs.
    fn exit_status(&mut self) -> Option<ExitStatus> {
        let status = self.child.try_wait().expect("our own child")?;
        // From here on the process id may be someone else's.
        kill(&mut self.watchdog);
        Some(status)
    }

    /// Waits for `ready`, and fails at once if the process exits first.
    pub fn wait_until(&mut self, mut ready: impl FnMut() -> bool) {
        eventually(&format!("{} is ready", self.name), || {
            if let Some(status) = self.exit_status() {
                panic!("{} ended before it was ready: {status}", self.name);
            }
            ready()
        });
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        kill(&mut self.watchdog);
        kill(&mut self.child);
        if std::thread::panicking() {
            let log = self.log();
            let lines: Vec<_> = log.lines().collect();
            let tail = lines[lines.len().saturating_sub(10)..].join("\n");
            eprintln!("--- end of the log of {}\n{tail}", self.name);
        }
    }
}

fn kill(child: &mut Child) {
    // Both fail only when the child is already gone.
    let _ = child.kill();
    let _ = child.wait();
}
