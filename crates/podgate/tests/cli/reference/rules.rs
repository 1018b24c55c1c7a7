//! Every rule's page, by family: the part of its id before the `/`.

use std::collections::BTreeMap;

/// What holds for each rule of some families.
const INTRODUCTIONS: [(&[&str], &str); 6] = [
    (
        &["annotations"],
        "These are the API server's own rules. They are always on, and no exception waives them.",
    ),
    (
        &["binding"],
        "A [Binding](../integrations/bindings.md) must also meet the rules for an update of its \
         pod: `annotations/*`, `overrides/labels`, `overrides/annotations` and \
         `yunikorn/user-info-changed`.",
    ),
    (
        &["cel"],
        "These come from Kubernetes' own [ValidatingAdmissionPolicy and \
         MutatingAdmissionPolicy](../guides/cel.md). A finding's `policy` tells them apart.",
    ),
    (
        &["apparmor", "defaults", "overrides"],
        "podgate [makes these changes](../guides/defaults.md) itself, so a finding means that it \
         could not: the policy only reports, the pod is a mirror pod, the mutating webhook was not \
         called, or a later webhook undid the change. An exception also stops the change.",
    ),
    (
        &["pod-security"],
        "These are the checks of the Pod Security Standards. They cover init, regular and \
         ephemeral containers. `restricted` includes all of `baseline`.",
    ),
    (
        &["psp", "scc"],
        "Findings name the usable policy that the pod comes closest to. A rule that an exception \
         waives is neither checked nor filled in, and the pod must still meet the rest of one policy.",
    ),
];

pub fn page() -> String {
    let mut families = BTreeMap::<_, Vec<_>>::new();
    for rule in podgate_formats::rules() {
        families.entry(rule.id.split('/').next().unwrap()).or_default().push(rule);
    }
    let links = Vec::from_iter(families.keys().map(|family| format!("[{family}](#{family})")));
    let mut page = format!(
        "# Rules\n\n\
         Each finding has a rule id, which an [exception](../guides/policies.md#make-an-exception) \
         can name. `podgate explain RULE` prints the same text as this page.\n\n\
         Families: {}.\n\n",
        links.join(", ")
    );
    for (family, rules) in families {
        page += &format!("## {family}\n\n");
        let introductions = INTRODUCTIONS.iter().filter(|(names, _)| names.contains(&family));
        page.extend(introductions.map(|(_, text)| format!("{text}\n\n")));
        page.extend(rules.iter().map(|rule| format!("### `{}`\n\n{}\n\n", rule.id, rule.text())));
    }
    page
}
