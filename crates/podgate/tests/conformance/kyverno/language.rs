//! What the library seldom uses: every function, operator and anchor, on seeded combinations.

use fastrand::Rng;
use podgate_testbed::{Pods, seed, workload};
use serde_json::{Value, json};

use super::judge::{assert_none, compare, documents};

/// A policy for each rule body, about `kind`.
fn policies(kind: &str, bodies: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let policy = |(index, mut rule): (usize, Value)| {
        rule["name"] = json!("rule");
        rule["match"] = json!({"any": [{"resources": {"kinds": [kind]}}]});
        json!({"apiVersion": "kyverno.io/v1", "kind": "ClusterPolicy", "metadata": {"name": format!("p{index}")},
               "spec": {"background": false, "rules": [rule]}})
    };
    bodies.into_iter().enumerate().map(policy).collect()
}

fn thing(index: usize, spec: Value) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Thing", "metadata": {"name": format!("t{index}"), "namespace": "default"}, "spec": spec})
}

#[track_caller]
fn assert_agreement(policies: &[Value], objects: &[Value], compares_words: bool) {
    let (mut differences, results) = compare(policies, objects, |_| !compares_words);
    for difference in &mut differences {
        let name = difference
            .split(['"', ' '])
            .find(|word| word.starts_with('p') && word[1..].parse::<usize>().is_ok());
        let rule =
            name.map(|name| &policies[name[1..].parse::<usize>().unwrap()]["spec"]["rules"][0]);
        *difference += &rule.map_or(String::new(), |rule| {
            format!("\n    {} {} {}", rule["context"], rule["validate"], rule["mutate"])
        });
    }
    assert_none(&differences);
    assert!(results >= policies.len() * objects.len() / 2, "only {results} results");
}

fn scalars() -> Vec<Value> {
    let list = "[true, false, 0, 1, 5, 60, 1.5, '', '0', '1', '5', '1.5', 'true', abc, 'a*', '*', 1m, 60s, 1h, 1Gi, 1024Mi, 500m, 1.2.3, 1.10.0]";
    documents(list)[0].as_array().unwrap().clone()
}

#[test]
#[ignore = "needs Kyverno's CLI: run scripts/test-conformance"]
fn expressions_agree_with_the_cli() {
    let lines = include_str!("expressions.txt")
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    let bodies = lines.map(|expression| {
        let result = json!({"value": "{{ request.object.spec }}", "jmesPath": expression});
        let condition = json!({"key": "={{ result }}", "operator": "NotEquals", "value": ""});
        json!({"context": [{"name": "result", "variable": result}], "validate": {"message": "={{ result }}", "deny": {"conditions": {"all": [condition]}}}})
    });
    let spec = json!({"a": {"n": 1, "s": "x"}, "l": [{"x": 3, "s": "b"}, {"y": 2, "s": "c"}, {"x": 1, "s": "a"}], "n": [[1, 2], [3], 4]});
    assert_agreement(&policies("Thing", bodies), &[thing(0, spec)], true);
}

#[test]
#[ignore = "needs Kyverno's CLI: run scripts/test-conformance"]
fn operators_agree_with_the_cli() {
    let operators = "Equals NotEquals AnyIn AllIn AnyNotIn AllNotIn GreaterThan GreaterThanOrEquals LessThan LessThanOrEquals DurationGreaterThan DurationLessThanOrEquals";
    let bodies = operators.split(' ').map(|operator| {
        let condition = json!({"key": "{{ request.object.spec.key }}", "operator": operator, "value": "{{ request.object.spec.value }}"});
        json!({"validate": {"deny": {"conditions": {"all": [condition]}}}})
    });
    let others = documents(
        r#"[null, [], [abc], ['a*', '5'], [1, 5], [abc, x], {a: 1}, 1-5, 30s-2m, '["abc", "5"]', '[1]']"#,
    );
    let (values, mut rng) =
        ([scalars(), others[0].as_array().unwrap().clone()].concat(), Rng::with_seed(seed()));
    let objects: Vec<_> = (0..400)
        .map(|index| {
            thing(index, json!({"key": rng.choice(&values), "value": rng.choice(&values)}))
        })
        .collect();
    assert_agreement(&policies("Thing", bodies), &objects, true);
}

#[test]
#[ignore = "needs Kyverno's CLI: run scripts/test-conformance"]
fn scalar_patterns_agree_with_the_cli() {
    let tests = [
        "?*", "!abc", "!5", ">1", "<5", ">=1Gi", "<=1m", "1-5", "1!-5", "-1-1", "abc | 5",
        ">0 & <5", "a?c", "!*", ">abc", "!",
    ];
    let patterns = scalars().into_iter().chain(tests.map(Value::from)).chain([Value::Null]);
    let bodies =
        patterns.map(|pattern| json!({"validate": {"pattern": {"spec": {"value": pattern}}}}));
    let specs = scalars()
        .into_iter()
        .chain([json!([1, 5]), json!([]), json!({})])
        .map(|value| json!({"value": value}));
    let objects: Vec<_> =
        specs.chain([json!({})]).enumerate().map(|(index, spec)| thing(index, spec)).collect();
    assert_agreement(&policies("Thing", bodies), &objects, true);
}

/// A tree of maps and lists, whose keys have one of `anchors` around them. `l` is always a list of
/// maps and `m` a map, so that patterns and objects often fit.
fn tree(rng: &mut Rng, anchors: &[&str], depth: usize) -> Value {
    let mut map = serde_json::Map::new();
    for key in ["a", "b", "l", "m"].into_iter().take(if depth == 0 { 2 } else { 4 }) {
        let anchor = *rng.choice(anchors).unwrap();
        let value = match key {
            _ if rng.u8(..3) == 0 || anchor == "^(K)" && key != "l" => continue,
            "l" => (0..if anchors.len() > 1 { 1 } else { rng.usize(..3) })
                .map(|_| tree(rng, anchors, depth - 1))
                .collect(),
            "m" => tree(rng, anchors, depth - 1),
            _ => json!(rng.choice(["x", "x", "x", "y"])),
        };
        map.insert(anchor.replace('K', key), value);
    }
    map.into()
}

#[test]
#[ignore = "needs Kyverno's CLI: run scripts/test-conformance"]
fn anchors_agree_with_the_cli() {
    let (mut rng, anchors) =
        (Rng::with_seed(seed()), ["K", "K", "K", "(K)", "=(K)", "=(K)", "<(K)", "^(K)", "X(K)"]);
    let objects: Vec<_> = (0..30).map(|index| thing(index, tree(&mut rng, &["K"], 2))).collect();
    let bodies = (0..120).map(|index| {
        let mut pattern = || json!({"spec": tree(&mut rng, &anchors, 2)});
        if index % 4 == 0 {
            json!({"validate": {"anyPattern": [pattern(), pattern()]}})
        } else {
            json!({"validate": {"pattern": pattern()}})
        }
    });
    assert_agreement(&policies("Thing", bodies), &objects, true);
}

fn pods(count: usize) -> Vec<Value> {
    let objects = Pods::new(seed()).take(count).enumerate().map(|(index, mut pod)| {
        pod["metadata"]["namespace"] = json!("default");
        if index % 4 == 3 { workload("Deployment", &pod) } else { pod }
    });
    objects.collect()
}

#[test]
#[ignore = "needs Kyverno's CLI: run scripts/test-conformance"]
fn pod_security_agrees_with_the_cli() {
    let bodies = documents(include_str!("pod-security.yaml"))
        .into_iter()
        .map(|settings| json!({"validate": {"podSecurity": settings}}));
    assert_agreement(&policies("Pod", bodies), &pods(120), false);
}

#[test]
#[ignore = "needs Kyverno's CLI: run scripts/test-conformance"]
fn patches_agree_with_the_cli() {
    let bodies = documents(include_str!("patches.yaml"))
        .into_iter()
        .map(|mutation| json!({"mutate": mutation}));
    let (mut policies, pods) = (policies("Pod", bodies), pods(16));
    // Kyverno's copy of a loop within a loop deletes the workload's template.
    for policy in policies.iter_mut().filter(|policy| policy.to_string().contains("elementIndex1"))
    {
        policy["metadata"]["annotations"] =
            json!({"pod-policies.kyverno.io/autogen-controllers": "none"});
    }
    let (differences, results): (Vec<_>, Vec<_>) =
        policies.chunks(1).map(|policy| compare(policy, &pods, |_| false)).unzip();
    assert_none(&differences.concat());
    assert!(results.iter().all(|&count| count >= 12), "{results:?}");
}
