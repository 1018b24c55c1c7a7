//! What the YuniKorn scheduler makes of a configuration.

use super::Offline;

pub trait Scheduler {}

impl Scheduler for Offline<'_> {}
