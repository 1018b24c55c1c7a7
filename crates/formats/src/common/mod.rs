//! What several formats share.

pub mod cel;
pub mod edits;
pub mod image_changes;
pub mod legacy;
pub mod pod_security;
pub mod registry;
