//! Kubernetes objects as a command's output.

use std::io::{self, Write};

use podgate_document::{Value, to_yaml};

/// How objects are printed.
#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub enum ObjectFormat {
    #[default]
    /// YAML documents
    Yaml,
    /// One JSON object a line
    Json,
}

impl ObjectFormat {
    /// One object's text.
    pub fn render(self, object: Value<'_>) -> String {
        match self {
            Self::Yaml => to_yaml(object),
            Self::Json => format!("{object}\n"),
        }
    }

    /// Prints objects that [`render`](Self::render) made.
    pub fn print(self, objects: impl IntoIterator<Item = String>) -> io::Result<()> {
        super::print(|out| {
            objects.into_iter().enumerate().try_for_each(|(index, object)| match self {
                Self::Yaml if index > 0 => write!(out, "---\n{object}"),
                _ => out.write_all(object.as_bytes()),
            })
        })
    }
}
