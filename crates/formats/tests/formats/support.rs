//! Runs the engine on YAML text, and gives its answers as JSON.

use base64::prelude::{BASE64_STANDARD, Engine};
use podgate_document::{Arena, Node, Source, read_json};
use podgate_engine::{
    LoadOptions, Manifest, Offline, Origin, Phase, PolicySet, Response, Submitter, Timestamp,
};
use podgate_kubernetes::Request;
use serde_json::{Value as Json, json};

/// The moment of every decision.
pub const NOW: &str = "2030-01-01T00:00:00Z";

pub fn yaml(text: &str) -> Json {
    json!(Source::new(text).documents(&Arena::new()).unwrap()[0].value)
}

/// A PodPolicy document with this `spec`.
pub fn pod_policy(name: &str, spec: &str) -> String {
    format!(
        "---\n{{apiVersion: podgate.dev/v1, kind: PodPolicy, metadata: {{name: {name}}}, spec: {spec}}}\n"
    )
}

/// A Pod with this `spec`.
pub fn pod(spec: &str) -> Json {
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web"}, "spec": yaml(spec)})
}

/// A Deployment of such pods.
pub fn deployment(spec: &str) -> Json {
    let labels = json!({"app": "web"});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": {
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": yaml(spec)},
    }})
}

/// `object` with a JSON merge patch, written as YAML.
pub fn with(object: &Json, patch: &str) -> Json {
    let mut object = object.clone();
    json_patch::merge(&mut object, &yaml(patch));
    object
}

/// The `request` of an AdmissionReview, from `alice` of group `dev` in namespace `team`.
pub fn create(object: &Json) -> Json {
    json!({"uid": "1", "operation": "CREATE", "namespace": "team", "object": object,
           "userInfo": {"username": "alice", "groups": ["dev", "system:authenticated"]}})
}

pub fn update(old: &Json, new: &Json, subresource: &str) -> Json {
    let mut request = create(new);
    request["operation"] = json!("UPDATE");
    request["oldObject"] = old.clone();
    request["subResource"] = json!(subresource);
    request
}

pub struct Policies(pub PolicySet);

#[derive(Debug)]
pub struct Outcome {
    pub allowed: bool,
    /// The denial's message, without the policies and rules that end it.
    pub message: String,
    pub response: Json,
    /// The object after the response's patch or, for a manifest, as `mutate` prints it.
    pub object: Json,
    /// Each finding as `ACTION RULE PATH`.
    pub findings: Vec<String>,
}

impl Policies {
    #[track_caller]
    pub fn load(text: &str) -> Self {
        Self::try_load(text, &LoadOptions { default_policy: false, ..LoadOptions::default() })
            .unwrap()
    }

    /// Fails with each error as `LINE: PATH: MESSAGE`, one a line.
    pub fn try_load(text: &str, options: &LoadOptions) -> Result<Self, String> {
        let (arena, source) = (Arena::new(), Source::new(text));
        let documents = source.documents(&arena).unwrap();
        let values: Vec<_> = documents.iter().map(|document| document.value).collect();
        podgate_formats::load(&arena, &values, options).map(Self).map_err(|errors| {
            let lines = errors.iter().map(|error| {
                let span = documents[error.document].spans.closest(error.invalid.path).focus();
                format!("{}: {}", source.position(span.start).line, error.invalid)
            });
            lines.collect::<Vec<_>>().join("\n")
        })
    }

    #[track_caller]
    pub fn load_error(text: &str) -> String {
        Self::try_load(text, &LoadOptions::default()).err().expect("the load should fail")
    }

    /// As `podgate review` answers.
    pub fn review(&self, request: &Json) -> Outcome {
        self.admit(request, Phase::Both, Origin::Review)
    }

    pub fn admit(&self, request: &Json, phase: Phase, origin: Origin) -> Outcome {
        let (arena, text, facts) =
            (Arena::new(), json!({"request": request}).to_string(), self.facts());
        let parsed =
            Request::from_review(Node::root(&arena, read_json(&arena, &text).unwrap())).unwrap();
        let decision = self.0.admit(&arena, &parsed, phase, origin, &facts).unwrap();
        let response = json!(Response::new(&arena, &parsed, &decision));
        let mut object = request["object"].clone();
        if let Some(patch) = response["patch"].as_str() {
            let patch: json_patch::Patch =
                serde_json::from_slice(&BASE64_STANDARD.decode(patch).unwrap()).unwrap();
            json_patch::patch(&mut object, &patch).unwrap();
        }
        Outcome::new(&decision, response, object)
    }

    /// As `podgate check` and `podgate mutate` answer.
    pub fn check(&self, manifest: &Json) -> Outcome {
        self.check_as(manifest, &Submitter::default())
    }

    pub fn check_as(&self, manifest: &Json, submitter: &Submitter) -> Outcome {
        let (arena, text, facts) = (Arena::new(), manifest.to_string(), self.facts());
        let manifest = Manifest::of(read_json(&arena, &text).unwrap());
        let verdict = self.0.judge(&arena, manifest, submitter, &facts).unwrap();
        let response = json!(Response::new(&arena, &verdict.request, &verdict.decision));
        Outcome::new(&verdict.decision, response, json!(verdict.edited(&arena)))
    }

    fn facts(&self) -> Offline<'_> {
        Offline { policies: &self.0, now: NOW.parse::<Timestamp>().unwrap() }
    }
}

impl Outcome {
    fn new(decision: &podgate_engine::Decision<'_>, response: Json, object: Json) -> Self {
        let findings = decision
            .findings
            .iter()
            .map(|f| format!("{} {} {}", f.action.as_str(), f.rule, f.path));
        let whole = response["status"]["message"].as_str().unwrap_or_default();
        let message = whole.rsplit_once(" [").map_or(whole, |(words, _)| words).into();
        Self {
            allowed: decision.allowed(),
            message,
            response,
            object,
            findings: findings.collect(),
        }
    }

    #[track_caller]
    pub fn assert_allowed(&self) -> &Self {
        assert!(self.allowed, "denied: {}", self.message);
        self
    }

    #[track_caller]
    pub fn assert_denied(&self, because: &str) -> &Self {
        assert!(
            !self.allowed
                && self.response["status"]["message"]
                    .as_str()
                    .is_some_and(|message| message.contains(because)),
            "wanted a denial with `{because}`: {self:#?}"
        );
        self
    }

    #[track_caller]
    pub fn assert_unpatched(&self) -> &Self {
        assert_eq!(self.response.get("patch"), None, "patched to {}", self.object);
        self
    }
}
