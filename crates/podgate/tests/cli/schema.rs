//! `podgate schema`, and the copies of its output under `deploy/`.

use podgate_testbed::{podgate, workspace};
use serde_json::json;

#[test]
fn the_committed_schemas_are_those_of_the_types() {
    for (format, file) in [
        ("crds", "chart/files/crds.yaml"),
        ("json-schema", "policy.schema.json"),
        ("config", "config.schema.json"),
    ] {
        let committed = std::fs::read_to_string(workspace().join("deploy").join(file)).unwrap();
        let printed = podgate!().run(&["schema", format]).ok().stdout;
        assert!(committed == printed, "deploy/{file} is out of date: run deploy/generate");
    }
}

#[test]
fn the_editors_schema_knows_each_field_and_refuses_others() {
    let schema = podgate!().run(&["schema"]).ok().json();
    let kinds = &schema["allOf"][0]["then"]["allOf"];
    let [policy, exception] = [0, 1].map(|index| &kinds[index]["then"]["properties"]["spec"]);
    assert_eq!(kinds[0]["if"]["properties"]["kind"]["const"], "PodPolicy");
    assert_eq!(policy["additionalProperties"], false);
    assert!(policy["properties"]["podSecurity"].to_string().contains("restricted"));
    assert_eq!(exception["required"], json!(["reason"]));
    assert!(!schema.to_string().contains("$ref"), "every type is written in place");
}
