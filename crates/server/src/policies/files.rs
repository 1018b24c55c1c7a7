//! The policy files, read again whenever they change.

use std::sync::Arc;

use tokio::sync::watch::{Receiver, channel};

use super::NAMESPACE;
use crate::poll;
use podgate_input::File;
use podgate_input::PolicyArgs;

/// The newest files that compile, and what is wrong with any newer ones.
#[derive(Clone)]
pub struct Files {
    pub good: Vec<Arc<File>>,
    pub fault: Option<String>,
}

/// One reading of the files. Two are equal if their names and texts are.
struct Reading(Result<Vec<Arc<File>>, String>);

impl Files {
    /// Follows the paths of `args`, which now hold `good`.
    pub fn follow(args: &PolicyArgs, good: Vec<Arc<File>>) -> Receiver<Self> {
        let (sender, receiver) = channel(Self { good: good.clone(), fault: None });
        if !args.paths.is_empty() && args.paths.iter().all(|path| poll::can_reread(path)) {
            let (reader, compiler) = (args.clone(), args.clone());
            let read = move || Reading(reader.files().map_err(|problems| problems.to_string()));
            poll::on_change(Reading(Ok(good)), read, move |reading| {
                let checked = reading.checked(&compiler);
                sender.send_modify(|files| match checked {
                    Ok(good) => *files = Self { good, fault: None },
                    Err(fault) => files.fault = Some(fault),
                });
            });
        }
        receiver
    }
}

impl Reading {
    /// The files, if they compile.
    fn checked(&self, args: &PolicyArgs) -> Result<Vec<Arc<File>>, String> {
        let files = self.0.clone()?;
        args.compile(&files, NAMESPACE).map_err(|problems| problems.to_string())?;
        Ok(files)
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
