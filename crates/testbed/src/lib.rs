//! Real control planes and podgate processes, for tests and benchmarks.
//!
//! Everything here is synchronous, stays on loopback, stops when dropped, and panics with the
//! cause when something is missing or goes wrong. Objects are [`serde_json::Value`]s.
//!
//! | To | Use |
//! | --- | --- |
//! | Run a command of the binary | [`podgate!`], which gives a [`Program`] |
//! | Judge admission requests | [`Review`], then [`Program::review`] or [`Server::validate`] |
//! | Run the webhook | [`Program::serve`], then [`Server::register`] |
//! | Ask a real API server | [`ControlPlane`] and its [`Api`] |
//! | Push and sign images | [`Registry`] and [`Cosign`] |
//! | Script any other server | [`mock::Mock`] |
//! | Generate pods | [`Pods`] |
//! | Wait for something | [`eventually`] |
//! | Share one setup between scenarios | [`scenarios!`] |
//!
//! ```no_run
//! use podgate_testbed::{ControlPlane, Program, Review, pod};
//!
//! // In the binary's own tests this is `podgate!()`.
//! let podgate = Program::new("target/debug/podgate");
//! let web = pod("team", "web");
//!
//! let checked = podgate.file("web.json", web.to_string()).run(&["check", "web.json"]);
//! assert_eq!(checked.code, 0, "{checked}");
//!
//! let answers = podgate.review(&["--level", "restricted"], &[Review::create(&web)]);
//! assert!(answers[0].denial().contains("runAsNonRoot != true"));
//!
//! let cluster = ControlPlane::start();
//! cluster.api.namespace("team", &[]);
//! let server = podgate.serve(&["--level", "restricted"]);
//! server.register(&cluster.api, &["pods"]);
//! assert!(cluster.api.dry_run().create(&web).denial().contains("runAsNonRoot != true"));
//! ```

mod api;
mod control_plane;
pub mod gatekeeper;
mod https;
mod installed;
pub mod mock;
mod pods;
mod policies;
mod process;
mod program;
mod registry;
mod resource;
mod review;
mod scenarios;
mod server;
mod usage;
mod wait;
mod webhooks;

pub use api::Api;
pub use control_plane::{ControlPlane, ControlPlaneBuilder, Version};
pub use https::{Https, Identity, Reply, read_reply};
pub use installed::{conformance, files_under, tool, workspace};
pub use pods::{Pods, host_pid_pod, pod, seed, workload};
pub use policies::SLOW_POLICY;
pub use process::{Process, free_port};
pub use program::{Output, Program};
pub use registry::{Cosign, Registry, sha256};
pub use resource::path_of;
pub use review::{Answer, Review};
pub use scenarios::run_scenarios;
pub use server::Server;
pub use usage::{cpu_time, peak_memory, resident_memory};
pub use wait::eventually;
pub use webhooks::{Registration, Webhooks};

/// The podgate binary that Cargo built for this integration test, as a [`Program`].
#[macro_export]
macro_rules! podgate {
    () => {
        $crate::Program::new(env!("CARGO_BIN_EXE_podgate"))
    };
}

/// JSON documents one after another, as kubectl and podgate read them from one file.
pub fn json_lines<'a>(objects: impl IntoIterator<Item = &'a serde_json::Value>) -> String {
    objects.into_iter().map(|object| format!("{object}\n")).collect()
}
