//! podgate on other projects' public policies and manifests.

mod cel;
mod constraints;
mod defaults;
mod fix;
mod gatekeeper;
mod kyverno;
mod manifests;
mod pod_security;
mod sigstore;
mod suggest;

#[path = "../support"]
mod support {
    pub mod defaults;
    pub mod echo;
    pub mod images;
    pub mod opa;
    pub mod signatures;
    pub mod suggestion;
}
