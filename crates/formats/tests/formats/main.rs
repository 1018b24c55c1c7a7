//! Each format, run by the engine.

mod admission;
mod annotations;
mod binding;
mod builds;
mod catalog;
mod cel;
mod edits;
mod exceptions;
mod fix;
mod images;
mod images_openshift;
mod images_references;
mod kyverno;
mod layers;
mod legacy;
mod loading;
mod neighbours;
mod pod_security;
mod psp;
mod rbac;
mod scc;
mod support;
mod updates;
mod well_formed;
mod workloads;
mod yunikorn;
