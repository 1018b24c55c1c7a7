//! Generated requests go to a real kube-apiserver and to podgate, and the answers must agree.
//!
//! `PODGATE_SEED` chooses other inputs.

mod annotations;
mod anti_affinity;
mod namespaces;
mod oracle;
mod standards;
