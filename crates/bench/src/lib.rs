//! podgate's benchmarks. Each figure is a ratio to a baseline that was measured in the same run,
//! in alternating rounds, so that it holds on a noisy machine and carries over to another.
//!
//! A scenario is a module of [`scenarios`] that returns [`Row`]s:
//!
//! ```
//! use podgate_bench::inputs::{RESTRICTED, Size};
//! use podgate_bench::{Expect, Row, Target};
//!
//! Row::new("example/small", |bench| {
//!     let requests = bench.inputs().requests(Size::Small, |_pod| {});
//!     let ours = bench.serve(&[RESTRICTED]).load("/validate", &requests, Expect::Admitted);
//!     let noop = bench.noop().load("/", &requests, Expect::Admitted);
//!     vec![bench.compare_loads(&ours, &noop).time(Target::AtMost(1.0))]
//! });
//! ```

mod bench;
mod command;
mod figure;
pub mod inputs;
mod load;
mod options;
pub mod scenarios;

pub use bench::Bench;
pub use command::Run;
pub use figure::{Amount, Comparison, Figure, Target};
pub use load::{Expect, Load, Webhook};
pub use options::Options;

/// One comparison, named `scenario/case`. It sets up nothing until it is measured.
pub struct Row {
    pub name: String,
    measure: Box<Measure>,
}

type Measure = dyn Fn(&Bench) -> Vec<Figure>;

impl Row {
    pub fn new(name: impl Into<String>, measure: impl Fn(&Bench) -> Vec<Figure> + 'static) -> Self {
        Self { name: name.into(), measure: Box::new(measure) }
    }

    pub fn measure(&self, bench: &Bench) -> Vec<Figure> {
        (self.measure)(bench)
    }
}
