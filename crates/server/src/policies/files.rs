//! The policy files, read again whenever they change.

use std::sync::Arc;

use tokio::sync::watch::{Receiver, channel};

use super::NAMESPACE;
use crate::poll;
use podgate_engine::PolicySet;
use podgate_formats::pod_policy::DEFAULT;
use podgate_input::{File, PolicyArgs, Problems};

/// The newest files that compile, and what is wrong with any newer ones.
#[derive(Clone)]
pub struct Files {
    pub good: Vec<Arc<File>>,
    pub fault: Option<String>,
    /// Whether they hold no policy.
    needs_default: bool,
}

/// One reading of the files. Two are equal if their names and texts are.
struct Reading(Result<Vec<Arc<File>>, String>);

impl Files {
    /// The files with their set, if they compile.
    pub fn load(args: &PolicyArgs, good: Vec<Arc<File>>) -> Result<(Self, PolicySet), Problems> {
        let set = args.compile(&good, NAMESPACE)?;
        Ok((Self { good, fault: None, needs_default: set.is_default() }, set))
    }

    /// What the cluster's resources add to. None of those may switch the default policy off.
    pub fn with_default(&self) -> Vec<Arc<File>> {
        let default = self.needs_default.then(|| File::embedded("the default policy", DEFAULT));
        self.good.iter().cloned().chain(default).collect()
    }

    /// Follows the paths of `args` from here on.
    pub fn follow(self, args: &PolicyArgs) -> Receiver<Self> {
        // Never equal to a reading, so that files which are mended to what they were are noticed.
        let seen =
            Reading(if self.fault.is_some() { Err(String::new()) } else { Ok(self.good.clone()) });
        let (sender, receiver) = channel(self);
        if !args.paths.is_empty() && args.paths.iter().all(|path| poll::can_reread(path)) {
            let (reader, compiler) = (args.clone(), args.clone());
            let read = move || Reading(reader.files().map_err(|problems| problems.to_string()));
            poll::on_change(seen, read, move |reading| {
                let checked = reading.checked(&compiler);
                sender.send_modify(|files| match checked {
                    Ok(good) => *files = good,
                    Err(fault) => files.fault = Some(fault),
                });
            });
        }
        receiver
    }
}

impl Reading {
    /// The files, if they compile.
    fn checked(&self, args: &PolicyArgs) -> Result<Files, String> {
        Ok(Files::load(args, self.0.clone()?).map_err(|problems| problems.to_string())?.0)
    }
}

impl PartialEq for Reading {
    fn eq(&self, other: &Self) -> bool {
        fn texts(files: &[Arc<File>]) -> Vec<(&str, &str)> {
            files.iter().map(|file| (&*file.name, file.source.text())).collect()
        }
        self.0.as_deref().map(texts) == other.0.as_deref().map(texts)
    }
}
