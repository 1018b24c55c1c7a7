//! What OpenAPI does not say, written by hand: defaults, feature gates, and what Go's JSON makes of
//! an empty value.

mod other;
mod pod;

use podgate_document::Value;

use super::model::{Field, Struct, Type};
use crate::Release;
use crate::api::edit::Edit;

/// What becomes of a field that is empty, false or 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Zero {
    /// Go's `omitempty`.
    Dropped,
    /// A Go pointer.
    Kept,
    /// Kept, and put there if the field is missing.
    Emitted,
    /// Kept, and null is put there if the field is missing.
    Nullable,
}

/// The overlay's word on one struct. Lists of fields have spaces between the names.
struct Row {
    of: &'static Struct,
    /// The fields whose [`Zero`] is not the usual one.
    zeros: [&'static str; 4],
    defaults: &'static [(&'static str, Value<'static>)],
    /// Fields behind a feature gate, with the first release that has the gate on by default.
    gates: &'static [(&'static str, u16)],
    then: Option<fn(&mut Edit<'_>)>,
}

/// For a gate that is off in every release so far.
const OFF: u16 = u16::MAX;

const fn row(of: &'static Struct) -> Row {
    Row { of, zeros: [""; 4], defaults: &[], gates: &[], then: None }
}

impl Row {
    const fn with(mut self, zero: Zero, fields: &'static str) -> Self {
        self.zeros[zero as usize] = fields;
        self
    }

    const fn defaults(self, defaults: &'static [(&'static str, Value<'static>)]) -> Self {
        Self { defaults, ..self }
    }

    const fn gates(self, gates: &'static [(&'static str, u16)]) -> Self {
        Self { gates, ..self }
    }

    /// Names the function that sets the defaults which depend on other fields.
    const fn then(self, then: fn(&mut Edit<'_>)) -> Self {
        Self { then: Some(then), ..self }
    }
}

fn rows() -> impl Iterator<Item = &'static Row> {
    pod::ROWS.iter().chain(other::ROWS)
}

/// How the server treats a struct.
#[derive(Debug)]
pub struct Behaviour {
    /// For each field, in the same order.
    pub fields: Box<[Treatment]>,
    /// The positions of the fields that get a value when they are left out.
    pub filled: Box<[usize]>,
    pub then: Option<fn(&mut Edit<'_>)>,
}

/// How the server treats a field.
#[derive(Debug)]
pub struct Treatment {
    pub zero: Zero,
    /// Null if there is none.
    pub default: Value<'static>,
    /// The first release that stores the field, under its default feature gates.
    pub enabled: Release,
}

impl Behaviour {
    #[cold]
    pub(super) fn of(of: &Struct) -> Self {
        let row = rows().find(|row| std::ptr::eq(row.of, of));
        let fields: Box<[_]> = of.fields.iter().map(|field| Treatment::of(field, row)).collect();
        let is_filled = |&index: &usize| {
            let Treatment { zero, default, .. } = fields[index];
            !default.is_null() || matches!(zero, Zero::Emitted | Zero::Nullable)
        };
        let filled = (0..fields.len()).filter(is_filled).collect();
        Self { fields, filled, then: row.and_then(|row| row.then) }
    }
}

impl Treatment {
    fn of(field: &Field, row: Option<&Row>) -> Self {
        fn find<T: Copy>(list: &[(&str, T)], field: &Field) -> Option<T> {
            list.iter().find(|(name, _)| *name == field.name).map(|&(_, found)| found)
        }
        let is_listed = |zero: &Zero| {
            row.is_some_and(|row| row.zeros[*zero as usize].split(' ').any(|it| it == field.name))
        };
        let listed = [Zero::Dropped, Zero::Kept, Zero::Emitted, Zero::Nullable];
        Self {
            zero: listed.into_iter().find(is_listed).unwrap_or_else(|| usual_zero(field)),
            default: row.and_then(|row| find(row.defaults, field)).unwrap_or_default(),
            enabled: Release::v1(row.and_then(|row| find(row.gates, field)).unwrap_or(0)),
        }
    }
}

/// By the API's conventions, which new fields follow.
fn usual_zero(field: &Field) -> Zero {
    match (field.name, &field.of) {
        _ if field.required => Zero::Emitted,
        ("metadata" | "spec", _) | ("status", Type::Any) => Zero::Emitted,
        ("readOnly" | "minReadySeconds", _) => Zero::Dropped,
        (_, Type::Str | Type::Bytes | Type::List(..) | Type::Map(..)) => Zero::Dropped,
        _ => Zero::Kept,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_struct_has_one_row_which_names_only_its_fields() {
        for row in rows() {
            let zeros = row.zeros.iter().flat_map(|list| list.split_whitespace());
            let defaults = row.defaults.iter().map(|(name, _)| *name);
            for name in zeros.chain(defaults).chain(row.gates.iter().map(|(name, _)| *name)) {
                assert!(row.of.field(name).is_some(), "no field `{name}` in {:?}", row.of.fields);
            }
            let twins = rows().filter(|other| std::ptr::eq(other.of, row.of));
            assert_eq!(twins.count(), 1, "{:?}", row.of.fields);
        }
    }
}
