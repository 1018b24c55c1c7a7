//! What the suites of one run have in common.

use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use podgate_cluster::lock;
use podgate_engine::PolicySet;
use podgate_input::{File, PolicyArgs, Problems};

/// The command's flags, and the policies that earlier suites have compiled.
pub struct Shared {
    pub flags: PolicyArgs,
    /// By the text of their files.
    compiled: Mutex<HashMap<Vec<String>, Arc<PolicySet>>>,
}

impl Shared {
    pub fn new(flags: PolicyArgs) -> Self {
        Self { flags, compiled: Mutex::default() }
    }

    /// The policies in `files`. Suites that name the same ones share one compilation.
    pub fn policies(&self, files: &[Arc<File>]) -> Result<Arc<PolicySet>, Problems> {
        let texts: Vec<_> = files.iter().map(|file| file.source.text().to_owned()).collect();
        if let Some(policies) = lock(&self.compiled).get(&texts) {
            return Ok(Arc::clone(policies));
        }
        // The lock is not held meanwhile, so that other suites go on.
        let policies = Arc::new(self.flags.compile(files, "default")?);
        lock(&self.compiled).insert(texts, Arc::clone(&policies));
        Ok(policies)
    }
}
