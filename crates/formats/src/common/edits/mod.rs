//! Settings that a policy writes into pods, and the plan by which it writes them.

mod env;
mod names;
mod plan;
mod resources;
mod tolerations;

pub(crate) use env::Variable;
pub(crate) use names::{
    AnnotationKey, Annotations, ContainerName, Labels, ObjectName, annotations, as_label_value,
    distinct, pairs,
};
pub(crate) use plan::Plan;
pub(crate) use resources::Resources;
pub(crate) use tolerations::Toleration;
