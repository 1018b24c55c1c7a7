//! Judging manifests in files, Helm charts and Kustomize overlays; reporting on them; fixing them.
//!
//! A [`Check`] selects what its paths stand for, renders the charts and overlays with their own
//! programs, judges each object, and traces each finding back to the line that somebody wrote.

#![deny(missing_docs)]

pub mod baseline;
pub mod batch;
pub mod config;
mod examine;
mod fix;
mod helm;
mod judge;
mod kustomize;
mod neighbours;
mod renderer;
pub mod report;
mod run;
mod select;
pub mod status;
mod unjudged;
pub mod variables;

pub use fix::{Fixing, Reach, Tally};
pub use renderer::RenderArgs;
pub use run::{Check, Checked};
