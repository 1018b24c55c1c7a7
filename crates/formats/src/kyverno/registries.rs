//! The look-ups in registries of one policy's run on one request.

use std::cell::RefCell;
use std::sync::Arc;

use podgate_document::Path;
use podgate_engine::{Action, Findings, View};
use podgate_kubernetes::image::Reference;
use podgate_signatures::{Requirement, Statements};

use crate::common::registry::{LookUps, Miss};

pub(super) struct Registries<'v, 'a> {
    view: &'v View<'a>,
    look_ups: RefCell<LookUps<'a>>,
}

impl<'v, 'a> Registries<'v, 'a> {
    pub fn new(view: &'v View<'a>) -> Self {
        Self { view, look_ups: RefCell::default() }
    }

    pub fn digest(&self, path: Path<'a>, image: &Reference<'a>) -> Result<Arc<str>, Miss> {
        self.look_ups.borrow_mut().digest(self.view, path, image)
    }

    pub fn verify(
        &self,
        path: Path<'a>,
        image: &Reference<'a>,
        requirement: &Requirement,
    ) -> Result<Statements, Miss> {
        self.look_ups.borrow_mut().verify(self.view, path, image, requirement)
    }

    /// Whether podgate lets the policy change objects.
    pub fn may_change(&self) -> bool {
        self.view.policy().action == Action::Deny
    }

    /// Reports each old answer that was used.
    pub fn warn(&self, findings: &mut Findings<'a>) {
        self.look_ups.borrow_mut().warn(findings);
    }
}
