//! The language of Kyverno's ClusterPolicy. It knows nothing of podgate's engine.
//!
//! A [`Reader`] compiles each part of a rule once. The parts then run in a [`Scope`], which holds
//! the rule's variables and asks a [`Host`] for the request and the cluster.
#![deny(missing_docs)]

pub mod autogen;
mod conditions;
mod host;
mod kind_pattern;
mod matching;
mod mutate;
mod pattern;
mod reader;
mod resource_path;
mod validate;
mod variables;

pub use conditions::Conditions;
pub use host::{Host, Roles};
pub use kind_pattern::KindPattern;
pub use matching::{Match, Subject, WildSelector};
pub use mutate::Mutation;
pub use podgate_jmespath::{Environment, Error, Result};
pub use reader::{Read, Reader, UsedResource, Uses, known_fields, list};
pub use resource_path::ResourcePath;
pub use validate::{Validation, Verdict};
pub use variables::{Context, Frame, Scope, Substituted, merged};
