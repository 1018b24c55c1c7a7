use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;

use clap::Parser;
use podgate_bench::{Bench, Figure, Options, scenarios};

fn main() -> ExitCode {
    let options = Options::parse();
    let mut rows = scenarios::rows();
    rows.retain(|row| options.selects(&row.name));
    if rows.is_empty() {
        eprintln!("no row matches; see --list");
        return ExitCode::from(2);
    }
    if options.list {
        rows.iter().for_each(|row| println!("{}", row.name));
        return ExitCode::SUCCESS;
    }

    let bench = Bench::new(options);
    println!("{bench}\n\n{}", Figure::HEADER);
    let mut status = ExitCode::SUCCESS;
    for row in rows {
        // A row panics, with the cause, rather than time a wrong answer. The others still count.
        match catch_unwind(AssertUnwindSafe(|| row.measure(&bench))) {
            Ok(figures) => figures.iter().for_each(|figure| println!("{}", figure.line(&row.name))),
            Err(_) => {
                println!("| {} | failed | | | | | |", row.name);
                status = ExitCode::FAILURE;
            }
        }
    }
    status
}
