//! Keeps a command's first line of help when its flags are added.

use clap::{ArgMatches, Args, Command, Error, FromArgMatches};

/// A command's flags. To start quickly, clap adds them only once the command is chosen, and the
/// doc comment of any flattened struct would then replace the command's own.
#[derive(Debug)]
pub struct Flags<T>(pub T);

impl<T: Args> Args for Flags<T> {
    fn augment_args(command: Command) -> Command {
        let about = command.get_about().cloned().unwrap_or_default();
        T::augment_args(command).about(about).long_about(None)
    }

    fn augment_args_for_update(command: Command) -> Command {
        T::augment_args_for_update(command)
    }
}

impl<T: FromArgMatches> FromArgMatches for Flags<T> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, Error> {
        T::from_arg_matches(matches).map(Self)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), Error> {
        self.0.update_from_arg_matches(matches)
    }
}
