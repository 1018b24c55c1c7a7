//! AdmissionReviews as an API server sends them, and their answers.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};

use crate::resource::Resource;

/// An admission request, from the user `tester` unless told otherwise. `Display` gives the whole
/// AdmissionReview as one line of JSON.
#[derive(Clone, Debug)]
#[must_use]
pub struct Review {
    /// The review's `request`, open to any change that has no method here.
    pub request: Value,
}

impl Review {
    pub fn create(object: &Value) -> Self {
        Self::new("CREATE", Some(object), None)
    }

    pub fn update(old: &Value, new: &Value) -> Self {
        Self::new("UPDATE", Some(new), Some(old))
    }

    pub fn delete(old: &Value) -> Self {
        Self::new("DELETE", None, Some(old))
    }

    /// A connection to a pod's `exec`, `attach` or `portforward`, with its `PodExecOptions` or the like.
    pub fn connect(pod: &str, subresource: &str, options: &Value) -> Self {
        let review = Self::new("CONNECT", Some(options), None).set("name", pod);
        review.resource("pods").subresource(subresource)
    }

    fn new(operation: &str, object: Option<&Value>, old: Option<&Value>) -> Self {
        static SERIAL: AtomicU64 = AtomicU64::new(1);
        let serial = SERIAL.fetch_add(1, Ordering::Relaxed);
        let subject = object.or(old).expect("an object");
        let Resource { group, version, kind, plural, namespace } = Resource::of(subject);
        let kind = json!({"group": group, "version": version, "kind": kind});
        let resource = json!({"group": group, "version": version, "resource": plural});
        let mut request = json!({
            "uid": format!("00000000-0000-4000-8000-{serial:012x}"),
            "kind": kind,
            "resource": resource,
            "requestKind": kind,
            "requestResource": resource,
            "name": subject["metadata"]["name"],
            "namespace": namespace,
            "operation": operation,
            "userInfo": {"username": "tester", "groups": ["system:authenticated"]},
            "object": object,
            "oldObject": old,
            "dryRun": false,
        });
        let fields = request.as_object_mut().expect("an object");
        fields.retain(|key, value| !(value.is_null() && matches!(&**key, "name" | "namespace")));
        Self { request }
    }

    /// Such as `status`. A Binding goes to `.resource("pods").subresource("binding")`.
    pub fn subresource(self, name: &str) -> Self {
        self.set("subResource", name).set("requestSubResource", name)
    }

    /// Replaces the resource that was derived from the object's kind.
    pub fn resource(mut self, plural: &str) -> Self {
        for key in ["resource", "requestResource"] {
            self.request[key]["resource"] = plural.into();
        }
        self
    }

    /// Moves the request, and its objects, to a namespace.
    pub fn namespace(mut self, name: &str) -> Self {
        for pointer in ["/object/metadata", "/oldObject/metadata"] {
            if let Some(metadata) = self.request.pointer_mut(pointer) {
                metadata["namespace"] = name.into();
            }
        }
        self.set("namespace", name)
    }

    /// The requester, who is also in `system:authenticated`.
    pub fn user(self, name: &str, groups: &[&str]) -> Self {
        let groups = [groups, &["system:authenticated"]].concat();
        self.set("userInfo", json!({"username": name, "groups": groups}))
    }

    pub fn dry_run(self) -> Self {
        self.set("dryRun", true)
    }

    fn set(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.request[key] = value.into();
        self
    }
}

impl fmt::Display for Review {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let head = r#""kind":"AdmissionReview","apiVersion":"admission.k8s.io/v1""#;
        write!(f, r#"{{{head},"request":{}}}"#, self.request)
    }
}

/// A webhook's answer to a [`Review`].
#[derive(Clone, Debug)]
pub struct Answer {
    pub allowed: bool,
    /// `status.message` without the policies and rules that end it, or empty.
    pub message: String,
    pub warnings: Vec<String>,
    /// The operations of the JSON Patch; empty when there is none.
    pub patch: Vec<Value>,
    /// The request's object with the patch applied.
    pub object: Value,
    /// The whole `response`, for `status.code`, `auditAnnotations` and the rest.
    pub response: Value,
}

impl Answer {
    /// Reads a reply, checking as the API server does that it is to this request and that its
    /// patch applies.
    #[track_caller]
    pub fn new(review: &Review, reply: &Value) -> Self {
        let response = &reply["response"];
        assert_eq!(reply["kind"], "AdmissionReview", "{reply}");
        assert_eq!(response["uid"], review.request["uid"], "{reply}");

        let mut object = review.request["object"].clone();
        let mut patch = Vec::new();
        if let Some(encoded) = response["patch"].as_str() {
            assert_eq!(response["patchType"], "JSONPatch", "{reply}");
            let text = BASE64_STANDARD.decode(encoded).expect("a patch in base64");
            patch = serde_json::from_slice(&text).expect("a JSON list");
            let operations: json_patch::Patch =
                serde_json::from_slice(&text).expect("a JSON Patch");
            json_patch::patch(&mut object, &operations)
                .unwrap_or_else(|error| panic!("{error}: {operations}"));
        }
        let warnings: Option<_> =
            serde_json::from_value(response["warnings"].clone()).expect("a list of warnings");
        let message = response["status"]["message"].as_str().unwrap_or_default();
        let sources = ["[policy ", "[rule"].iter().filter_map(|start| message.rfind(start)).max();
        Self {
            allowed: response["allowed"].as_bool().expect("a verdict"),
            message: message[..sources.unwrap_or(message.len())].trim_end_matches(' ').into(),
            warnings: warnings.unwrap_or_default(),
            patch,
            object,
            response: response.clone(),
        }
    }

    /// The patched object of a request that must have been admitted.
    #[track_caller]
    pub fn admitted(&self) -> &Value {
        assert!(self.allowed, "expected an admission, got: {}", self.message);
        &self.object
    }

    /// The message of a request that must have been denied.
    #[track_caller]
    pub fn denial(&self) -> &str {
        assert!(!self.allowed, "expected a denial, got {}", self.response);
        &self.message
    }
}
