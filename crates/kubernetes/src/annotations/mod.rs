//! The API server's validation of a pod's mirror, AppArmor and seccomp annotations.

mod changes;
mod fields;
mod values;

use std::fmt::Display;

pub use changes::check_update;
pub use fields::check_fields;
use podgate_document::{Node, Path};
pub use values::check_values;

use crate::Pod;
use crate::profile::is_seccomp_annotation;
use crate::words::quoted;

/// What an error is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    /// The annotation that marks a kubelet's mirror pod.
    MirrorPod,
    /// A container's AppArmor annotation.
    AppArmor,
    /// A seccomp annotation.
    Seccomp,
    /// The node of a running pod.
    NodeName,
}

/// One error of the API server's validation.
#[derive(Clone, Debug)]
pub struct FieldError<'a> {
    /// What it is about.
    pub topic: Topic,
    /// The field at fault.
    pub path: Path<'a>,
    /// The API server's words.
    pub message: String,
}

/// A field at fault, and what the API server's errors call it.
#[derive(Clone, Copy)]
struct Field<'a> {
    path: Path<'a>,
    name: &'a str,
}

impl<'a> Field<'a> {
    fn named(node: Node<'a>, name: impl Display) -> Self {
        Self { path: node.path(), name: node.arena().format(name) }
    }

    /// The server leaves `metadata` out of a template's path, and sets off only some keys.
    fn annotation(pod: &Pod<'a>, key: &'a str) -> Self {
        let holder = if pod.node.path().is_root() { pod.metadata } else { pod.node }.path();
        let (open, close) = if is_seccomp_annotation(key) { (".", "") } else { ("[", "]") };
        let arena = pod.node.arena();
        Self {
            path: pod.annotations().path().join(arena, key),
            name: arena.format(format_args!("{holder}.annotations{open}{key}{close}")),
        }
    }

    fn invalid(
        self,
        errors: &mut Vec<FieldError<'a>>,
        topic: Topic,
        value: &str,
        detail: impl Display,
    ) {
        self.report(errors, topic, format_args!("Invalid value: {}: {detail}", quoted(value)));
    }

    fn forbidden(self, errors: &mut Vec<FieldError<'a>>, topic: Topic, detail: impl Display) {
        self.report(errors, topic, format_args!("Forbidden: {detail}"));
    }

    fn report(self, errors: &mut Vec<FieldError<'a>>, topic: Topic, error: impl Display) {
        errors.push(FieldError {
            topic,
            path: self.path,
            message: format!("{}: {error}", self.name),
        });
    }
}
