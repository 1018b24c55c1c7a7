//! A client of the Kubernetes API.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Map, Value, json};

use crate::resource::Resource;
use crate::{Https, Program, Reply, eventually, path_of, tool};

/// One identity's connection to an API server. Paths are URL paths; see [`path_of`].
#[derive(Clone)]
pub struct Api {
    https: Https,
    token: String,
    impersonation: Option<(String, Vec<String>)>,
    dry_run: bool,
}

/// Identities and modes.
impl Api {
    pub(crate) fn new(https: Https, token: &str) -> Self {
        Self { https, token: token.into(), impersonation: None, dry_run: false }
    }

    /// A client whose writes go through admission and validation but are not stored.
    pub fn dry_run(&self) -> Self {
        Self { dry_run: true, ..self.clone() }
    }

    /// A client that impersonates `user`.
    pub fn as_user(&self, user: &str, groups: &[&str]) -> Self {
        let groups = groups.iter().map(|&group| group.into()).collect();
        Self { impersonation: Some((user.into(), groups)), ..self.clone() }
    }

    /// A client that holds a real token of an existing service account.
    pub fn as_service_account(&self, namespace: &str, name: &str) -> Self {
        let path = format!("/api/v1/namespaces/{namespace}/serviceaccounts/{name}/token");
        let request =
            json!({"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "spec": {}});
        let issued = self.post(&path, &request).ok();
        Self::new(self.https.clone(), issued["status"]["token"].as_str().expect("a token"))
    }

    pub fn url(&self) -> &str {
        &self.https.url
    }

    /// The text of a kubeconfig file for this identity; see [`Program::kubeconfig`].
    pub fn kubeconfig(&self) -> String {
        let ca = BASE64_STANDARD.encode(&self.https.ca);
        let mut user = json!({"token": self.token});
        if let Some((name, groups)) = &self.impersonation {
            user["as"] = json!(name);
            user["as-groups"] = json!(groups);
        }
        let cluster = json!({"server": self.url(), "certificate-authority-data": ca});
        let config = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": user}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        });
        format!("{config:#}")
    }
}

/// Calls by path.
impl Api {
    /// Any call. A JSON Patch, for example, is a `PATCH` of `application/json-patch+json`.
    pub fn send(&self, method: &str, path: &str, content_type: &str, body: &[u8]) -> Reply {
        let authorization = format!("Bearer {}", self.token);
        let mut headers = vec![("Authorization", &*authorization), ("Content-Type", content_type)];
        if let Some((user, groups)) = &self.impersonation {
            headers.push(("Impersonate-User", user));
            headers.extend(groups.iter().map(|group| ("Impersonate-Group", group.as_str())));
        }
        let query = match (self.dry_run && method != "GET", path.contains('?')) {
            (false, _) => "",
            (true, false) => "?dryRun=All",
            (true, true) => "&dryRun=All",
        };
        self.https.send(method, &format!("{path}{query}"), &headers, body)
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send("GET", path, "application/json", &[])
    }

    pub fn post(&self, path: &str, body: &Value) -> Reply {
        self.send("POST", path, "application/json", body.to_string().as_bytes())
    }

    pub fn put(&self, path: &str, body: &Value) -> Reply {
        self.send("PUT", path, "application/json", body.to_string().as_bytes())
    }

    /// A JSON merge patch: null removes a key, and a list is replaced whole.
    pub fn patch(&self, path: &str, patch: &Value) -> Reply {
        self.send("PATCH", path, "application/merge-patch+json", patch.to_string().as_bytes())
    }

    /// Deletes with no grace period, since no kubelet is there to finish a pod.
    pub fn delete(&self, path: &str) -> Reply {
        let dry_run: &[&str] = if self.dry_run { &["All"] } else { &[] };
        let options = json!({"gracePeriodSeconds": 0, "dryRun": dry_run});
        self.send("DELETE", path, "application/json", options.to_string().as_bytes())
    }

    /// The items of a collection, such as `/api/v1/namespaces/team/pods?labelSelector=app%3Dweb`.
    #[track_caller]
    pub fn list(&self, path: &str) -> Vec<Value> {
        serde_json::from_value(self.get(path).ok()["items"].take()).expect("a list")
    }
}

/// Calls by object, and the command-line clients.
impl Api {
    pub fn create(&self, object: &Value) -> Reply {
        self.post(&Resource::of(object).collection(), object)
    }

    pub fn update(&self, object: &Value) -> Reply {
        self.put(&path_of(object), object)
    }

    /// Creates a namespace with its `default` service account, and returns it as stored.
    #[track_caller]
    pub fn namespace(&self, name: &str, labels: &[(&str, &str)]) -> Value {
        let labels: Map<_, _> = labels.iter().map(|&(k, v)| (k.into(), v.into())).collect();
        let metadata = json!({"name": name, "labels": labels});
        let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata});
        let stored = self.create(&namespace).ok();
        self.service_account(name, "default");
        stored
    }

    /// Makes sure that a service account exists.
    #[track_caller]
    pub fn service_account(&self, namespace: &str, name: &str) {
        let metadata = json!({"namespace": namespace, "name": name});
        let account = json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata});
        eventually(&format!("service account {namespace}/{name} is created"), || {
            let reply = self.create(&account);
            // A namespace that was just made can still be unknown to admission.
            assert!(matches!(reply.code, 201 | 404 | 409), "{reply}");
            reply.code != 404
        });
    }

    /// `kubectl apply` of YAML text, which must succeed.
    #[track_caller]
    pub fn apply(&self, yaml: &str) {
        let dry_run = if self.dry_run { "--dry-run=server" } else { "--dry-run=none" };
        self.kubectl().stdin(yaml).run(&["apply", "--validate=false", dry_run, "-f", "-"]).ok();
    }

    pub fn kubectl(&self) -> Program {
        self.client("kubectl")
    }

    pub fn helm(&self) -> Program {
        self.client("helm")
    }

    fn client(&self, name: &str) -> Program {
        let program = Program::new(tool(name)).kubeconfig(self);
        // Keeps caches out of the real home folder, where another test's server left its own.
        program.env("HOME", program.path(""))
    }
}
