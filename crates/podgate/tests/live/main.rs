//! podgate beside real programs: control planes, a registry, Helm and a browser.

mod audit;
mod caches;
mod cel;
mod charts_and_overlays;
mod constraints;
mod constraints_differential;
mod control_plane;
mod defaults;
mod gatekeeper;
mod images;
mod metadata;
mod mutation;
mod neighbours;
mod operations;
mod pod_security;
mod prediction;
mod recipes;
mod releases;
mod report;
mod signatures;
mod webhook;

#[path = "../support"]
mod support {
    pub mod defaults;
    pub mod echo;
    pub mod images;
    pub mod opa;
    pub mod registry;
    pub mod signatures;
    pub mod yunikorn;
}
