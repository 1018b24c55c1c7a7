//! The Pod Security Standards, in the API server's words.

mod checks;
mod labels;
mod offence;
mod standard;

pub use checks::{Check, failed};
pub use labels::Modes;
pub use offence::{Offence, Offences, Owner};
pub use standard::{Level, Standard, Version};

use crate::Pod;

impl Level {
    /// The tightest level that a defaulted pod or template meets.
    pub fn met_by(pod: &Pod<'_>, version: Version) -> Self {
        let meets =
            |&level: &Self| checks::failed(pod, Standard { level, version }).next().is_none();
        [Self::Restricted, Self::Baseline].into_iter().find(meets).unwrap_or_default()
    }
}
