//! Who may sign without a key: conditions on the certificate that Fulcio issued.

use std::fmt;

use regex::Regex;
use sigstore_verify::crypto::CertificateInfo;

/// A keyless signer. All of its conditions must hold.
#[derive(Clone, Debug, Default)]
pub struct Identity(pub Vec<(Claim, Pattern)>);

/// Something that a signing certificate states.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    /// The email address or URI of the signer.
    Subject,
    /// The OIDC issuer that vouched for the signer.
    Issuer,
    /// The event that started a GitHub workflow.
    WorkflowTrigger,
    /// The commit that the workflow ran on.
    WorkflowSha,
    /// The workflow's name.
    WorkflowName,
    /// The repository that it ran in.
    WorkflowRepository,
    /// The Git ref that it ran on.
    WorkflowRef,
}

/// What a text must be.
#[derive(Clone, Debug)]
pub enum Pattern {
    /// This text.
    Exact(String),
    /// Text that this finds a match in.
    Regex(Regex),
}

impl Pattern {
    /// A regular expression, which may match anywhere unless it is anchored.
    pub fn regex(expression: &str) -> Result<Self, String> {
        Regex::new(expression).map(Self::Regex).map_err(|error| {
            let error = error.to_string();
            let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            format!("not a valid regular expression: {cause}")
        })
    }

    /// Text in which `*` stands for any text, and `?` for one character.
    pub fn wildcard(text: &str) -> Result<Self, String> {
        if !text.contains(['*', '?']) {
            return Ok(Self::Exact(text.into()));
        }
        let parts = text.chars().map(|character| match character {
            '*' => ".*".into(),
            '?' => ".".into(),
            plain => regex::escape(plain.encode_utf8(&mut [0; 4])),
        });
        Self::regex(&format!("^{}$", parts.collect::<String>()))
    }

    pub(crate) fn matches(&self, text: &str) -> bool {
        match self {
            Self::Exact(exact) => exact == text,
            Self::Regex(regex) => regex.is_match(text),
        }
    }
}

impl Claim {
    pub(crate) fn of(self, certificate: &CertificateInfo) -> Option<&str> {
        let github = &certificate.ci_claims.deprecated_github;
        match self {
            Self::Subject => certificate.identity.as_ref().map(|name| name.as_str()),
            Self::Issuer => certificate.issuer.as_deref(),
            Self::WorkflowTrigger => github.workflow_trigger.as_deref(),
            Self::WorkflowSha => github.workflow_sha.as_deref(),
            Self::WorkflowName => github.workflow_name.as_deref(),
            Self::WorkflowRepository => github.workflow_repository.as_deref(),
            Self::WorkflowRef => github.workflow_ref.as_deref(),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Subject => "subject",
            Self::Issuer => "issuer",
            Self::WorkflowTrigger => "workflow trigger",
            Self::WorkflowSha => "workflow commit",
            Self::WorkflowName => "workflow name",
            Self::WorkflowRepository => "workflow repository",
            Self::WorkflowRef => "workflow ref",
        }
    }
}

impl Identity {
    pub(crate) fn matches(&self, certificate: &CertificateInfo) -> bool {
        let holds = |(claim, pattern): &(Claim, Pattern)| {
            claim.of(certificate).is_some_and(|stated| pattern.matches(stated))
        };
        self.0.iter().all(holds)
    }

    /// The holder of `certificate`, by its subject, its issuer, and whatever else `wanted` tests.
    pub(crate) fn of(certificate: &CertificateInfo, wanted: &[Self]) -> Self {
        let mut claims = vec![Claim::Subject, Claim::Issuer];
        for &(claim, _) in wanted.iter().flat_map(|identity| &identity.0) {
            claims.extend((!claims.contains(&claim)).then_some(claim));
        }
        let stated = |claim: Claim| Some((claim, Pattern::Exact(claim.of(certificate)?.into())));
        Self(claims.into_iter().filter_map(stated).collect())
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(text) => write!(f, "{text:?}"),
            Self::Regex(regex) => write!(f, "matching `{regex}`"),
        }
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return f.write_str("any keyless signer");
        }
        for (index, (claim, pattern)) in self.0.iter().enumerate() {
            write!(f, "{}{} {pattern}", if index == 0 { "" } else { " with " }, claim.name())?;
        }
        Ok(())
    }
}
