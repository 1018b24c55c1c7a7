//! Image registries: which digest a tag stands for, and whether an image is signed.

mod answers;
mod args;
mod challenge;
mod client;
mod credentials;
mod failure;
mod helper;
mod keychain;
mod pull_secrets;
mod session;
mod sign_in;
mod signatures;
mod slots;
mod tags;
mod tls;

use std::sync::Arc;
use std::time::Duration;

use podgate_engine::facts::{Answer, Puller, Registry, Reply, Unanswered};
use podgate_kubernetes::image::Reference;
use podgate_signatures::{Requirement, Statements, TrustedRoot};

use self::answers::{Answers, Lifetimes, Weighed};
pub use self::args::RegistryArgs;
use self::client::{Client, LookUp, Question, Repository};
use self::pull_secrets::PullSecrets;
use self::signatures::Signatures;
use self::tags::Tag;
use super::DecisionFacts;

/// How long a server keeps an answer, and so how long a moved tag can go unnoticed.
const SERVER_CACHE_SECONDS: u32 = 60;
/// How long a server takes an image for unsigned: its signature may be about to be pushed.
const SERVER_REFUSAL_TIME: Duration = Duration::from_secs(1);

pub struct Registries {
    /// None while the network is not to be used.
    client: Option<Arc<Client>>,
    /// Whether this is the webhook, rather than a command that somebody runs.
    is_server: bool,
    lifetime: Duration,
    grace: Duration,
    root: Arc<TrustedRoot>,
    pull_secrets: PullSecrets,
    digests: Answers<Arc<str>>,
    verdicts: Answers<Statements>,
}

impl Registries {
    /// For a command on files.
    pub fn offline(args: &RegistryArgs) -> anyhow::Result<Self> {
        // Within one release, a tag must not get two digests.
        Self::new(args, args.resolve_tags, u32::MAX, None).map(Self::for_command)
    }

    /// For the webhook, which reads pull secrets from `cluster`.
    pub fn online(args: &RegistryArgs, cluster: Option<kube::Client>) -> anyhow::Result<Self> {
        Self::new(args, true, SERVER_CACHE_SECONDS, cluster)
    }

    /// The same registries, for a command: it runs credential helpers, and keeps refusals.
    pub fn for_command(self) -> Self {
        Self { is_server: false, ..self }
    }

    fn new(
        args: &RegistryArgs,
        uses_network: bool,
        usual_cache_seconds: u32,
        cluster: Option<kube::Client>,
    ) -> anyhow::Result<Self> {
        let seconds = |count: u32| Duration::from_secs(count.into());
        Ok(Self {
            client: uses_network.then(|| Client::new(args)).transpose()?.map(Arc::new),
            is_server: true,
            lifetime: seconds(args.registry_cache.unwrap_or(usual_cache_seconds)),
            grace: seconds(args.registry_grace),
            root: Arc::new(args.trusted_root()?),
            pull_secrets: PullSecrets::new(cluster),
            digests: Answers::new(),
            verdicts: Answers::new(),
        })
    }
}

impl Registry for DecisionFacts<'_> {
    fn digest(&self, image: &Reference<'_>, puller: &Puller<'_>) -> Answer<Reply<Arc<str>>> {
        let Registries { client: Some(client), digests, .. } = &self.world.registries else {
            return self.offline.digest(image, puller);
        };
        let tag = image.effective_tag().unwrap_or_default();
        let topic = Topic { repository: &image.key(), key: [tag, ""], refusal: Duration::ZERO };
        self.ask_registry(client, digests, topic, puller, || Tag(tag.into()))
    }

    fn verify(
        &self,
        image: &Reference<'_>,
        digest: &str,
        requirement: &Requirement,
        puller: &Puller<'_>,
    ) -> Answer<Reply<Statements>> {
        let all @ Registries { client: Some(client), verdicts, root, .. } = &self.world.registries
        else {
            return self.offline.verify(image, digest, requirement, puller);
        };
        let own = image.key();
        let topic = Topic {
            repository: requirement.repository.as_deref().unwrap_or(&own),
            key: [digest, requirement.id()],
            refusal: if all.is_server { SERVER_REFUSAL_TIME } else { all.lifetime },
        };
        self.ask_registry(client, verdicts, topic, puller, || Signatures {
            digest: digest.into(),
            requirement: requirement.clone(),
            root: Arc::clone(root),
        })
    }
}

/// What a question is about.
struct Topic<'a> {
    repository: &'a str,
    /// What tells it from the other questions about that repository.
    key: [&'a str; 2],
    /// How long a refusal is kept.
    refusal: Duration,
}

impl DecisionFacts<'_> {
    fn ask_registry<Q: Question<Answer: Weighed>>(
        &self,
        client: &Arc<Client>,
        answers: &Answers<Q::Answer>,
        Topic { repository, key: [subject, detail], refusal }: Topic<'_>,
        puller: &Puller<'_>,
        question: impl FnOnce() -> Q,
    ) -> Answer<Reply<Q::Answer>> {
        let &Registries { is_server, lifetime, grace, ref pull_secrets, .. } =
            &self.world.registries;
        let tenant = pull_secrets.of(self, puller, repository)?;
        // What a namespace's own credentials have fetched is kept apart from everything else.
        let key = [&tenant.owner, repository, subject, detail].join(" ");
        let lifetimes = Lifetimes { answer: lifetime, refusal: refusal.min(lifetime), grace };
        let answer = answers.get(self, &key, lifetimes, |has_just_failed| {
            let look_up = LookUp {
                key: key.clone(),
                repository: Repository::named(repository),
                namespace: puller.namespace.into(),
                logins: tenant.logins,
                runs_helpers: !is_server,
                has_just_failed,
            };
            Arc::clone(client).ask(look_up, question())
        });
        match (answer, tenant.problem) {
            (Err(Unanswered::Failed(cause)), Some(problem)) => {
                Err(Unanswered::Failed(format!("{cause}; {problem}")))
            }
            (answer, _) => answer,
        }
    }
}
