//! Gatekeeper's ConstraintTemplates, constraints, mutators and ExpansionTemplates.
//!
//! A [`template`] holds code, a [`constraint`] says where that runs and with which parameters, and
//! a [`review`] is what it runs on. [`Gator`] runs them as Gatekeeper's own test tool does.

mod admission;
mod catalog;
mod companions;
mod config;
mod constraint;
mod expansion;
mod gator;
mod inventory;
mod matching;
mod mutation;
mod requests;
mod review;
mod template;

use std::sync::Arc;

use podgate_document::{Invalid, Node, Value};
use podgate_engine::{Companions, Compiled, Format, Loader, PolicyKind, Role, RuleInfo};

use self::config::Config;
use self::constraint::Constraint;
use self::expansion::Expansions;
pub use self::gator::{Gator, GatorError};
use self::mutation::Mutators;
use self::template::Template;
use crate::common::cel::read::name_of;

const TEMPLATE: PolicyKind =
    PolicyKind::new("templates.gatekeeper.sh", "ConstraintTemplate", Role::Support);
const CONSTRAINT: PolicyKind = PolicyKind::new("constraints.gatekeeper.sh", "*", Role::Policy);
const EXPANSION: PolicyKind =
    PolicyKind::new("expansion.gatekeeper.sh", "ExpansionTemplate", Role::Support)
        .served_as("expansiontemplate");
const CONFIG: PolicyKind =
    PolicyKind::new("config.gatekeeper.sh", "Config", Role::Support).namespaced();
const SYNC_SET: PolicyKind = PolicyKind::new("syncset.gatekeeper.sh", "SyncSet", Role::Support);
const ASSIGN: PolicyKind =
    PolicyKind::new("mutations.gatekeeper.sh", "Assign", Role::Policy).served_as("assign");
const ASSIGN_IMAGE: PolicyKind =
    PolicyKind { name: "AssignImage", ..ASSIGN }.served_as("assignimage");
const ASSIGN_METADATA: PolicyKind =
    PolicyKind { name: "AssignMetadata", ..ASSIGN }.served_as("assignmetadata");
const MODIFY_SET: PolicyKind = PolicyKind { name: "ModifySet", ..ASSIGN }.served_as("modifyset");

/// Gatekeeper's limit on the name of a constraint, a mutator or an ExpansionTemplate.
const MAX_NAME: usize = 63;

pub(crate) struct Gatekeeper;

impl Format for Gatekeeper {
    fn name(&self) -> &'static str {
        "gatekeeper"
    }

    fn kinds(&self) -> &'static [PolicyKind] {
        &[
            TEMPLATE,
            CONSTRAINT,
            EXPANSION,
            CONFIG,
            SYNC_SET,
            ASSIGN,
            ASSIGN_IMAGE,
            ASSIGN_METADATA,
            MODIFY_SET,
        ]
    }

    fn rules(&self) -> &'static [RuleInfo] {
        catalog::RULES
    }

    fn compile(&self, loader: &mut Loader<'_>) -> Vec<Compiled> {
        let templates = loader.take(&TEMPLATE, Template::read);
        let constraints = loader.take(&CONSTRAINT, |object| Constraint::read(object, &templates));
        let shared = Arc::new(Shared {
            config: Config::load(loader),
            expansions: Expansions(loader.take(&EXPANSION, expansion::Expansion::read)),
            mutators: Mutators::load(loader),
        });
        for constraint in &constraints {
            constraint.notes(&shared.config).for_each(|note| loader.note(note));
        }
        let constraints = constraints.into_iter().map(|it| admission::validating(it, &shared));
        admission::mutating(&shared).into_iter().chain(constraints).collect()
    }

    fn companions(&self, document: Value<'_>, error: Option<&str>) -> Companions {
        companions::of(document, error)
    }
}

/// What every constraint depends on.
#[derive(Default)]
struct Shared {
    config: Config,
    expansions: Expansions,
    mutators: Mutators,
}

/// The name of a constraint, a mutator or an ExpansionTemplate.
fn short_name<'a>(object: Node<'a>) -> Result<&'a str, Invalid<'a>> {
    match name_of(object)? {
        name if name.len() <= MAX_NAME => Ok(name),
        _ => Err(object
            .get("metadata")
            .get("name")
            .invalid(format_args!("a name has at most {MAX_NAME} characters"))),
    }
}
