//! What the tables are made of.

use podgate_document::Value;

use crate::api::edit::Edit;

#[derive(Debug)]
pub(in crate::api) enum Type {
    Bool,
    Int32,
    Int64,
    IntOrStr,
    Str,
    /// Base64.
    Bytes,
    Time,
    Quantity,
    /// A quantity in a list of resources, which is rounded up to thousandths.
    Amount,
    List(&'static Type, Merge),
    Map(&'static Type, Merge),
    Struct(&'static Struct),
}

#[derive(Debug)]
pub(in crate::api) struct Struct {
    pub(super) fields: Fields,
    pub(super) base: Option<&'static Type>,
    pub(super) merge: Merge,
    pub then: Option<fn(&mut Edit<'_>)>,
}

#[derive(Debug)]
pub(super) struct Fields {
    all: &'static [Field],
    /// For each [`hash`], the first of `all` that has such a name.
    first: [u8; HASHES],
}

const HASHES: usize = 64;

/// The fields of a struct that are alike in all but name.
#[derive(Debug)]
pub(in crate::api) struct Field {
    pub names: &'static [&'static str],
    pub of: &'static Type,
    pub zero: Zero,
    pub default: Option<fn() -> Value<'static>>,
}

/// What becomes of a field that is empty, false or 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::api) enum Zero {
    Dropped,
    Kept,
    /// Kept, and put there if the field is missing.
    Emitted,
    /// Kept, and null is put there if the field is missing.
    Nullable,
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

impl Struct {
    #[inline]
    pub fn field(&self, name: &str) -> Option<&'static Field> {
        self.fields.find(name).or_else(|| self.base()?.field(name))
    }

    pub fn fields(&self) -> impl Iterator<Item = &'static Field> {
        std::iter::successors(Some(self), |this| this.base()).flat_map(|this| this.fields.all)
    }

    fn base(&self) -> Option<&'static Self> {
        self.base?.as_struct()
    }
}

impl Field {
    /// Whether the server puts something here when it is left out.
    pub fn is_filled(&self) -> bool {
        self.default.is_some() || matches!(self.zero, Zero::Emitted | Zero::Nullable)
    }
}

impl Fields {
    pub(super) const fn new(all: &'static [Field]) -> Self {
        let mut first = [all.len() as u8; HASHES];
        let mut index = all.len();
        while index > 0 {
            index -= 1;
            let mut names = all[index].names;
            while let [name, rest @ ..] = names {
                first[hash(name)] = index as u8;
                names = rest;
            }
        }
        Self { all, first }
    }

    #[inline]
    fn find(&self, name: &str) -> Option<&'static Field> {
        let candidates = &self.all[self.first[hash(name)].into()..];
        candidates.iter().find(|field| field.names.contains(&name))
    }
}

const fn hash(name: &str) -> usize {
    let [first, .., last] = *name.as_bytes() else { return 0 };
    (name.len() * 11 + first as usize * 3 + last as usize) % HASHES
}

impl Type {
    pub(super) fn as_struct(&self) -> Option<&'static Struct> {
        if let Self::Struct(this) = self { Some(this) } else { None }
    }
}
