//! Image registries.

use podgate_engine::facts::Registry;

use super::Asking;

#[derive(Clone, Debug, Default, clap::Args)]
pub struct RegistryArgs {}

pub struct Registries;

impl Registries {
    pub fn new(_: &RegistryArgs, _is_online: bool) -> anyhow::Result<Self> {
        Ok(Self)
    }
}

impl Registry for Asking<'_> {}
