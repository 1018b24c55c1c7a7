//! Running a command as a user would, in a scratch folder.

use std::ffi::{OsStr, OsString};
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::{fmt, fs, thread};

use serde_json::Value;
use tempfile::TempDir;

use crate::{Answer, Api, Process, Review, Server, workspace};

/// A program and the scratch folder that it runs in.
///
/// Each setting returns a changed copy, and copies share the folder. So one `Program` can run
/// several commands over the same files.
#[derive(Clone)]
pub struct Program {
    executable: PathBuf,
    folder: Arc<TempDir>,
    working_directory: PathBuf,
    last_args: Vec<OsString>,
    env: Vec<(OsString, OsString)>,
    stdin: Arc<[u8]>,
}

impl Program {
    pub fn new(executable: impl AsRef<Path>) -> Self {
        let folder = TempDir::with_prefix("podgate-test-").expect("a scratch folder");
        // No run may find the developer's own cluster.
        let kubeconfig = ("KUBECONFIG".into(), folder.path().join("kubeconfig").into());
        Self {
            executable: executable.as_ref().into(),
            working_directory: folder.path().into(),
            folder: Arc::new(folder),
            last_args: Vec::new(),
            env: vec![kubeconfig],
            stdin: Arc::default(),
        }
    }

    /// Writes a file into the scratch folder now, making its parent folders.
    pub fn file(&self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().expect("a file name"))
            .and_then(|()| fs::write(&path, contents))
            .unwrap_or_else(|error| panic!("cannot write {name}: {error}"));
        self.clone()
    }

    /// Writes `api`'s identity to the file `kubeconfig`, which `KUBECONFIG` names too.
    pub fn kubeconfig(&self, api: &Api) -> Self {
        self.file("kubeconfig", api.kubeconfig())
    }

    #[must_use]
    pub fn stdin(&self, input: impl AsRef<[u8]>) -> Self {
        Self { stdin: input.as_ref().into(), ..self.clone() }
    }

    /// Adds an argument, such as a path, after those of each run.
    #[must_use]
    pub fn arg(&self, arg: impl AsRef<OsStr>) -> Self {
        let mut program = self.clone();
        program.last_args.push(arg.as_ref().into());
        program
    }

    #[must_use]
    pub fn env(&self, name: &str, value: impl AsRef<OsStr>) -> Self {
        let mut program = self.clone();
        program.env.push((name.into(), value.as_ref().into()));
        program
    }

    /// Runs somewhere other than the scratch folder, such as in the [`workspace`].
    #[must_use]
    pub fn current_dir(&self, directory: impl AsRef<Path>) -> Self {
        Self { working_directory: directory.as_ref().into(), ..self.clone() }
    }

    /// Runs in the workspace's `examples` folder.
    #[must_use]
    pub fn in_examples(&self) -> Self {
        self.current_dir(workspace().join("examples"))
    }

    /// The full path of a file in the scratch folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The text of a file in the scratch folder.
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// The command that a run would start, for a test that needs its own pipes.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(&self.executable);
        command.current_dir(&self.working_directory);
        command.args(args).args(&self.last_args).envs(self.env.iter().cloned());
        command
    }

    /// Runs to the end, whatever the exit code.
    #[track_caller]
    pub fn run(&self, args: &[&str]) -> Output {
        let mut command = self.command(args);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child =
            command.spawn().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
        let mut stdin = child.stdin.take().expect("a pipe");
        let output = thread::scope(|scope| {
            // The program is free to exit without reading its input.
            scope.spawn(move || stdin.write_all(&self.stdin));
            child.wait_with_output().expect("our own child")
        });
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
        let Some(code) = output.status.code() else {
            panic!("{command:?} ended with {}\n{stderr}", output.status)
        };
        Output { code, stdout, stderr }
    }

    /// Starts in the background. Keep this `Program` for as long as the process needs its files.
    pub fn spawn(&self, args: &[&str]) -> Process {
        Process::spawn(&mut self.command(args))
    }

    /// Runs `podgate review ARGS` once over all the requests, and returns their answers in order.
    #[track_caller]
    pub fn review(&self, args: &[&str], requests: &[Review]) -> Vec<Answer> {
        let input: String = requests.iter().map(|request| format!("{request}\n")).collect();
        let replies = self.stdin(input).run(&[&["review", "-"], args].concat()).ok().json_lines();
        assert_eq!(replies.len(), requests.len(), "one response for each request");
        requests.iter().zip(&replies).map(|(request, reply)| Answer::new(request, reply)).collect()
    }

    /// Starts `podgate serve ARGS` on a free port with a fresh certificate, and waits for it.
    pub fn serve(&self, args: &[&str]) -> Server {
        Server::start(self, |address, certificate, key| {
            let tls = ["serve", "--listen", address, "--tls-cert", certificate, "--tls-key", key];
            self.spawn(&[&tls, args].concat())
        })
    }
}

/// How a run ended. Its `Display` shows everything, for assertion messages.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// Asserts exit code 0.
    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert!(self.code == code, "expected exit code {code}, got {self}");
        self
    }

    /// Standard output as one JSON document.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self}"))
    }

    /// Standard output as JSON documents one after another.
    #[track_caller]
    pub fn json_lines(&self) -> Vec<Value> {
        let documents = serde_json::Deserializer::from_str(&self.stdout).into_iter();
        documents.collect::<Result<_, _>>().unwrap_or_else(|error| panic!("{error}: {self}"))
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { code, stdout, stderr } = self;
        write!(f, "exit code {code}\n--- stdout\n{stdout}\n--- stderr\n{stderr}")
    }
}
