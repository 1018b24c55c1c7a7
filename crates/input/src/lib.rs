//! Files, folders and standard input, read as kubectl reads them, and the policies that they hold.

#![deny(missing_docs)]

mod exclude;
mod file;
mod find;
mod intent;
pub mod paths;
pub mod pem;
mod policies;
mod policy_files;
mod problem;
mod progress;
pub mod secrets;
mod text;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use exclude::Exclusions;
pub use file::File;
pub use find::{CHART, KUSTOMIZATIONS, find, find_policies, ignored_workload, or_default};
use podgate_document::Source;
pub use policies::{ClusterRelease, Loaded, PolicyArgs};
pub use policy_files::check_mounted_key;
pub use problem::{Place, Problem, Problems};
pub use progress::Progress;
pub use text::{Text, counted, printable};

/// No manifest comes near this, and a file of it still fits in memory.
pub const MAX_FILE_BYTES: u64 = 256 << 20;

/// The name that standard input goes by.
pub const STDIN: &str = "<stdin>";

/// Something to read manifests from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// Standard input.
    Stdin,
    /// A file that the user named.
    Named(PathBuf),
    /// A file in a folder, which may be meant for some other program.
    Found(PathBuf),
}

impl Input {
    /// What to call it in a message.
    pub fn name(&self) -> String {
        match self {
            Self::Stdin => STDIN.into(),
            Self::Named(path) | Self::Found(path) => path.display().to_string(),
        }
    }

    /// None for standard input.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Stdin => None,
            Self::Named(path) | Self::Found(path) => Some(path),
        }
    }

    /// The same input, as if it had been found in a folder.
    pub fn into_found(self) -> Self {
        if let Self::Named(path) = self { Self::Found(path) } else { self }
    }

    /// Opens it, for a command that streams.
    pub fn reader(&self) -> std::io::Result<Box<dyn Read>> {
        Ok(match self {
            Self::Stdin => Box::new(std::io::stdin()),
            Self::Named(path) | Self::Found(path) => Box::new(std::fs::File::open(path)?),
        })
    }

    /// Its whole text.
    pub fn read(&self) -> Result<Arc<File>, Problem> {
        let mut bytes = Vec::with_capacity(8 << 10);
        let read = self
            .reader()
            .and_then(|reader| reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
        match read {
            Err(error) => Err(Problem::of_file(self.name(), error)),
            Ok(size) if size as u64 > MAX_FILE_BYTES => Err(Problem::of_file(
                self.name(),
                format_args!("larger than {} MiB", MAX_FILE_BYTES >> 20),
            )),
            Ok(_) => {
                let is_found = matches!(self, Self::Found(_));
                Ok(File::new(self.name(), Source::decode(&bytes), is_found))
            }
        }
    }
}
