//! One immutable tree for JSON and YAML. It knows nothing of Kubernetes' objects.
//!
//! A [`Value`] lives in an [`Arena`] and is copied freely. A [`Node`] is a value that knows its
//! [`Path`]. A [`Draft`] makes a changed tree that shares whatever it left alone, so a trial edit
//! needs no rollback and [`diff`] skips the shared parts.
//!
//! ```
//! use podgate_document::{Arena, Draft, Node, diff, read_json};
//!
//! let arena = Arena::new();
//! let old = read_json(&arena, r#"{"spec": {"replicas": 1}}"#)?;
//! let mut draft = Draft::new(old);
//! draft.set(Node::root(&arena, old).get("spec").get("paused").path(), true);
//!
//! let patch = serde_json::to_string(&diff(&arena, old, draft.finish(&arena)))?;
//! assert_eq!(patch, r#"[{"op":"add","path":"/spec/paused","value":true}]"#);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![deny(missing_docs)]

mod align;
mod arena;
pub mod bulk;
mod decode;
mod diff;
mod draft;
mod edit;
mod node;
mod path;
mod read;
mod rebase;
mod source;
mod spans;
mod stored;
mod value;
mod write;

pub use arena::Arena;
pub use decode::{Invalid, nearest};
pub use diff::{Change, diff};
pub use draft::Draft;
pub use edit::{Refusal, RefusalKind, Splice};
pub use node::Node;
pub use path::{Path, Step};
pub use read::{
    Document, MAX_ALIAS_BYTES, MAX_DEPTH, ReadError, ReadErrorKind, Room, Unread, plain_scalar,
    read_json, read_json_within,
};
pub use rebase::rebase;
pub use source::{Position, Source};
pub use spans::Spans;
pub use stored::Stored;
pub use value::{Entry, Value};
pub use write::{to_yaml, yaml_string};
