//! What the generated tables are made of.

use std::sync::OnceLock;

use super::overlay::Behaviour;
use crate::Release;

#[derive(Debug)]
pub enum Type {
    /// What podgate does not look into: a `status`, or `managedFields`.
    Any,
    Bool,
    Int32,
    Int64,
    IntOrString,
    Str,
    /// Base64.
    Bytes,
    Time,
    Quantity,
    /// A quantity in a list of resources, which is rounded up to thousandths.
    Amount,
    List(&'static Type, Merge),
    Map(&'static Type, Merge),
    Object(&'static Struct, Merge),
}

/// How server-side apply combines two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merge {
    /// One replaces the other. So it is with every scalar.
    Atomic,
    /// A map or struct, key by key.
    Granular,
    /// A list of distinct scalars.
    Set,
    /// A list of structs, which these fields tell apart.
    Keyed(&'static [&'static str]),
}

/// The fields that a type has in any release.
#[derive(Debug)]
pub struct Struct {
    pub fields: &'static [Field],
    /// A hash table of positions in `fields`.
    slots: [u8; SLOTS],
    behaviour: OnceLock<Behaviour>,
}

const SLOTS: usize = 128;
const FREE: u8 = u8::MAX;

#[derive(Debug)]
pub struct Field {
    pub name: &'static str,
    pub of: Type,
    pub required: bool,
    pub releases: Releases,
}

/// A kind in one API version.
#[derive(Debug)]
pub struct BuiltInKind {
    pub name: &'static str,
    pub api_version: &'static str,
    pub plural: &'static str,
    pub namespaced: bool,
    /// [`Type::Any`], unless podgate knows the kind's fields.
    pub of: Type,
    pub releases: Releases,
}

/// The releases that have a field or a kind. An end that podgate has not seen is open.
#[derive(Clone, Copy, Debug)]
pub struct Releases {
    pub first: Release,
    pub last: Release,
}

impl Releases {
    const ALL: Self = Self { first: Release::v1(0), last: Release::v1(u16::MAX) };

    #[inline]
    pub fn contains(self, release: Release) -> bool {
        self.first <= release && release <= self.last
    }
}

impl Struct {
    pub const fn new(fields: &'static [Field]) -> Self {
        assert!(fields.len() <= SLOTS / 2, "raise SLOTS");
        let (mut slots, mut index) = ([FREE; SLOTS], 0);
        while index < fields.len() {
            let mut slot = hash(fields[index].name);
            while slots[slot] != FREE {
                slot = (slot + 1) % SLOTS;
            }
            slots[slot] = index as u8;
            index += 1;
        }
        Self { fields, slots, behaviour: OnceLock::new() }
    }

    /// Where a field is in `fields`.
    #[inline]
    pub fn position(&self, name: &str) -> Option<usize> {
        let mut slot = hash(name);
        loop {
            let index = usize::from(self.slots[slot]);
            if self.fields.get(index)?.name == name {
                return Some(index);
            }
            slot = (slot + 1) % SLOTS;
        }
    }

    #[inline]
    pub fn field(&self, name: &str) -> Option<&'static Field> {
        self.position(name).map(|index| &self.fields[index])
    }

    /// What the server does with the fields, which OpenAPI does not say.
    #[inline]
    pub fn behaviour(&self) -> &Behaviour {
        self.behaviour.get_or_init(|| Behaviour::of(self))
    }
}

const fn hash(name: &str) -> usize {
    let [first, .., last] = *name.as_bytes() else { return 0 };
    (name.len() * 11 + first as usize * 3 + last as usize * 17) % SLOTS
}

pub const fn field(name: &'static str, of: Type) -> Field {
    Field { name, of, required: false, releases: Releases::ALL }
}

impl Field {
    pub const fn required(self) -> Self {
        Self { required: true, ..self }
    }

    pub const fn since(mut self, minor: u16) -> Self {
        self.releases.first = Release::v1(minor);
        self
    }

    pub const fn until(mut self, minor: u16) -> Self {
        self.releases.last = Release::v1(minor);
        self
    }
}

pub const fn kind(
    name: &'static str,
    api_version: &'static str,
    plural: &'static str,
) -> BuiltInKind {
    BuiltInKind {
        name,
        api_version,
        plural,
        namespaced: true,
        of: Type::Any,
        releases: Releases::ALL,
    }
}

impl BuiltInKind {
    pub const fn cluster_scoped(self) -> Self {
        Self { namespaced: false, ..self }
    }

    pub const fn of(self, fields: &'static Struct) -> Self {
        Self { of: Type::Object(fields, Merge::Granular), ..self }
    }

    pub const fn since(mut self, minor: u16) -> Self {
        self.releases.first = Release::v1(minor);
        self
    }

    pub const fn until(mut self, minor: u16) -> Self {
        self.releases.last = Release::v1(minor);
        self
    }
}

impl Type {
    pub fn as_struct(&self) -> Option<&'static Struct> {
        if let Self::Object(this, _) = self { Some(this) } else { None }
    }
}
