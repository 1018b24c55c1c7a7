//! Judging manifests in files: batches, reports and fixes.

pub mod batch;
pub mod fix;
pub mod report;
pub mod status;
