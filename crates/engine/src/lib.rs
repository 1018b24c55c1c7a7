//! The admission engine.

pub mod api;
