//! Watching a large cluster.

use crate::Row;

pub fn rows() -> Vec<Row> {
    Vec::new()
}
