//! Reading and editing documents.

mod editing;
mod reading;
mod splicing;
