//! The tables are written in this notation:
//!
//! | Written | Meaning |
//! | --- | --- |
//! | `a b: Str` | Fields `a` and `b`, dropped when empty or zero (Go's `omitempty`) |
//! | `a: *Str` | Kept whenever it is set (a Go pointer) |
//! | `a: !Str` | Always there, if only as a zero value |
//! | `a: ?Str` | Always there, if only as null |
//! | `a: Str = "x"` | With a default |
//! | `[T]`, `[T as set]`, `[T by a b]` | A list that merges as a whole, by value, or by key |
//! | `{T}`, `{T as atomic}` | A map that merges by key, or as a whole |
//! | `S as atomic {…}` | A struct that merges as a whole |
//! | `S from T {…}` | A struct that has `T`'s other fields too |
//! | `S then f {…}` | A struct with defaults that depend on its other fields, which `f` sets |
//!
//! Of a `status`, only what the server fills in unasked is listed.

pub(super) use podgate_document::Value;

pub(super) use super::meta::*;
pub(super) use super::model::Type::{
    Amount, Bool, Bytes, Int32, Int64, IntOrStr, Quantity, Str, Time,
};
pub(super) use super::model::{Field, Fields, Merge, Struct, Type, Zero};
pub(super) use crate::api::edit::EMPTY;

macro_rules! structs {
    ($($name:ident $(as $merge:ident)? $(from $base:ident)? $(then $then:path)? { $($body:tt)* })*) => {$(
        pub(in crate::api) static $name: Type = Type::Struct(&Struct {
            fields: Fields::new(fields!([] $($body)*)),
            base: either!($(Some(&$base),)? None),
            merge: either!($(merge!($merge),)? Merge::Granular),
            then: either!($(Some($then),)? None),
        });
    )*};
}

macro_rules! fields {
    ([$($done:expr,)*]) => { &[$($done,)*] };
    ($done:tt $($name:ident)+: * $($rest:tt)+) => { fields!(@ $done Kept $($name)+: $($rest)+) };
    ($done:tt $($name:ident)+: ! $($rest:tt)+) => { fields!(@ $done Emitted $($name)+: $($rest)+) };
    ($done:tt $($name:ident)+: ? $($rest:tt)+) => { fields!(@ $done Nullable $($name)+: $($rest)+) };
    ($done:tt $($name:ident)+: $($rest:tt)+) => { fields!(@ $done Dropped $($name)+: $($rest)+) };
    (@ [$($done:tt)*] $zero:ident $($name:ident)+: $type:tt $(= $default:expr)?; $($rest:tt)*) => {
        fields!([$($done)* Field {
            names: &[$(stringify!($name)),+],
            of: &type_of!($type),
            zero: Zero::$zero,
            default: either!($(Some(|| Value::from($default)),)? None),
        },] $($rest)*)
    };
}

macro_rules! type_of {
    ([$item:ident]) => { Type::List(&$item, Merge::Atomic) };
    ([$item:ident as $merge:ident]) => { Type::List(&$item, merge!($merge)) };
    ([$item:ident by $($key:ident)+]) => { Type::List(&$item, Merge::Keyed(&[$(stringify!($key)),+])) };
    ({$item:ident}) => { Type::Map(&$item, Merge::Granular) };
    ({$item:ident as $merge:ident}) => { Type::Map(&$item, merge!($merge)) };
    ($name:ident) => { $name };
}

macro_rules! merge {
    (atomic) => {
        Merge::Atomic
    };
    (set) => {
        Merge::Set
    };
}

/// The first of its arguments.
macro_rules! either {
    ($first:expr $(, $second:expr)?) => {
        $first
    };
}
