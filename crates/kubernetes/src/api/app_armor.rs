//! A new pod's AppArmor annotations and fields, which the API server copies to each other.

use foldhash::HashMap;
use podgate_document::Value;

use super::edit::Edit;
use super::resources::CONTAINER_LISTS;
use crate::profile::{APPARMOR_CONTAINER, Profile};

pub(super) fn sync(pod: &mut Edit<'_>) {
    if !pod.since(30) || pod.get("spec.os.name").text() == "windows" {
        return;
    }
    annotations_to_fields(pod);
    if !pod.since(34) {
        fields_to_annotations(pod);
    }
}

fn annotations_to_fields(pod: &mut Edit<'_>) {
    let is_valid = |profile: &Profile| match profile {
        Profile::Localhost(name) => (1..4096).contains(&name.len()) && name.trim() == *name,
        _ => true,
    };
    let profiles: HashMap<_, _> = (pod.get("metadata.annotations").entries().iter())
        .filter_map(|(key, value)| {
            let container = key.strip_prefix(APPARMOR_CONTAINER)?;
            let profile = Profile::from_apparmor_annotation(value.text()).filter(is_valid)?;
            Some((container, profile.to_field(pod.arena)))
        })
        .collect();
    if profiles.is_empty() {
        return;
    }
    let inherited = pod.get("spec.securityContext.appArmorProfile");
    for list in CONTAINER_LISTS {
        pod.within("spec", |spec| {
            spec.each(list, |container| {
                if let Some(&profile) = profiles.get(container.get("name").text())
                    && profile != inherited
                {
                    container.within("securityContext", |own| own.fill("appArmorProfile", profile));
                }
            });
        });
    }
}

/// For kubelets that knew only the annotations.
fn fields_to_annotations(pod: &mut Edit<'_>) {
    let (arena, spec) = (pod.arena, pod.get("spec"));
    let containers = CONTAINER_LISTS.iter().flat_map(|list| spec.get(list).items());
    let annotations = arena.collect(containers.filter_map(|&container| {
        let mut fields = [container, spec]
            .into_iter()
            .map(|it| it.get("securityContext").get("appArmorProfile"));
        let value = match Profile::from_field(fields.find(|field| !field.is_null())?)? {
            Profile::RuntimeDefault => "runtime/default",
            Profile::Unconfined => "unconfined",
            Profile::Localhost(name) => arena.join(&["localhost/", name]),
        };
        Some((arena.join(&[APPARMOR_CONTAINER, container.get("name").text()]), Value::Str(value)))
    }));
    pod.fill_map("metadata.annotations", annotations);
}
