//! A policy as one of the engine's rules: its outcomes become findings, in Kyverno's words.

use podgate_document::{Node, Value};
use podgate_engine::{
    self as engine, Action, Answer, Compiled, Edits, Finding, Findings, FuturePod, Heading, LookUp,
    Needs, Rule, Stage, Target, Unanswered, View,
};
use podgate_kubernetes::{Kind, Operation};
use podgate_kyverno::{Read, Reader, Uses};

use super::cluster::Admission;
use super::filters::Filters;
use super::policy::{Exceptions, Outcome, Policy, Rules, Status};

struct KyvernoRule {
    policy: Policy,
    filters: Filters,
    /// False for a policy that only scans what exists.
    is_for_admission: bool,
}

/// The policy of `document`, and what its author should know.
pub(super) fn compile<'d>(
    document: Node<'d>,
    default_namespace: &str,
    exceptions: &Exceptions,
) -> Read<'d, (Compiled, Vec<String>)> {
    let mut reader = Reader::default();
    let policy = Policy::read(document, default_namespace, exceptions, &mut reader)?;
    if let Some(refusal) = reader.unsupported.first().cloned() {
        return Err(refusal);
    }
    let (header, filters, mut requests) =
        (&policy.header, Filters::of(document)?, policy.requests());
    let undefined = reader.undefined_variables().map(|variable| {
        format!(
            "the policy `{}` reads the variable `{variable}`, which nothing defines",
            header.name
        )
    });
    let notes =
        undefined.chain(filters.prune(&header.name, &header.tenant, &mut requests)).collect();
    let needs = Needs {
        requests,
        look_ups: look_ups(&reader.uses, &header.tenant),
        asks_authorizer: reader.uses.authorizer,
        whole_object: document.get("spec").to_string().contains("managedFields"),
        future_pod: FuturePod::OnFiles,
        ..Needs::default()
    };
    let mut described = engine::Policy::of(document)?;
    described.scope.namespaces.extend((!header.tenant.is_empty()).then(|| header.tenant.clone()));
    let spec = document.get("spec");
    let switches = [spec.get("admission"), spec.get("evaluation").get("admission").get("enabled")];
    let is_for_admission = switches.iter().all(|switch| switch.as_bool() != Some(false));
    let rule = KyvernoRule { policy, filters, is_for_admission };
    Ok((Compiled::new(described, Stage::General, rule).needing(needs), notes))
}

fn look_ups(uses: &Uses, tenant: &str) -> Vec<LookUp> {
    let resources = uses.resources.iter().map(|used| LookUp {
        target: Target::resource(Kind::new(&used.api_version, "").group, &used.resource),
        namespace: [tenant, &used.namespace]
            .into_iter()
            .find(|name| !name.is_empty() && !name.contains('*'))
            .map(Into::into),
        watches: used.is_list || used.resource == "configmaps",
        ..LookUp::get("", "")
    });
    let bindings = ["RoleBinding", "ClusterRoleBinding"]
        .map(|kind| LookUp::watch("rbac.authorization.k8s.io", kind));
    resources.chain(bindings.into_iter().filter(|_| uses.roles)).collect()
}

impl Rule for KyvernoRule {
    fn mutate<'a>(&'a self, view: &View<'a>, edits: &mut Edits<'a>) -> Answer<()> {
        if !matches!(view.request.operation, Operation::Create | Operation::Update)
            || !self.is_for_admission
            || self.filters.hide(&view.request)
        {
            return Ok(());
        }
        let mut report = |outcome| self.report(view, outcome, true, &mut edits.findings);
        let cluster = Admission::new(view, false);
        let object = self.policy.mutate(&cluster, &mut report).map_err(|_| Unanswered::Pending)?;
        cluster.registries.warn(&mut edits.findings);
        edits.replace(object);
        Ok(())
    }

    fn validate<'a>(&'a self, view: &View<'a>, findings: &mut Findings<'a>) -> Answer<()> {
        if !(self.is_for_admission || view.is_manifest()) || self.filters.hide(&view.request) {
            return Ok(());
        }
        let cluster = Admission::new(view, findings.locates());
        let mut report = |outcome| self.report(view, outcome, false, findings);
        self.policy.validate(&cluster, &mut report).map_err(|_| Unanswered::Pending)?;
        cluster.registries.warn(findings);
        Ok(())
    }
}

impl KyvernoRule {
    fn report<'a>(
        &'a self,
        view: &View<'a>,
        outcome: Outcome<'a>,
        is_mutation: bool,
        findings: &mut Findings<'a>,
    ) {
        findings.mark_judged();
        let Outcome { rule, status, message, path, action, exception, .. } = outcome;
        if !outcome.is_fault() || exception.is_some() && status == Status::Error {
            return;
        }
        let (arena, policy) = (view.arena, self.policy.header.name.as_str());
        let mut finding =
            Finding { policy, action, exception, ..Finding::new(&rule.id, path, message) };
        // One of podgate's exceptions for a rule also covers the rule's copies.
        if exception.is_none() && rule.id != rule.original {
            let waiver = view.exception_for(&Finding { rule: &rule.original, ..finding });
            finding.exception = waiver.map(|exception| exception.name.as_str());
        }
        if finding.exception.is_some() {
            finding.action = Action::Audit;
        }
        let is_waived = finding.exception.is_some() || view.exception_for(&finding).is_some();
        let is_as_severe = |said: &Finding<'_>| match is_waived {
            true => said.exception.is_some(),
            false => said.exception.is_none() && said.action >= action.min(view.action()),
        };
        if findings.of_owner().iter().any(|said| self.repeats(said, &outcome) && is_as_severe(said))
        {
            return;
        }
        if outcome.is_unverifiable && !is_waived {
            finding.rule = engine::LOOK_UP_FAILED;
        }
        let denies = !is_waived && action.min(view.action()) == Action::Deny;
        let name = rule.name();
        finding.summary = Some(match (&self.policy.rules, denies, is_mutation) {
            (Rules::Cel(_), ..) => {
                let ending = if status == Status::Fail { " failed: " } else { " error: " };
                arena.join(&["Policy ", policy, ending, message])
            }
            (_, false, _) => arena.join(&["policy ", policy, ".", name, ": ", message]),
            (_, true, true) => arena.format(format_args!(
                "mutation policy {policy} error: failed to apply policy {policy} rules [{name}: {message}]"
            )),
            (_, true, false) => {
                let last = findings.so_far().iter().rfind(|said| said.action == Action::Deny);
                finding.heading = last.and_then(|said| said.heading).filter(|heading| heading.text.starts_with(BLOCKED)).or_else(|| Some(heading(view)));
                let continues = last.is_some_and(|said| said.policy == policy && said.heading == finding.heading);
                let title = if continues { ["", ""] } else { [policy, ":\n"] };
                arena.join(&[title[0], title[1], "  ", name, ": ", &quoted(message), "\n"])
            }
        });
        findings.report(finding);
    }

    /// Whether `said`, a finding about a workload, is what `outcome` says of the workload's pod.
    fn repeats(&self, said: &Finding<'_>, outcome: &Outcome<'_>) -> bool {
        let is_copy = |id: &str| match &self.policy.rules {
            Rules::Legacy(rules) => {
                rules.names().any(|name| name.id == id && name.original == outcome.rule.id)
            }
            Rules::Cel(_) => id == outcome.rule.id,
        };
        said.policy == self.policy.header.name && is_copy(said.rule)
    }
}

const BLOCKED: &str = "\n\nresource ";

fn heading<'a>(view: &View<'a>) -> &'a Heading<'a> {
    let request = &view.request;
    let name = request.object.get("metadata").get("name").as_str().unwrap_or(request.name);
    let ending = " was blocked due to the following policies \n\n";
    let text =
        view.arena.join(&[BLOCKED, request.kind.name, "/", request.namespace, "/", name, ending]);
    view.arena.alloc(Heading { text, separator: "", sorts: false })
}

/// A message as a YAML scalar on one line, quoted as Go would.
fn quoted(message: &str) -> String {
    match podgate_document::yaml_string(message) {
        bare if bare == message => bare.into(),
        _ if message.contains(char::is_control) => Value::Str(message).to_string(),
        _ => format!("'{}'", message.replace('\'', "''")),
    }
}
