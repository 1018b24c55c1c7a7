//! Measured amounts, their ratios, and the table that shows them.

use std::fmt;
use std::time::Duration;

const MIB: f64 = (1 << 20) as f64;

#[derive(Clone, Copy, Debug)]
pub enum Amount {
    Time(Duration),
    Bytes(u64),
}

impl Amount {
    fn value(self) -> f64 {
        match self {
            Self::Time(time) => time.as_secs_f64(),
            Self::Bytes(bytes) => bytes as f64,
        }
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Time(time) => write!(f, "{time:.1?}"),
            Self::Bytes(_) => write!(f, "{:.1} MiB", self.value() / MIB),
        }
    }
}

/// What a figure should come to.
#[derive(Clone, Copy, Debug)]
pub enum Target {
    /// It is shown for scale only.
    None,
    /// At most this many times the baseline.
    AtMost(f64),
    /// At least this many times lower than the baseline.
    TimesLower(f64),
    /// At most this much, whatever the baseline.
    Within(Amount),
}

impl Target {
    pub fn mebibytes(limit: u64) -> Self {
        Self::Within(Amount::Bytes(limit << 20))
    }
}

/// One line of the table.
pub struct Figure {
    /// Such as "CPU a request".
    pub measure: &'static str,
    pub ours: Amount,
    pub baseline: Amount,
    /// The baseline's name.
    pub beside: String,
    pub target: Target,
}

impl Figure {
    pub const HEADER: &str = "\
        | Row | Measure | Result | Beside | Baseline | Ratio | Target |\n\
        | --- | --- | --: | --- | --: | --: | --- |";

    pub fn line(&self, row: &str) -> String {
        let Self { measure, ours, baseline, beside, target } = self;
        let ratio = ours.value() / baseline.value();
        let judged = |met, goal| format!("{goal}: {}", if met { "met" } else { "MISSED" });
        let outcome = match *target {
            Target::None => String::new(),
            Target::AtMost(most) => judged(ratio <= most, format!("at most {most}x")),
            Target::TimesLower(least) => judged(ratio * least <= 1.0, format!("{least}x lower")),
            Target::Within(most) => judged(ours.value() <= most.value(), format!("at most {most}")),
        };
        let ratio = match target {
            Target::TimesLower(_) => format!("{:.1}x lower", ratio.recip()),
            _ => format!("{ratio:.2}x"),
        };
        format!("| {row} | {measure} | {ours} | {beside} | {baseline} | {ratio} | {outcome} |")
    }
}

/// The time and memory of two sides, ours first.
pub struct Comparison {
    pub(crate) beside: String,
    pub(crate) timed: &'static str,
    pub(crate) times: [Duration; 2],
    pub(crate) peaks: [u64; 2],
}

impl Comparison {
    /// CPU for each request to a webhook, or the wall time of a command.
    pub fn time(&self, target: Target) -> Figure {
        self.figure(self.timed, self.times.map(Amount::Time), target)
    }

    pub fn memory(&self, target: Target) -> Figure {
        self.figure("peak memory", self.peaks.map(Amount::Bytes), target)
    }

    fn figure(&self, measure: &'static str, amounts: [Amount; 2], target: Target) -> Figure {
        let [ours, baseline] = amounts;
        Figure { measure, ours, baseline, beside: self.beside.clone(), target }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_says_whether_the_target_is_met() {
        let comparison = Comparison {
            beside: "other".into(),
            timed: "time",
            times: [10, 250].map(Duration::from_millis),
            peaks: [21 << 20, 14 << 20],
        };
        assert_eq!(
            comparison.time(Target::TimesLower(30.0)).line("a"),
            "| a | time | 10.0ms | other | 250.0ms | 25.0x lower | 30x lower: MISSED |"
        );
        assert!(comparison.time(Target::AtMost(1.0)).line("a").ends_with("1x: met |"));
        let memory = comparison.memory(Target::mebibytes(20)).line("a");
        assert!(memory.ends_with("| 1.50x | at most 20.0 MiB: MISSED |"), "{memory}");
    }
}
