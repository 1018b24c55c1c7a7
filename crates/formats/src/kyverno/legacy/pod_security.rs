//! `validate.podSecurity`: a Pod Security level, less some controls.

use podgate_document::{Node, Path, Step, Value};
use podgate_jmespath::go::Plain;
use podgate_jmespath::wildcard;
use podgate_kubernetes::pod_security::{self, Level, Offence, Offences, Owner, Standard, Version};
use podgate_kubernetes::{Operation, Pod};
use podgate_kyverno::{Error, Read, Result, Scope, Verdict, autogen, known_fields};
use serde::Deserialize;

/// The release of the checks that Kyverno 1.17 is built with.
const NEWEST: Version = Version::Minor(34);
/// Kyverno runs a check even at versions from before it was added. All but one came by this one.
const OLDEST: Version = Version::Minor(23);
const PROBES: &str = "pod-security/host-probes";

/// Each check with its control's name, in the order of Kyverno's messages.
const CONTROLS: [(&str, &str); 16] = [
    ("pod-security/allow-privilege-escalation", "Privilege Escalation"),
    ("pod-security/apparmor-profile", "AppArmor"),
    ("pod-security/capabilities", "Capabilities"),
    ("pod-security/host-namespaces", "Host Namespaces"),
    ("pod-security/host-path-volumes", "HostPath Volumes"),
    ("pod-security/host-ports", "Host Ports"),
    (PROBES, "Host Probes / Lifecycle Hooks"),
    ("pod-security/privileged", "Privileged Containers"),
    ("pod-security/proc-mount", "/proc Mount Type"),
    ("pod-security/restricted-volumes", "Volume Types"),
    ("pod-security/run-as-non-root", "Running as Non-root"),
    ("pod-security/run-as-user", "Running as Non-root user"),
    ("pod-security/selinux-options", "SELinux"),
    ("pod-security/seccomp-profile", "Seccomp"),
    ("pod-security/sysctls", "Sysctls"),
    ("pod-security/windows-host-process", "HostProcess"),
];

const VOLUME_TYPES: Control = Control(9);

pub(super) struct PodSecurity {
    standard: Standard,
    /// `LEVEL:VERSION`, as written.
    title: String,
    exclusions: Vec<Exclusion>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Exclusion {
    control_name: Control,
    #[serde(default)]
    images: Vec<String>,
    #[serde(default)]
    restricted_field: String,
    #[serde(default)]
    values: Vec<String>,
}

/// An index of [`CONTROLS`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
struct Control(usize);

/// One failed check.
struct Violation<'a> {
    control: Control,
    reason: &'a str,
    faults: Vec<Fault<'a>>,
}

/// One field that fails a check.
struct Fault<'a> {
    path: Path<'a>,
    /// The image of the container whose field it is.
    image: Option<&'a str>,
    found: Found<'a>,
    /// Whether a container of this pod that set nothing would fail at the same field.
    is_required: bool,
}

enum Found<'a> {
    Nothing,
    /// The field must not be there at all.
    Anything,
    Value(Value<'a>),
}

impl TryFrom<String> for Control {
    type Error = String;

    fn try_from(name: String) -> std::result::Result<Self, String> {
        let nearest =
            || podgate_document::nearest(&name, CONTROLS.map(|(_, name)| name)).unwrap_or_default();
        let index = CONTROLS.iter().position(|(_, known)| *known == name);
        index
            .map(Self)
            .ok_or_else(|| format!("unknown control `{name}`; the nearest is `{}`", nearest()))
    }
}

impl PodSecurity {
    pub fn read(node: Node<'_>) -> Read<'_, Self> {
        known_fields(node, &["level", "version", "exclude"])?;
        let (level, version) = (node.get("level"), node.get("version"));
        Ok(Self {
            standard: Standard {
                level: level.decode()?,
                version: version.decode_or_default::<Version>()?.clamp(OLDEST, NEWEST),
            },
            title: format!("{}:{}", level.text(), version.text()),
            exclusions: node.get("exclude").decode_or_default()?,
        })
    }

    pub fn run<'a, 'e>(
        &'e self,
        rule: &str,
        scope: Scope<'_, 'a>,
        waived: impl Iterator<Item = &'e Exclusion>,
    ) -> Result<'a, Option<Verdict<'a>>> {
        if scope.operation == Operation::Delete {
            return Ok(None);
        }
        let template = autogen::template(Node::root(scope.arena(), scope.object)).ok_or(
            Error::Failed("Error while getting new resource: could not find correct resource type"),
        )?;
        let pod = Pod::new(Node::root(scope.arena(), template.value()));
        let mut violations = self.violations(&pod);
        for exclusion in self.exclusions.iter().chain(waived) {
            let concerned = violations
                .iter_mut()
                .filter(|violation| violation.control == exclusion.control_name);
            for violation in concerned {
                scope.host.spend(
                    violation.faults.len() * (1 + exclusion.images.len() + exclusion.values.len()),
                )?;
                exclusion.lift(&mut violation.faults);
            }
        }
        violations.retain(|violation| !violation.faults.is_empty());
        let Some(first) = violations.first() else { return Ok(Some(Verdict::Pass)) };
        let in_object = |path| template.path().concat(scope.arena(), path);
        let clauses = violations.iter().map(|Violation { reason, faults, .. }| {
            let errors =
                faults.iter().map(|Fault { path, found, .. }| match (in_object(*path), found) {
                    (field, Found::Nothing) => format!("{field}: Required value"),
                    (field, Found::Anything) => format!("{field}: Forbidden"),
                    (field, Found::Value(value)) => {
                        format!("{field} is forbidden, forbidden values found: {}", Plain(*value))
                    }
                });
            format!(
                "(Forbidden reason: {reason}, field error list: [{}])",
                errors.collect::<Vec<_>>().join(", ")
            )
        });
        let (title, clauses) = (&self.title, String::from_iter(clauses));
        let message = scope.arena().format(format_args!(
            "Validation rule '{rule}' failed. It violates PodSecurity \"{title}\": {clauses}"
        ));
        Ok(Some(Verdict::Fail { message, path: in_object(first.faults[0].path) }))
    }

    /// At `restricted`, Kyverno also runs the baseline's checks that stricter ones replace.
    fn violations<'a>(&self, pod: &Pod<'a>) -> Vec<Violation<'a>> {
        let (arena, Standard { level, version }) = (pod.node.arena(), self.standard);
        let failed = |level, version| pod_security::failed(pod, Standard { level, version });
        let probes =
            failed(if version < NEWEST { Level::Baseline } else { Level::Privileged }, NEWEST)
                .filter(|(check, _)| check.rule == PROBES);
        let mut checks: Vec<_> = failed(Level::Baseline, version).chain(probes).collect();
        let stricter = failed(
            if level == Level::Baseline { Level::Privileged } else { Level::Restricted },
            version,
        );
        let is_replaced =
            |rule: &str| rule.ends_with("/capabilities") || rule.ends_with("/seccomp-profile");
        let stricter: Vec<_> = stricter
            .filter(|(check, _)| {
                is_replaced(check.rule) || checks.iter().all(|(other, _)| other.rule != check.rule)
            })
            .collect();
        checks.extend(stricter);
        let violations = checks.into_iter().filter_map(|(check, mut offences)| {
            let control = Control(CONTROLS.iter().position(|(rule, _)| *rule == check.rule)?);
            if check.rule.ends_with("/seccomp-profile") {
                check.hide_secondary(&mut offences);
            }
            let words = (check.word)(arena, Offences(&offences));
            Some(Violation {
                control,
                reason: words.split(" (").next()?,
                faults: faults(pod, check.rule, &offences),
            })
        });
        let mut violations: Vec<_> = violations.collect();
        // Only a test has a volume without a source: the API server makes it an `emptyDir`.
        let bare = pod
            .volumes()
            .filter(|volume| level == Level::Restricted && volume.entries().len() == 1);
        let unknown = bare.map(|volume| Fault {
            path: volume.get("unknown").path(),
            image: None,
            found: Found::Anything,
            is_required: false,
        });
        match violations.iter_mut().find(|violation| violation.control == VOLUME_TYPES) {
            Some(violation) => violation.faults.extend(unknown),
            None => violations.push(Violation {
                control: VOLUME_TYPES,
                reason: "restricted volume types",
                faults: unknown.collect(),
            }),
        }
        violations.sort_by_key(|violation| violation.control);
        violations
    }
}

/// The forbidden items of one list are one fault.
fn faults<'a>(pod: &Pod<'a>, rule: &str, offences: &[Offence<'a>]) -> Vec<Fault<'a>> {
    let list_of = |offence: &Offence<'a>| match offence.path.split_last() {
        Some((list, Step::Index(_))) if rule.ends_with("/capabilities") => Some(list),
        _ => None,
    };
    let groups = offences.chunk_by(|a, b| list_of(a).is_some() && list_of(a) == list_of(b));
    let fault = |group: &[Offence<'a>]| {
        let (first, value) = (&group[0], pod.node.value().at(group[0].path));
        let found = match (list_of(first), value) {
            (Some(_), _) => Found::Value(
                pod.node
                    .arena()
                    .list(Offences(group).values().sorted().0.into_iter().map(Value::Str)),
            ),
            (_, Value::Null | Value::List([])) => Found::Nothing,
            (_, Value::Map(_)) if rule.ends_with("/host-path-volumes") => {
                Found::Value(value.get("path"))
            }
            (_, Value::Map(_)) => Found::Anything,
            _ => Found::Value(value),
        };
        let container =
            if let Owner::Container(name) = first.owner { pod.container(name) } else { None };
        let is_required = match first.path.split_last() {
            Some((_, Step::Key("allowPrivilegeEscalation" | "drop"))) => true,
            Some((_, Step::Key("runAsNonRoot"))) => !pod.security.get("runAsNonRoot").is_true(),
            _ => matches!(found, Found::Nothing),
        };
        Fault {
            is_required,
            path: list_of(first).unwrap_or(first.path),
            image: container.map(|container| container.image().text()),
            found,
        }
    };
    groups.map(fault).collect()
}

impl Exclusion {
    /// With `images`, it lifts faults of those containers. Without, it lifts the pod's own, and, as
    /// in Kyverno, the first container's fault at each required field.
    fn lift(&self, faults: &mut Vec<Fault<'_>>) {
        let mut spared_fields = Vec::new();
        faults.retain(|fault| {
            let field = with_any_index(fault.path);
            let is_concerned = match (fault.image, fault.is_required) {
                (Some(image), _) if !self.images.is_empty() => {
                    wildcard::any_matches(&self.images, image)
                }
                (Some(_), true) => {
                    field.starts_with("spec.containers") && !spared_fields.contains(&field)
                }
                (image, _) => image.is_none() && self.images.is_empty(),
            };
            let values = match &fault.found {
                _ if self.images.is_empty() && fault.image.is_some() => &[][..],
                Found::Value(Value::List(items)) => items,
                Found::Value(value) => std::slice::from_ref(value),
                _ => &[],
            };
            let is_allowed = |&value| {
                self.values.is_empty()
                    || wildcard::any_matches(&self.values, &Plain(value).to_string())
            };
            let is_lifted = is_concerned
                && (self.restricted_field.is_empty() || self.restricted_field == field)
                && values.iter().all(is_allowed);
            spared_fields.extend(
                (is_lifted && self.images.is_empty() && fault.image.is_some()).then_some(field),
            );
            !is_lifted
        });
    }
}

/// The path with `*` for each run of digits.
fn with_any_index(path: Path<'_>) -> String {
    let text = path.to_string();
    let parts = text.split(|c: char| c.is_ascii_digit()).filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join("*")
}
