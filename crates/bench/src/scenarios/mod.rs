//! One module for each group of rows.

mod audit;
mod cel;
mod check;
mod combined;
mod commands;
mod constraints;
mod gatekeeper;
mod images;
mod kyverno;
mod metadata;
mod operations;
mod overload;
mod scaling;
mod serve;
mod signatures;
mod soak;

use crate::Row;

/// Every row, in the order of the table.
pub fn rows() -> Vec<Row> {
    let scenarios = [
        serve::rows,
        constraints::rows,
        images::rows,
        signatures::rows,
        metadata::rows,
        combined::rows,
        cel::rows,
        kyverno::rows,
        gatekeeper::rows,
        operations::rows,
        audit::rows,
        check::rows,
        commands::rows,
        scaling::rows,
        overload::rows,
        soak::rows,
    ];
    scenarios.into_iter().flat_map(|rows| rows()).collect()
}
