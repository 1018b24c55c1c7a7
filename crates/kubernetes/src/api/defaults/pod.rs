//! The defaults of pods and pod templates.

use podgate_document::Value;

use crate::api::edit::{EMPTY, Edit};
use crate::api::resources::{CONTAINER_LISTS, is_huge_pages, is_pod_level, totals};
use crate::api::volume_sources;
use crate::image::means_latest;

const INIT_CONTAINER_ANNOTATIONS: [&str; 4] = [
    "pod.beta.kubernetes.io/init-containers",
    "pod.alpha.kubernetes.io/init-containers",
    "pod.beta.kubernetes.io/init-container-statuses",
    "pod.alpha.kubernetes.io/init-container-statuses",
];

/// What a pod gets and a template does not.
pub fn pod(pod: &mut Edit<'_>) {
    template(pod);
    pod.within("spec", |spec| {
        spec.fill("enableServiceLinks", true);
        if spec.get("terminationGracePeriodSeconds").as_int().is_some_and(i64::is_negative) {
            spec.set("terminationGracePeriodSeconds", 1);
        }
        let on_host_network = spec.get("hostNetwork").is_true();
        for list in CONTAINER_LISTS {
            spec.each(list, |container| {
                container
                    .fill_map("resources.requests", container.get("resources.limits").entries());
                if on_host_network {
                    container.each("ports", |port| {
                        let number = port.get("containerPort").as_int().filter(|&n| n != 0);
                        port.fill("hostPort", number.map_or(Value::Null, Value::Int));
                    });
                }
            });
        }
        if spec.since(34) {
            pod_level_resources(spec);
        }
    });
}

/// Completes `spec.resources`, once it is begun, from the containers' totals.
fn pod_level_resources(spec: &mut Edit<'_>) {
    if spec.has("resources.limits") || spec.has("resources.requests") {
        let mut limits = totals(spec.arena, spec.value, "limits", is_huge_pages);
        let requests = spec.get("resources.requests");
        limits.retain(|(name, _)| requests.get(name).is_null());
        spec.fill_map("resources.limits", &limits);
    }
    if spec.has("resources.limits") {
        let is_shared = |name: &str| is_pod_level(name) && !is_huge_pages(name);
        spec.fill_map("resources.requests", &totals(spec.arena, spec.value, "requests", is_shared));
        let mut limits = spec.get("resources.limits").entries().to_vec();
        limits.retain(|(name, _)| is_pod_level(name));
        spec.fill_map("resources.requests", &limits);
    }
}

pub fn template(template: &mut Edit<'_>) {
    template.within("metadata", |metadata| {
        metadata.within("annotations", |annotations| {
            INIT_CONTAINER_ANNOTATIONS.iter().for_each(|key| annotations.remove(key));
        });
        if metadata.get("annotations") == EMPTY {
            metadata.remove("annotations");
        }
    });
}

/// `serviceAccount` is the old name of `serviceAccountName`, which wins.
pub fn spec(spec: &mut Edit<'_>) {
    let (name, alias) = (spec.get("serviceAccountName"), spec.get("serviceAccount"));
    match (name, alias) {
        (Value::Str(_), Value::Str(_) | Value::Null) => spec.set("serviceAccount", name),
        (Value::Null, Value::Str(_)) => spec.set("serviceAccountName", alias),
        _ => {}
    }
}

pub fn host_alias(alias: &mut Edit<'_>) {
    if alias.since(31) {
        alias.fill("ip", "");
    }
}

pub fn container(container: &mut Edit<'_>) {
    fill_pull_policy(container, "imagePullPolicy", "image");
}

pub fn image_volume(source: &mut Edit<'_>) {
    fill_pull_policy(source, "pullPolicy", "reference");
}

pub fn volume(volume: &mut Edit<'_>) {
    if volume_sources(volume.value).next().is_none() {
        volume.set("emptyDir", EMPTY);
    }
}

fn fill_pull_policy(holder: &mut Edit<'_>, policy: &'static str, image: &str) {
    if !holder.has(policy) {
        let is_latest = means_latest(holder.get(image).text());
        holder.set(policy, if is_latest { "Always" } else { "IfNotPresent" });
    }
}
