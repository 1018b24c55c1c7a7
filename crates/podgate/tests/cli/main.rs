//! The built binary, run as a user runs it. These tests need nothing else.

mod adopting;
mod audit;
mod cel;
mod check;
mod constraints;
mod docs;
mod encodings;
mod explain;
mod fix;
mod formats;
mod images;
mod kubeconfig;
mod kyverno;
mod leaks;
mod limits;
mod loading;
mod pod;
mod policy_tests;
mod reference;
mod registries;
mod repositories;
mod review;
mod schema;
mod serve;
mod signatures;
mod sigstore;
mod stored;
mod suggest;
mod verify_images;
mod yunikorn;

#[path = "../support"]
mod support {
    pub mod images;
    pub mod manual;
    pub mod signatures;
    pub mod suggestion;
    pub mod yunikorn;
}
