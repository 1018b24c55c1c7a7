//! What every row starts from: the binaries, the inputs and the way of measuring.

use std::cell::OnceCell;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use podgate_testbed::{Program, Server, tool, workspace};

use crate::inputs::Inputs;
use crate::{Options, Webhook};

pub struct Bench {
    pub options: Options,
    seed: u64,
    podgate: OnceCell<PathBuf>,
    noop: OnceCell<Program>,
}

impl Bench {
    pub fn new(options: Options) -> Self {
        let seed = options.seed.unwrap_or_else(|| fastrand::u64(..1_000_000));
        Self { options, seed, podgate: OnceCell::new(), noop: OnceCell::new() }
    }

    /// A generator that starts from this run's seed.
    pub fn inputs(&self) -> Inputs {
        Inputs::new(self.seed)
    }

    /// The binary under test, in a fresh scratch folder.
    pub fn podgate(&self) -> Program {
        Program::new(self.podgate.get_or_init(|| match &self.options.podgate {
            Some(path) => existing(path),
            None => build_podgate(),
        }))
    }

    /// `podgate serve` with these policy files, each given as YAML or JSON text.
    pub fn serve(&self, policies: &[&str]) -> Webhook {
        let podgate = self.podgate();
        for (index, text) in policies.iter().enumerate() {
            podgate.file(&format!("policies/{index}.yaml"), text);
        }
        Webhook::new("podgate", podgate.serve(&["-p", "policies"]))
    }

    /// A Go webhook that admits every request, on any path, without decoding it.
    pub fn noop(&self) -> Webhook {
        Webhook::new("Go no-op", self.noop_server())
    }

    /// The same as a [`Server`], to register with an API server.
    pub fn noop_server(&self) -> Server {
        // Go builds it into its own scratch folder.
        let go = self.noop.get_or_init(|| {
            let go = Program::new(tool("go")).env("CGO_ENABLED", "0");
            go.arg(self.baseline("noop-webhook.go")).run(&["build", "-o", "noop"]).ok();
            go
        });
        let noop = Program::new(go.path("noop"));
        Server::start(&noop, |address, certificate, key| noop.spawn(&[address, certificate, key]))
    }

    /// A file in the folder of baselines.
    pub fn baseline(&self, name: &str) -> PathBuf {
        let default = workspace().join("crates/bench/baselines");
        existing(&self.options.baselines.as_ref().unwrap_or(&default).join(name))
    }

    /// Measures each side once a round, changing which goes first, and returns their medians.
    pub fn alternate<const N: usize>(&self, sides: [&dyn Fn() -> Duration; N]) -> [Duration; N] {
        let mut samples = [const { Vec::new() }; N];
        for round in 0..self.options.rounds.get() {
            for side in (0..N).map(|turn| (turn + round) % N) {
                samples[side].push(sides[side]());
            }
        }
        samples.map(|mut samples| {
            samples.sort();
            samples[samples.len() / 2]
        })
    }
}

impl fmt::Display for Bench {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let (seed, rounds) = (self.seed, self.options.rounds);
        write!(f, "Seed {seed}; medians of {rounds} rounds; {cores} cores.")?;
        if cfg!(debug_assertions) {
            write!(f, " This is a debug build: add --release for figures that mean something.")?;
        }
        Ok(())
    }
}

fn build_podgate() -> PathBuf {
    let profile = if cfg!(debug_assertions) { "dev" } else { "release" };
    let built = Command::new(env!("CARGO"))
        .args(["build", "--package", "podgate", "--profile", profile])
        .current_dir(workspace())
        .status();
    assert!(built.is_ok_and(|status| status.success()), "cannot build podgate");
    existing(&std::env::current_exe().expect("our own path").with_file_name("podgate"))
}

fn existing(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}
