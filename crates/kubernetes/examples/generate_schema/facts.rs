//! What podgate keeps of the API: each kind and field once, with the releases that have it.

use std::collections::BTreeMap;
use std::fmt;

use podgate_kubernetes::Release;

#[derive(Default)]
pub struct Facts {
    /// By kind and `apiVersion`.
    pub kinds: BTreeMap<(String, String), Kind>,
    pub structs: BTreeMap<String, BTreeMap<String, Field>>,
}

pub struct Kind {
    pub plural: String,
    pub namespaced: bool,
    /// The struct that describes it, if that is kept.
    pub described_by: Option<String>,
    pub releases: Releases,
}

pub struct Field {
    /// Its type in the newest release that has it, as a Rust expression.
    pub of: String,
    /// Whether it was required at first. Go then always writes it, even once validation is relaxed.
    pub required: bool,
    pub releases: Releases,
}

/// The first and the last release that have something.
pub struct Releases(pub Release, pub Release);

impl fmt::Display for Releases {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 > Release::OLDEST {
            write!(f, ".since({})", self.0.minor())?;
        }
        if self.1 < Release::NEWEST {
            write!(f, ".until({})", self.1.minor())?;
        }
        Ok(())
    }
}

/// Rust, with one line for each kind and field, so that a new release is a readable diff.
impl fmt::Display for Facts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "//! Written by `examples/generate_schema`. Do not edit: see `overlay`.")?;
        writeln!(f, "#![expect(non_upper_case_globals, reason = \"the API's own names\")]\n")?;
        writeln!(
            f,
            "use super::model::{{BuiltInKind, Merge::*, Struct, Type::*, field, kind}};\n"
        )?;
        writeln!(f, "#[cfg(test)]\npub const NEWEST: u16 = {};\n", Release::NEWEST.minor())?;
        writeln!(f, "pub static KINDS: &[BuiltInKind] = &[")?;
        for ((name, api_version), kind) in &self.kinds {
            let Kind { plural, namespaced, described_by, releases } = kind;
            let scope = if *namespaced { "" } else { ".cluster_scoped()" };
            let of = described_by.as_ref().map(|of| format!(".of(&{of})")).unwrap_or_default();
            writeln!(f, "    kind({name:?}, {api_version:?}, {plural:?}){scope}{of}{releases},")?;
        }
        writeln!(f, "];")?;
        for (name, fields) in &self.structs {
            writeln!(f, "\npub static {name}: Struct = Struct::new(&[")?;
            for (name, Field { of, required, releases }) in fields {
                let required = if *required { ".required()" } else { "" };
                writeln!(f, "    field({name:?}, {of}){required}{releases},")?;
            }
            writeln!(f, "]);")?;
        }
        Ok(())
    }
}
