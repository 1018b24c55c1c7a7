//! The parts of an error, as the originals word them.

use std::fmt::{self, Display};

use podgate_document::{Node, Path};

use super::{Objection, Place, Trial};
use crate::psp_scc::system::System;

pub(super) const GRANT_ANOTHER: &str = "remove it, or grant a policy that allows it";

impl<'a> Trial<'_, 'a> {
    /// Where the original says that `field` of a security context is.
    pub(super) fn at(&self, place: Place<'_, 'a>, field: impl Display) -> impl Display {
        let (system, policy) = (self.system, self.policy);
        let container = place.map(|member| member.container.node.path());
        fmt::from_fn(move |f| match (system, container) {
            (System::Psp, None) => write!(f, "spec.securityContext.{field}"),
            (System::Psp, Some(path)) => write!(f, "{path}.securityContext.{field}"),
            (System::Scc, None) => {
                write!(f, "provider {}: .spec.securityContext.{field}", policy.name)
            }
            (System::Scc, Some(path)) => {
                write!(f, "provider {}: .{}.{field}", policy.name, within_spec(path))
            }
        })
    }

    /// Where the original says that a field outside the security contexts is.
    pub(super) fn at_path(&self, path: impl Display) -> impl Display {
        let (system, policy) = (self.system, self.policy);
        fmt::from_fn(move |f| match system {
            System::Psp => write!(f, "{path}"),
            System::Scc => write!(f, "provider {}: .{path}", policy.name),
        })
    }

    /// Kubernetes' `Invalid value` error.
    pub(super) fn invalid(
        &self,
        node: Node<'a>,
        at: impl Display,
        value: impl Display,
        detail: impl Display,
    ) -> Objection<'a> {
        self.objection(node, format_args!("{at}: Invalid value: {value}: {detail}"))
    }

    pub(super) fn objection(&self, node: Node<'a>, error: impl Display) -> Objection<'a> {
        Objection { path: node.path(), error: self.arena.format(error), help: "" }
    }
}

impl<'a> Objection<'a> {
    pub(super) fn help(self, help: &'a str) -> Self {
        Self { help, ..self }
    }
}

/// A value of the pod's that an error may repeat for each container, and so must be short.
pub(super) fn inheritable(value: &str) -> &str {
    &value[..value.floor_char_boundary(256)]
}

/// `containers[0]`, from `spec.containers[0]`.
pub(super) fn within_spec(path: Path<'_>) -> String {
    path.to_string().trim_start_matches("spec.").into()
}

/// Items with something between them. Unlike a message's own lists, these come from a policy.
pub(super) fn joined<T: Display>(
    items: impl IntoIterator<Item = T, IntoIter: Clone>,
    between: &str,
) -> impl Display {
    let items = items.into_iter();
    fmt::from_fn(move |f| {
        let mut items = items.clone().enumerate();
        items.try_for_each(|(index, item)| {
            write!(f, "{}{item}", if index > 0 { between } else { "" })
        })
    })
}
