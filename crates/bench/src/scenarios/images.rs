//! What 200 rewrite and 200 allow entries add to a request that is held to `restricted`.

use serde_json::{Value, json};

use crate::inputs::{RESTRICTED, Size};
use crate::{Bench, Expect, Figure, Row, Target};

const ENTRIES: usize = 200;

pub fn rows() -> Vec<Row> {
    let rows = Size::ALL.into_iter().flat_map(|(name, size)| {
        // `/mutate` rewrites every image, and `/validate` sees the result.
        let row = |endpoint: &'static str, registry: &'static str, expect| {
            Row::new(format!("images/{name}-{endpoint}"), move |bench| {
                measure(bench, size, &format!("/{endpoint}"), registry, expect)
            })
        };
        [row("mutate", "public", Expect::Patched), row("validate", "mirror", Expect::Admitted)]
    });
    rows.collect()
}

fn measure(bench: &Bench, size: Size, path: &str, registry: &str, expect: Expect) -> Vec<Figure> {
    let requests = bench.inputs().requests(size, |pod| {
        for container in pod["spec"]["containers"].as_array_mut().expect("containers") {
            let name = container["name"].as_str().expect("a name");
            let team = name.bytes().map(usize::from).sum::<usize>() % ENTRIES;
            container["image"] = json!(format!("{}/{name}:1.0", prefix(registry, team)));
        }
    });
    let ours = bench.serve(&[RESTRICTED, &policy().to_string()]).load(path, &requests, expect);
    let without = bench.serve(&[RESTRICTED]).named("no image rules");
    let without = without.load(path, &requests, Expect::Admitted);
    vec![bench.compare_loads(&ours, &without).time(Target::AtMost(1.2))]
}

fn prefix(registry: &str, team: usize) -> String {
    format!("{registry}.example/team-{team}")
}

fn policy() -> Value {
    let rewrite = |team| json!({"from": prefix("public", team), "to": prefix("mirror", team)});
    let images = json!({
        "rewrite": (0..ENTRIES).map(rewrite).collect::<Value>(),
        "allow": (0..ENTRIES).map(|team| prefix("mirror", team)).collect::<Value>(),
    });
    json!({"apiVersion": "podgate.dev/v1", "kind": "PodPolicy", "metadata": {"name": "images"},
           "spec": {"images": images}})
}
