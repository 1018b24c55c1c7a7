//! The PolicyException of `policies.kyverno.io`.

use std::sync::Arc;

use podgate_document::{Node, Value};
use podgate_engine::Phase;
use podgate_kyverno::{Error, Read, Reader, Result, Uses, known_fields};
use serde::Deserialize;

use super::Conditions;
use crate::kyverno::cluster::Cluster;
use crate::kyverno::policy::{FailurePolicy, Header};

pub(in crate::kyverno) struct Exception {
    /// With its namespace.
    pub(super) name: String,
    /// Whether what it spares counts as passed, rather than skipped.
    pub(super) reports_pass: bool,
    pub(super) uses: Uses,
    policies: Vec<PolicyRef>,
    conditions: Conditions,
    images: Vec<String>,
    values: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PolicyRef {
    name: String,
    kind: String,
}

/// What the exceptions that match a request come to.
#[derive(Default)]
pub(super) struct Granted<'a> {
    /// An exception that spares the request the whole policy.
    pub waiver: Option<&'a Exception>,
    /// The variable `exceptions`, with which the policy runs instead if they list images or values.
    pub allowances: Value<'a>,
}

impl Exception {
    pub fn read(name: String, spec: Node<'_>) -> Read<'_, Self> {
        known_fields(
            spec,
            &["policyRefs", "matchConditions", "images", "allowedValues", "reportResult"],
        )?;
        let header = Header {
            kind: String::new(),
            name: String::new(),
            tenant: String::new(),
            failure_policy: FailurePolicy::Fail,
        };
        let mut reader = Reader::default();
        let conditions = Conditions::read(spec.get("matchConditions"), &header, &mut reader)?;
        reader.unsupported.pop().map_or(Ok(()), Err)?;
        Ok(Self {
            name,
            reports_pass: spec.get("reportResult").text() == "pass",
            uses: reader.uses,
            policies: spec.get("policyRefs").decode()?,
            conditions,
            images: spec.get("images").decode_or_default()?,
            values: spec.get("allowedValues").decode_or_default()?,
        })
    }

    pub(super) fn names(&self, policy: &Header) -> bool {
        self.policies.iter().any(|named| named.name == policy.name && named.kind == policy.kind)
    }
}

pub(super) fn granted<'a>(
    exceptions: &'a [Arc<Exception>],
    cluster: &dyn Cluster<'a>,
    header: &Header,
    phase: Phase,
) -> Result<'a, Granted<'a>> {
    let mut matching = Vec::new();
    for exception in exceptions {
        match exception.conditions.hold(cluster, header) {
            Err(Error::Failed(_)) if header.failure_policy == FailurePolicy::Ignore => {}
            holds => matching.extend(holds?.then_some(&**exception)),
        }
    }
    if matching.is_empty() {
        return Ok(Granted::default());
    }
    let arena = cluster.arena();
    let gather = |field: fn(&'a Exception) -> &'a [String]| {
        arena.list(
            matching.iter().flat_map(|exception| field(exception)).map(|text| Value::Str(text)),
        )
    };
    let (images, values) =
        (gather(|exception| &exception.images), gather(|exception| &exception.values));
    let lists_nothing = images.items().is_empty() && values.items().is_empty();
    Ok(Granted {
        waiver: (lists_nothing || phase == Phase::Mutate).then_some(matching[0]),
        allowances: arena.map([("allowedImages", images), ("allowedValues", values)]),
    })
}
