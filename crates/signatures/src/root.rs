//! The certificate authorities, logs and timestamp authorities that keyless signatures rest on.

use std::sync::LazyLock;

use sigstore_verify::trust_root::{self, SIGSTORE_PRODUCTION_TRUSTED_ROOT};
use sigstore_verify::{VerificationPolicy, Verifier};

use crate::{Log, Wanted};

/// Read on first use, which a policy with keys alone never makes.
static PUBLIC: LazyLock<Parsed> = LazyLock::new(|| {
    Parsed::new(SIGSTORE_PRODUCTION_TRUSTED_ROOT).expect("the library's own root is valid")
});

/// A `trusted_root.json`. The default is the copy of public Sigstore's that is built in.
#[derive(Default)]
pub struct TrustedRoot(Option<Parsed>);

struct Parsed {
    verifier: Verifier,
    has_log: bool,
    has_certificate_log: bool,
}

impl TrustedRoot {
    /// Reads the text of a `trusted_root.json`.
    pub fn from_json(text: &str) -> Result<Self, String> {
        Parsed::new(text).map(|parsed| Self(Some(parsed)))
    }

    pub(crate) fn verifier(&self) -> &Verifier {
        &self.parsed().verifier
    }

    /// All that a keyless signature must pass, but for who made it. A private instance may have no
    /// logs, and then its timestamps stand in for them.
    pub(crate) fn keyless_policy(&self, wanted: &Wanted) -> VerificationPolicy {
        let (root, mut policy) = (self.parsed(), VerificationPolicy::any_identity());
        if wanted.log == Log::Ignored || (wanted.log == Log::IfKeyless && !root.has_log) {
            policy = policy.skip_tlog_unsafe();
        }
        if wanted.ignores_sct || !root.has_certificate_log { policy.skip_sct() } else { policy }
    }

    fn parsed(&self) -> &Parsed {
        self.0.as_ref().unwrap_or_else(|| &PUBLIC)
    }
}

impl Parsed {
    fn new(text: &str) -> Result<Self, String> {
        let root = trust_root::TrustedRoot::from_json(text).map_err(|error| error.to_string())?;
        if !root.media_type.contains("trustedroot") {
            return Err("its `mediaType` is not that of a trusted root".into());
        }
        Ok(Self {
            verifier: Verifier::new(&root).map_err(|error| error.to_string())?,
            has_log: !root.tlogs.is_empty(),
            has_certificate_log: !root.ctlogs.is_empty(),
        })
    }
}
