//! Pod defaults, overrides and scheduling metadata.

use crate::Row;

pub fn rows() -> Vec<Row> {
    Vec::new()
}
