//! Defaults, overrides and AppArmor, and the edits that they share with other families.

mod apparmor;
pub(crate) mod bulk;
mod defaults;
mod env;
pub(crate) mod merge;
mod names;
mod overrides;
mod plan;
mod resources;
mod tolerations;

pub(crate) use apparmor::AppArmor;
pub(crate) use defaults::Defaults;
pub(crate) use env::Variable;
pub(crate) use names::{
    AnnotationKey, Annotations, Labels, ObjectName, annotations, as_label_value, distinct, go_bool,
    pairs,
};
pub(crate) use overrides::Overrides;
pub(crate) use plan::Plan;
pub(crate) use resources::Resources;
pub(crate) use tolerations::Toleration;

use super::{Entry, Stage};
use crate::policy::Input;

pub(super) fn load(input: &mut Input<'_>) -> Vec<Entry> {
    let defaults = input.sections(|spec| spec.defaults.clone());
    let overrides = input.sections(|spec| spec.overrides.clone());
    let profiles = input.sections(|spec| spec.app_armor.clone());
    (defaults.map(|(policy, rule)| Entry::new(policy, Stage::Defaults, rule)))
        .chain(overrides.map(|(policy, rule)| Entry::new(policy, Stage::Overrides, rule)))
        .chain(profiles.map(|(policy, rule)| Entry::new(policy, Stage::Overrides, rule)))
        .collect()
}
