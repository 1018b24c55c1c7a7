//! What an API server adds to a generated pod before a webhook sees it.

use serde_json::{Map, Value, json};

/// The pod with API defaults, `managedFields`, and what the built-in admission plugins add.
pub fn as_submitted(pod: &Value) -> Value {
    let mut pod = pod.clone();
    add(
        &mut pod["spec"],
        &json!({
            "restartPolicy": "Always",
            "terminationGracePeriodSeconds": 30,
            "dnsPolicy": "ClusterFirst",
            "securityContext": {},
            "schedulerName": "default-scheduler",
            "enableServiceLinks": true,
        }),
    );
    list(&mut pod["spec"]["containers"]).iter_mut().for_each(add_container_defaults);
    let owned = json!({"metadata": {"labels": pod["metadata"]["labels"]}, "spec": pod["spec"]});
    pod["metadata"]["managedFields"] = json!([{
        "manager": "kube-controller-manager",
        "operation": "Update",
        "apiVersion": "v1",
        "time": "2026-01-15T09:30:00Z",
        "fieldsType": "FieldsV1",
        "fieldsV1": field_set(&owned),
    }]);
    run_built_in_plugins(&mut pod["spec"]);
    pod["status"] = json!({});
    pod
}

fn add_container_defaults(container: &mut Value) {
    add(
        container,
        &json!({
            "terminationMessagePath": "/dev/termination-log",
            "terminationMessagePolicy": "File",
            "imagePullPolicy": "IfNotPresent",
        }),
    );
    if let Some(port) = container.pointer_mut("/ports/0") {
        add(port, &json!({"protocol": "TCP"}));
    }
    if let Some(probe) = container.get_mut("readinessProbe") {
        add(
            probe,
            &json!({
                "timeoutSeconds": 1,
                "periodSeconds": 10,
                "successThreshold": 1,
                "failureThreshold": 3,
            }),
        );
    }
}

fn run_built_in_plugins(spec: &mut Value) {
    const TOKEN_VOLUME: &str = "kube-api-access-x7k2p";
    add(
        spec,
        &json!({
            "serviceAccountName": "default",
            "serviceAccount": "default",
            "priority": 0,
            "preemptionPolicy": "PreemptLowerPriority",
        }),
    );
    let namespace = json!({"apiVersion": "v1", "fieldPath": "metadata.namespace"});
    let sources = json!([
        {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
        {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
        {"downwardAPI": {"items": [{"path": "namespace", "fieldRef": namespace}]}},
    ]);
    let volume =
        json!({"name": TOKEN_VOLUME, "projected": {"sources": sources, "defaultMode": 420}});
    list(&mut spec["volumes"]).push(volume);
    for container in list(&mut spec["containers"]) {
        list(&mut container["volumeMounts"]).push(json!({
            "name": TOKEN_VOLUME,
            "readOnly": true,
            "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount",
        }));
    }
    for state in ["not-ready", "unreachable"] {
        list(&mut spec["tolerations"]).push(json!({
            "key": format!("node.kubernetes.io/{state}"),
            "operator": "Exists",
            "effect": "NoExecute",
            "tolerationSeconds": 300,
        }));
    }
}

/// The fields that are set, in the `FieldsV1` format.
fn field_set(value: &Value) -> Value {
    let members: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields.iter().map(|(key, v)| (format!("f:{key}"), v)).collect(),
        Value::Array(items) => items.iter().filter_map(|v| Some((list_key(v)?, v))).collect(),
        _ => Vec::new(),
    };
    let itself = (!members.is_empty()).then(|| (".".to_owned(), json!({})));
    let members = members.into_iter().map(|(key, member)| (key, field_set(member)));
    itself.into_iter().chain(members).collect::<Map<_, _>>().into()
}

fn list_key(item: &Value) -> Option<String> {
    let key =
        ["mountPath", "containerPort", "name"].into_iter().find(|key| item.get(key).is_some())?;
    Some(format!("k:{}", json!({key: item[key]})))
}

fn add(object: &mut Value, defaults: &Value) {
    for (key, value) in defaults.as_object().expect("an object") {
        if object[key].is_null() {
            object[key] = value.clone();
        }
    }
}

fn list(value: &mut Value) -> &mut Vec<Value> {
    if value.is_null() {
        *value = json!([]);
    }
    value.as_array_mut().expect("a list")
}
