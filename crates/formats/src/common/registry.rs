//! Asking registries on behalf of one request: for digests, and for signatures.

use std::sync::Arc;

use foldhash::HashSet;
use podgate_document::Path;
use podgate_engine::facts::{Puller, Reply};
use podgate_engine::{Action, Answer, Finding, Findings, LOOK_UP_FAILED, Unanswered, View};
use podgate_kubernetes::image::Reference;
use podgate_signatures::{Requirement, Statements};

/// The rule of the warning that an old answer was used.
const STALE: &str = "images/stale";
/// The different images that one rule may ask about in one request.
const MAX_IMAGES: usize = 128;

/// One rule's look-ups. They run side by side, and [`LookUps::finish`] waits for all of them.
#[derive(Default)]
pub(crate) struct LookUps<'a> {
    /// Pull secrets that the policy names, beside the pod's.
    pub further_secrets: &'a [String],
    /// Whether an answer that the rule needs is still on its way.
    pub is_pending: bool,
    asked: Vec<&'a str>,
    warnings: Vec<Finding<'a>>,
}

/// Why a look-up gave nothing.
pub(crate) enum Miss {
    Pending,
    /// The image is at fault.
    Refused(String),
    /// podgate could not find out.
    Failed(String),
}

impl Miss {
    /// Why none of several look-ups gave anything.
    pub fn of_all(misses: Vec<Self>) -> Self {
        let (mut reasons, mut has_failed) = (Vec::new(), false);
        for miss in misses {
            has_failed |= matches!(miss, Self::Failed(_));
            match miss {
                Self::Pending => return Self::Pending,
                Self::Refused(why) | Self::Failed(why) => reasons.push(why),
            }
        }
        if has_failed {
            Self::Failed(reasons.join("; "))
        } else {
            Self::Refused(reasons.join("; "))
        }
    }

    /// The same, in other words.
    pub fn map(self, reword: impl FnOnce(String) -> String) -> Self {
        match self {
            Self::Pending => Self::Pending,
            Self::Refused(why) => Self::Refused(reword(why)),
            Self::Failed(cause) => Self::Failed(reword(cause)),
        }
    }

    /// What to report, if the answer is in. A failure counts as an error, and not as an offence.
    pub fn finding<'a>(&self, worded: impl FnOnce(&str) -> Finding<'a>) -> Option<Finding<'a>> {
        match self {
            Self::Pending => None,
            Self::Refused(why) => Some(worded(why)),
            Self::Failed(cause) => {
                Some(Finding { rule: LOOK_UP_FAILED, help: None, ..worded(cause) })
            }
        }
    }
}

impl<'a> LookUps<'a> {
    /// The digest of the image in the field at `path`: as written, else what its tag stands for.
    pub fn digest(
        &mut self,
        view: &View<'a>,
        path: Path<'a>,
        image: &Reference<'a>,
    ) -> Result<Arc<str>, Miss> {
        match image.digest {
            Some(written) => Ok(written.into()),
            None => self.ask(view, path, image, |puller| view.facts.digest(image, puller)),
        }
    }

    /// Verifies the image at [`Self::digest`].
    pub fn verify(
        &mut self,
        view: &View<'a>,
        path: Path<'a>,
        image: &Reference<'a>,
        requirement: &Requirement,
    ) -> Result<Statements, Miss> {
        let digest = self.digest(view, path, image)?;
        self.ask(view, path, image, |puller| view.facts.verify(image, &digest, requirement, puller))
    }

    /// Gives the warnings, once every answer is in.
    pub fn finish(mut self, findings: &mut Findings<'a>) -> Answer<()> {
        self.warn(findings);
        if self.is_pending { Err(Unanswered::Pending) } else { Ok(()) }
    }

    /// Reports each old answer that has been used.
    pub fn warn(&mut self, findings: &mut Findings<'a>) {
        findings.extend(self.warnings.drain(..));
    }

    fn ask<T>(
        &mut self,
        view: &View<'a>,
        path: Path<'a>,
        image: &Reference<'a>,
        question: impl FnOnce(&Puller<'a>) -> Answer<Reply<T>>,
    ) -> Result<T, Miss> {
        let text = image.text(view.arena);
        if !self.asked.contains(&text) {
            if self.asked.len() == MAX_IMAGES {
                let why =
                    format!("one request may have at most {MAX_IMAGES} different tags looked up");
                return Err(Miss::Refused(why));
            }
            self.asked.push(text);
        }
        match question(&self.puller(view)) {
            Ok(Reply::Current(answer)) => Ok(answer),
            Ok(Reply::Stale(answer, why)) => {
                let warning = view.finding(STALE, path, format_args!("image \"{text}\": {why}"));
                self.warnings.push(Finding { action: Action::Warn, ..warning });
                Ok(answer)
            }
            Ok(Reply::Refused(why)) => Err(Miss::Refused(why)),
            Err(Unanswered::Failed(cause)) => Err(Miss::Failed(cause)),
            Err(Unanswered::Pending) => {
                self.is_pending = true;
                Err(Miss::Pending)
            }
        }
    }

    fn puller(&self, view: &View<'a>) -> Puller<'a> {
        let spec = view.template().map(|pod| pod.spec.value()).unwrap_or_default();
        let named = spec.get("imagePullSecrets").items();
        let further = self.further_secrets.iter().map(String::as_str);
        let secrets: Vec<_> = further.chain(named.iter().map(|it| it.get("name").text())).collect();
        let account = spec.get("serviceAccountName").as_str().filter(|name| !name.is_empty());
        Puller {
            namespace: view.request.namespace,
            secrets: view.arena.copy(&secrets),
            service_account: (named.is_empty() && view.template().is_some())
                .then_some(account.unwrap_or("default")),
        }
    }
}

/// The fields of which one of `rules` has already said why they could not be changed. A milder
/// policy's finding must not stand in for the current one's.
pub(crate) fn already_failed<'a>(
    view: &View<'a>,
    findings: &Findings<'a>,
    rules: &[&str],
) -> HashSet<Path<'a>> {
    let is_failure = |it: &&Finding| rules.contains(&it.rule) && it.action >= view.action();
    findings.so_far().iter().filter(is_failure).map(|finding| finding.path).collect()
}
