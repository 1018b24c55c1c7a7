//! Chooses each namespace's level, and writes the policies and exceptions.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use podgate_check::report::ObjectFormat;
use podgate_document::{Arena, read_json};
use podgate_engine::policy::API_VERSION;
use podgate_kubernetes::pod_security::{Standard, Version};
use podgate_kubernetes::words::listed;
use serde_json::{Value, json};

use super::exceptions::{Waiver, cover};
use super::profile::{NAMING_LABELS, Need, Profile, Source, Values};

const UNLABELLED: &str =
    "# These pods have no label to select them by. Give them one, to narrow this exception.\n";
/// Leaves room for a number within the 63 characters of a label value.
const MAX_NAME_BYTES: usize = 56;

/// The policies, then the exceptions. `standards` are those on offer, from the loosest.
pub fn documents(
    standards: &[Standard],
    profiles: &[Profile],
    format: ObjectFormat,
) -> Vec<String> {
    let mut namespaces = BTreeMap::<&str, Vec<&Profile>>::new();
    for profile in profiles {
        namespaces.entry(&profile.namespace).or_default().push(profile);
    }
    let images: BTreeSet<_> = profiles.iter().flat_map(|profile| &profile.images).collect();

    let mut levels = BTreeMap::<_, (Standard, Vec<&str>)>::new();
    // The same waiver in several namespaces is one exception.
    let mut waivers = BTreeMap::<Waiver, BTreeSet<(&str, &str)>>::new();
    for (&namespace, profiles) in &namespaces {
        let standard = tightest(standards, profiles);
        levels.entry(standard.level).or_insert((standard, Vec::new())).1.push(namespace);
        let applies = |need: &&Need| match need.source {
            // `baseline` has rules of its own, and the exceptions should hold under it too.
            Source::Level(level) => level <= standard.level,
            Source::Images => !images.is_empty(),
            Source::Any => true,
        };
        let offenders = profiles.iter().map(|&p| (p, p.needs.iter().filter(applies).collect()));
        for (waiver, users) in cover(&offenders.collect::<Vec<_>>()) {
            let users = users.into_iter().map(|user| (namespace, user.title.as_str()));
            waivers.entry(waiver).or_default().extend(users);
        }
    }

    let policy = |name: &str, namespaces: Option<Vec<&str>>, section: &str, settings| {
        let scope = namespaces.map(|names| ("match", json!({"namespaces": names})));
        let spec = scope.into_iter().chain([(section, settings)]).collect();
        render(format, &own_object("PodPolicy", &format!("suggested-{name}"), spec))
    };
    // The loosest level is for every namespace, so that a new one does not go without a policy.
    let loosest = standards.first().copied().unwrap_or_default();
    levels.remove(&loosest.level);
    let tighter =
        levels.into_values().rev().map(|(standard, namespaces)| (standard, Some(namespaces)));
    let by_level = tighter.chain([(loosest, None)]).map(|(standard, namespaces)| {
        policy(standard.level.as_str(), namespaces, "podSecurity", pod_security(standard))
    });
    let on_images = (!images.is_empty()).then(|| {
        policy("images", Some(namespaces.into_keys().collect()), "images", json!({"allow": images}))
    });

    let mut waivers: Vec<_> = waivers.into_iter().collect();
    waivers.sort_by(|a, b| a.1.cmp(&b.1));
    let mut names = HashMap::default();
    let exceptions = waivers.iter().map(|(waiver, users)| {
        let text = render(format, &exception(waiver, users, &mut names));
        let is_noted = waiver.selector.is_empty() && matches!(format, ObjectFormat::Yaml);
        if is_noted { [UNLABELLED, &text].concat() } else { text }
    });
    by_level.chain(on_images).chain(exceptions).collect()
}

/// A tighter level is taken if it costs no further exception, or if more workloads meet it than
/// would need one for it.
fn tightest(standards: &[Standard], profiles: &[&Profile]) -> Standard {
    let meeting = |standard: Standard| profiles.iter().filter(|p| p.meets(standard.level)).count();
    let choice = standards.iter().copied().reduce(|looser, tighter| {
        let left_behind = meeting(looser).saturating_sub(meeting(tighter));
        if left_behind == 0 || left_behind < meeting(tighter) { tighter } else { looser }
    });
    choice.unwrap_or_default()
}

/// `users` are namespaces and titles. `names` counts the uses of each name so far.
fn exception(
    waiver: &Waiver<'_>,
    users: &BTreeSet<(&str, &str)>,
    names: &mut HashMap<String, usize>,
) -> Value {
    let (namespaces, titles): (BTreeSet<&str>, BTreeSet<&str>) = users.iter().copied().unzip();
    let lacks = |key| json!({"key": key, "operator": "DoesNotExist"});
    let selector = match waiver.selector.is_empty() {
        true => json!({"matchExpressions": NAMING_LABELS.map(lacks)}),
        false => json!({"matchLabels": waiver.selector}),
    };
    let mut scope = json!({"namespaces": namespaces, "podSelector": selector});
    if let Some(containers) = waiver.containers() {
        scope["containers"] = json!(containers);
    }
    if !waiver.values.images.contains("*") {
        scope["images"] = json!(waiver.values.images);
    }
    let (namespace, title) = users.first().copied().unwrap_or_default();
    let name = slug(&format!("{namespace} {title}"));
    let name = match *names.entry(name.clone()).and_modify(|uses| *uses += 1).or_insert(1) {
        1 => name,
        // No slug has a dot, so this is no other workload's name.
        uses => format!("{name}.{uses}"),
    };
    let fields = [
        ("rules", Some(json!(waiver.rules))),
        ("policies", waiver.policy.map(|name| json!([name]))),
        ("match", Some(scope)),
        ("allow", allowed_values(waiver)),
        ("reason", Some(json!(format!("Needed by {}", listed(&titles))))),
    ];
    own_object(
        "PolicyException",
        &name,
        fields.into_iter().filter_map(|(key, value)| Some((key, value?))).collect(),
    )
}

/// The values that the waived rules are about, if they are about any.
fn allowed_values(waiver: &Waiver<'_>) -> Option<Value> {
    let Values { capabilities, host_paths, host_ports, .. } = &waiver.values;
    let limits = [
        ("capabilities", &["/capabilities"][..], json!(capabilities)),
        ("hostPaths", &["volumes", "/host-paths"], json!(host_paths)),
        ("hostPorts", &["/host-ports"], json!(host_ports)),
    ];
    let is_waived = |endings: &[&str]| {
        waiver.rules.iter().any(|rule| endings.iter().any(|it| rule.ends_with(it)))
    };
    let mut wanted = limits.into_iter().filter(|(_, endings, _)| is_waived(endings)).peekable();
    wanted.peek().is_some().then(|| wanted.map(|(key, _, values)| (key, values)).collect())
}

/// `text` as the name of a Kubernetes object.
fn slug(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut slug = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
    slug.truncate(MAX_NAME_BYTES);
    slug.trim_end_matches('-').into()
}

pub fn own_object(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": name}, "spec": spec})
}

pub fn pod_security(Standard { level, version }: Standard) -> Value {
    match version {
        Version::Latest => json!({"level": level}),
        pinned => json!({"level": level, "version": pinned.to_string()}),
    }
}

fn render(format: ObjectFormat, object: &Value) -> String {
    let (arena, text) = (Arena::new(), object.to_string());
    format.render(read_json(&arena, &text).unwrap_or_default())
}
