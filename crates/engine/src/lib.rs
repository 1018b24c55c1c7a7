//! podgate's admission engine: policies and a request in, a decision out.
//!
//! A [`Format`] compiles its documents into [`Rule`]s, and the engine runs them. It names no format,
//! does no I/O and reads no clock. What it must know of the world it asks of [`Facts`].
#![deny(missing_docs)]

mod decision;
pub mod facts;
mod format;
mod manifest;
mod needs;
mod pipeline;
pub mod policy;
mod response;
mod rule;

pub use decision::{Action, Attempt, Change, Decision, Finding, Heading, Reason};
pub use facts::{Answer, Facts, Offline, Pending, Unanswered};
pub use format::{Companions, Compiled, Format, PolicyKind, Role, RuleInfo};
pub use jiff::Timestamp;
pub use manifest::{Discovered, Manifest, Submitter, Verdict, Withheld, Written};
pub use needs::{FuturePod, LookUp, Needs, Requests, Target};
pub use pipeline::{LOOK_UP_FAILED, OF_KUBERNETES, Origin, Phase, RULES};
pub use policy::{LoadError, LoadOptions, Loader, Policy, PolicySet, Scope};
pub use response::Response;
pub use rule::{Edits, Event, Findings, Meter, Rule, Stage, View};
