//! The language as a caller sees it.

mod expressions;
mod extensions;
mod limits;
mod live;
mod recorded;
mod releases;
