//! Learns a workload's profile by letting the engine judge it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use podgate_check::batch::Read;
use podgate_check::report::Judged;
use podgate_document::{Arena, Node, rebase};
use podgate_engine::{
    Action, Finding, Manifest, OF_KUBERNETES, Offline, PolicySet, Submitter, Timestamp, Verdict,
};
use podgate_input::{File, PolicyArgs, Problems};
use podgate_kubernetes::image::{ImageField, Reference};
use podgate_kubernetes::pod_security::{Level, Standard};
use podgate_kubernetes::{Release, Workloads};
use serde_json::json;

use super::policy::{own_object, pod_security};
use super::profile::{Need, Profile, Source, Values, labels, selector};

/// The names of the probe's own policies and exceptions start with this, as no object's can.
const OWN: &str = "(suggest) ";
const IMAGES: &str = "images";
const MALFORMED: &str = "request/malformed";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum ImageScope {
    /// Allow `quay.io/team/app`
    #[default]
    Repository,
    /// Allow `quay.io`
    Registry,
    /// Suggest no allow list
    None,
}

/// Judges by every level on offer at once.
pub struct Probe {
    /// From the loosest.
    pub standards: Vec<Standard>,
    images: ImageScope,
    /// The policies that the suggestion will be loaded beside.
    given: Vec<Arc<File>>,
    namespace: String,
    release: Option<Release>,
    policies: PolicySet,
}

impl Probe {
    pub fn new(
        only: Option<Standard>,
        images: ImageScope,
        args: &PolicyArgs,
        namespace: Option<&str>,
    ) -> Result<Self, Problems> {
        let latest = |level| Standard { level, ..Standard::default() };
        let standards =
            only.map_or([Level::Baseline, Level::Restricted].map(latest).into(), |only| vec![only]);
        let (given, release) = (args.files()?, args.known_release());
        let namespace = namespace.unwrap_or("default").to_owned();
        let policies = compile(&standards, &BTreeSet::new(), &given, &namespace, release)?;
        Ok(Self { standards, images, given, namespace, release, policies })
    }

    pub fn workloads(&self) -> &Workloads {
        self.policies.workloads()
    }

    /// The profile of a workload, and its denials that no exception can waive.
    pub fn run(
        &self,
        arena: &Arena,
        manifest: Manifest<'_>,
        submitter: &Submitter,
        read: Option<Read<'_>>,
    ) -> (Option<Profile>, Option<Judged>) {
        let facts = Offline { policies: &self.policies, now: Timestamp::now() };
        let Ok(mut verdict) = self.policies.judge(arena, manifest, submitter, &facts) else {
            return (None, None);
        };
        let profile = verdict.decision.judged.then(|| self.profile(arena, &verdict, submitter));
        verdict.decision.findings.retain(|f| f.action == Action::Deny && Need::of(f).is_none());
        (profile, (!verdict.decision.allowed()).then(|| Judged::new(&verdict, read)))
    }

    fn profile(&self, arena: &Arena, verdict: &Verdict<'_>, submitter: &Submitter) -> Profile {
        let (request, object) = (&verdict.request, Node::root(arena, verdict.request.object));
        let holder = object.value().at(verdict.template.unwrap_or_default());
        let labels = labels(holder.get("metadata").get("labels"));
        let changed = Node::root(
            arena,
            rebase(arena, verdict.manifest.object, verdict.manifest.written, verdict.edited(arena)),
        );
        let fields = ImageField::in_object(self.workloads(), changed);
        let images = fields.iter().filter(|field| !field.names_stream()).filter_map(|field| {
            let image = Reference::parse(field.image.text()).ok()?;
            match self.images {
                ImageScope::Repository => Some(image.name().into()),
                ImageScope::Registry => Some(image.registry().into()),
                ImageScope::None => None,
            }
        });
        let mut needs = verdict.decision.findings.iter().filter_map(Need::of).collect();
        let containers = self.workloads().pods(object).map(|pod| pod.containers.len()).sum();
        if spares_a_container(&needs, containers) {
            self.add_hidden(&mut needs, verdict.manifest, submitter);
        }
        let name = Some(request.name).filter(|name| !name.is_empty());
        let name = name.unwrap_or(object.get("metadata").get("generateName").text());
        Profile {
            namespace: request.namespace.into(),
            title: format!("{} {name}", request.kind.name),
            selector: selector(object.value(), &labels),
            labels,
            needs,
            images: images.collect(),
            values: self.values(verdict, changed),
        }
    }

    /// `changed` is the object with the given policies' changes. Rules see it both before and after.
    fn values(&self, verdict: &Verdict<'_>, changed: Node<'_>) -> Values {
        let mut values = Values::default();
        for object in [verdict.manifest.object, changed.value()] {
            for pod in self.workloads().pods(Node::root(changed.arena(), object)) {
                values.add_pod(&pod);
                values.images.extend(pod.containers.iter().map(|container| {
                    match (Reference::parse(container.image().text()), self.images) {
                        (Ok(image), ImageScope::Repository) => image.name().into(),
                        (Ok(image), ImageScope::Registry) => format!("{}/*", image.registry()),
                        _ => "*".into(),
                    }
                }));
            }
        }
        // An exception that lists images covers nothing but pods.
        if values.images.is_empty() {
            values.images.insert("*".into());
        }
        values
    }

    /// Pod Security keeps quiet about one container's unset field while another's has a forbidden
    /// value. Waiving what is known shows the rest.
    fn add_hidden(
        &self,
        needs: &mut BTreeSet<Need>,
        manifest: Manifest<'_>,
        submitter: &Submitter,
    ) {
        while let Ok(policies) =
            compile(&self.standards, needs, &self.given, &self.namespace, self.release)
        {
            let (arena, known) = (Arena::new(), needs.len());
            let facts = Offline { policies: &policies, now: Timestamp::now() };
            if let Ok(verdict) = policies.judge(&arena, manifest, submitter, &facts) {
                needs.extend(verdict.decision.findings.iter().filter_map(Need::of));
            }
            if needs.len() == known {
                break;
            }
        }
    }
}

/// Whether some rule is broken by some of a pod's `containers`, but not by all.
fn spares_a_container(needs: &BTreeSet<Need>, containers: usize) -> bool {
    let mut at_fault = BTreeMap::<_, usize>::new();
    for need in needs.iter().filter(|need| need.container.is_some()) {
        *at_fault.entry((&need.rule, need.source)).or_default() += 1;
    }
    at_fault.into_values().any(|count| count < containers)
}

/// The given policies and ones that are named for their levels, with `waived` waived.
fn compile(
    standards: &[Standard],
    waived: &BTreeSet<Need>,
    given: &[Arc<File>],
    namespace: &str,
    release: Option<Release>,
) -> Result<PolicySet, Problems> {
    let baseline = standards.first().map(|loosest| Standard { level: Level::Baseline, ..*loosest });
    let below = baseline.filter(|it| standards.iter().all(|other| other.level > it.level));
    let levels = standards.iter().copied().chain(below).map(|standard| {
        own_object(
            "PodPolicy",
            &[OWN, standard.level.as_str()].concat(),
            json!({"podSecurity": pod_security(standard)}),
        )
    });
    // Until a wrongly typed field is waived, no other rule judges its object.
    let mut containers = BTreeMap::from([(MALFORMED, BTreeSet::new())]);
    for need in waived.iter().filter(|need| need.source != Source::Any) {
        containers
            .entry(need.rule.as_str())
            .or_default()
            .insert(need.container.as_deref().unwrap_or("*"));
    }
    let exceptions = containers.into_iter().map(|(rule, containers)| {
        let spec = json!({"rules": [rule], "match": {"namespaces": ["*"], "containers": containers}, "reason": "known"});
        own_object("PolicyException", &[OWN, rule].concat(), spec)
    });
    let images = own_object("PodPolicy", &[OWN, IMAGES].concat(), json!({"images": {}}));
    let text: String = levels.chain(exceptions).chain([images]).map(|o| o.to_string()).collect();
    PolicyArgs { release, ..PolicyArgs::default() }
        .compile(&[given, &[File::embedded("the levels on offer", text)]].concat(), namespace)
}

impl Need {
    /// None for a finding that needs no exception, or that none can waive.
    fn of(finding: &Finding<'_>) -> Option<Self> {
        let is_waived_by_probe = finding.exception.is_some_and(|name| name.starts_with(OWN));
        let is_fixed = matches!(finding.policy, "" | "namespace-labels")
            || finding.rule.starts_with("request/");
        let (source, policy) = match finding.policy.strip_prefix(OWN) {
            _ if finding.action != Action::Deny && !is_waived_by_probe => return None,
            _ if OF_KUBERNETES.contains(&finding.rule) => (Source::Any, None),
            _ if is_fixed => return None,
            Some(IMAGES) => (Source::Images, None),
            Some(level) => (Source::Level(level.parse().ok()?), None),
            None if finding.rule.starts_with("pod-security/") => (Source::Any, None),
            None => (Source::Any, Some(finding.policy.into())),
        };
        Some(Self {
            rule: finding.rule.into(),
            container: finding.container.map(String::from),
            source,
            policy,
        })
    }
}
