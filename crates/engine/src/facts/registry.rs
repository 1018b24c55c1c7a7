//! What image registries hold.

use super::Offline;

pub trait Registry {}

impl Registry for Offline<'_> {}
