//! The webhook enforcing `restricted`, beside a Go webhook that does nothing.

use crate::inputs::{RESTRICTED, Size, unharden};
use crate::{Bench, Expect, Figure, Row, Target, Webhook};

pub fn rows() -> Vec<Row> {
    let rows = Size::ALL.into_iter().flat_map(|(name, size)| {
        [
            Row::new(format!("serve/{name}-admitted"), move |bench| measure(bench, size, true)),
            Row::new(format!("serve/{name}-denied"), move |bench| measure(bench, size, false)),
        ]
    });
    rows.collect()
}

fn measure(bench: &Bench, size: Size, admitted: bool) -> Vec<Figure> {
    let requests = bench.inputs().requests(size, if admitted { |_: &mut _| {} } else { unharden });
    let verdict = |why| if admitted { Expect::Admitted } else { Expect::Denied(why) };
    let options = &bench.options;
    let ours = match options.url.as_ref().zip(options.pid) {
        None => bench.serve(&[RESTRICTED]).load("/validate", &requests, verdict("runAsNonRoot")),
        Some(((origin, path), pid)) => {
            let expect = if options.any_verdict { Expect::AnyVerdict } else { verdict("") };
            Webhook::running(origin, pid).load(path, &requests, expect)
        }
    };
    let noop = bench.noop().load("/validate", &requests, Expect::Admitted);
    let comparison = bench.compare_loads(&ours, &noop);
    vec![comparison.time(Target::AtMost(1.0)), comparison.memory(Target::mebibytes(20))]
}
