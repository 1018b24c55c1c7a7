//! The webhook asking the YuniKorn scheduler about a change to its ConfigMaps.

use crate::support::yunikorn::{ADDRESS, config_map, scheduler};
use podgate_testbed::{Review, Server, free_port, podgate};
use serde_json::json;

fn serve(scheduler: &str) -> Server {
    let policy = "{apiVersion: podgate.dev/v1, kind: PodPolicy, metadata: {name: p},
                   spec: {match: {namespaces: [batch]}, yunikorn: {}}}";
    let defaults =
        config_map("yunikorn-defaults", json!({ADDRESS: scheduler, "own.yaml": "stored"}));
    podgate!()
        .file("p/policy.yaml", policy)
        .file("p/map.json", defaults.to_string())
        .serve(&["-p", "p"])
}

fn nobody() -> String {
    format!("127.0.0.1:{}", free_port())
}

#[test]
fn the_scheduler_judges_the_merged_configuration() {
    let scheduler = scheduler(&[
        (200, r#"{"allowed": false, "reason": "no root queue"}"#),
        (200, r#"{"allowed": true}"#),
    ]);
    let server = serve(&scheduler.address);
    let broken =
        config_map("yunikorn-configs", json!({"queues.yaml": "broken", ADDRESS: nobody()}));

    let mut other = broken.clone();
    other["metadata"]["name"] = json!("other");
    let unchanged = Review::update(&broken, &broken);
    for review in [Review::create(&other), Review::create(&broken).namespace("batch"), unchanged] {
        server.validate(&review).admitted();
    }
    let refused = server.post("/validate-conf", &Review::create(&broken));
    assert_eq!(
        refused.response["status"]["message"],
        "no root queue [policy p, rule yunikorn/configuration]"
    );
    let call = scheduler.calls().remove(0);
    assert_eq!([call.method, call.target], ["POST", "/ws/v1/validate-conf"]);
    assert_eq!(call.content_type.as_deref(), Some("application/json"));
    assert_eq!(call.body, "broken");

    let regrouped = config_map("yunikorn-configs", json!({"service.policyGroup": "own"}));
    server.validate(&Review::update(&broken, &regrouped)).admitted();
    assert_eq!(scheduler.calls()[1].body, "stored");
}

#[test]
fn a_scheduler_that_is_down_or_unreadable_blocks_no_change() {
    let review = Review::create(&config_map("yunikorn-configs", json!({"queues.yaml": "any"})));
    serve(&nobody()).validate(&review).admitted();

    let scheduler = scheduler(&[(500, r#"{"allowed": false}"#), (200, "<html>")]);
    let server = serve(&scheduler.address);
    for turn in 0..2 {
        server.validate(&review).admitted();
        assert_eq!(scheduler.calls()[turn].body, "any");
    }
}
