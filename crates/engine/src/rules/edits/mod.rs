//! Defaults, overrides and AppArmor, and the edits that they share with other families.

mod apparmor;
mod defaults;
mod env;
mod names;
mod overrides;
mod plan;
mod resources;
mod tolerations;

pub(crate) use apparmor::AppArmor;
pub(crate) use defaults::Defaults;
pub(crate) use env::Variable;
pub(crate) use names::{
    AnnotationKey, Annotations, Labels, ObjectName, annotations, as_label_value, distinct, pairs,
};
pub(crate) use overrides::Overrides;
pub(crate) use plan::Plan;
pub(crate) use resources::Resources;
pub(crate) use tolerations::Toleration;

use super::{Entry, Stage};
use crate::policy::Input;

pub(super) fn load(input: &mut Input<'_>) -> Vec<Entry> {
    let mut entries = input.entries(Stage::Defaults, |spec| spec.defaults.clone());
    entries.extend(input.entries(Stage::Overrides, |spec| spec.overrides.clone()));
    entries.extend(input.entries(Stage::Overrides, |spec| spec.app_armor.clone()));
    entries
}
