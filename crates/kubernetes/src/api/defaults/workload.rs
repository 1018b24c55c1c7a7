//! The defaults of the kinds that make pods.

use podgate_document::Value;

use crate::api::edit::{EMPTY, Edit};

pub const TEMPLATE_GENERATION: &str = "deprecated.daemonset.template.generation";

const UNLIMITED: i64 = i32::MAX as i64;

pub fn replication_controller(controller: &mut Edit<'_>) {
    let labels = inherit_labels(controller);
    controller.within("spec", |spec| spec.fill("selector", labels));
}

pub fn deployment_strategy(strategy: &mut Edit<'_>) {
    fill_rolling_update(strategy, "25%".into(), "25%".into());
}

pub fn daemon_set(set: &mut Edit<'_>) {
    if set.get("apiVersion").text().starts_with("apps/") {
        set.fill_map("metadata.annotations", &[(TEMPLATE_GENERATION, "0".into())]);
    }
}

pub fn daemon_set_strategy(strategy: &mut Edit<'_>) {
    fill_rolling_update(strategy, 1.into(), 0.into());
}

pub fn stateful_set(set: &mut Edit<'_>) {
    set.each("spec.volumeClaimTemplates", |claim| {
        claim.set("apiVersion", "v1");
        claim.set("kind", "PersistentVolumeClaim");
    });
}

pub fn stateful_set_strategy(strategy: &mut Edit<'_>) {
    if !strategy.has("type") {
        strategy.set("type", "RollingUpdate");
        strategy.fill("rollingUpdate", EMPTY);
    }
    if strategy.has("rollingUpdate") {
        strategy.within("rollingUpdate", |update| {
            update.fill("partition", 0);
            if update.since(37) {
                update.fill("maxUnavailable", 1);
            }
        });
    }
}

/// A Job gets these, and a CronJob's template for one does not.
pub fn job(job: &mut Edit<'_>) {
    inherit_labels(job);
    job.within("spec", |spec| {
        if !spec.has("parallelism") {
            spec.fill("completions", 1);
            spec.set("parallelism", 1);
        }
        spec.fill("backoffLimit", if spec.has("backoffLimitPerIndex") { UNLIMITED } else { 6 });
        spec.fill("completionMode", "NonIndexed");
        spec.fill("suspend", false);
        spec.fill("manualSelector", false);
        let replace = if spec.has("podFailurePolicy") { "Failed" } else { "TerminatingOrFailed" };
        spec.fill("podReplacementPolicy", replace);
    });
}

/// Until 1.31, Go's JSON wrote these fields even when they were not set.
pub fn failure_rule(rule: &mut Edit<'_>) {
    if rule.since(31) {
        if rule.get("onPodConditions") == Value::List(&[]) {
            rule.remove("onPodConditions");
        }
        return;
    }
    if rule.has("onExitCodes") {
        rule.fill_map("onExitCodes", &[("containerName", Value::Null)]);
    }
    rule.fill_all(&[("onExitCodes", Value::Null), ("onPodConditions", Value::Null)]);
}

/// Sets, ahead of today's defaults, those that were different in a removed API version.
pub fn removed_version(object: &mut Edit<'_>) {
    let (version, kind) = (object.get("apiVersion").text(), object.get("kind").text());
    if !matches!(version, "extensions/v1beta1" | "apps/v1beta1") {
        return;
    }
    if matches!(kind, "Deployment" | "ReplicaSet" | "DaemonSet" | "StatefulSet") {
        let labels = inherit_labels(object);
        if !object.has("spec.selector") {
            object.within("spec.selector", |selector| selector.fill("matchLabels", labels));
        }
    }
    object.within("spec", |spec| match (version, kind) {
        ("apps/v1beta1", "Deployment") => spec.fill("revisionHistoryLimit", 2),
        (_, "Deployment") => {
            spec.fill("revisionHistoryLimit", UNLIMITED);
            spec.fill("progressDeadlineSeconds", UNLIMITED);
            spec.within("strategy", |strategy| {
                strategy.fill("type", "RollingUpdate");
                fill_rolling_update(strategy, 1.into(), 1.into());
            });
        }
        (_, "DaemonSet" | "StatefulSet") => {
            spec.within("updateStrategy", |strategy| strategy.fill("type", "OnDelete"));
        }
        _ => {}
    });
}

/// Gives an unlabelled workload its template's labels, and returns them.
fn inherit_labels<'a>(workload: &mut Edit<'a>) -> Value<'a> {
    let labels = workload.get("spec.template.metadata.labels");
    if labels.entries().is_empty() {
        return Value::Null;
    }
    workload.within("metadata", |metadata| {
        if matches!(metadata.get("labels"), Value::Null | Value::Map([])) {
            metadata.set("labels", labels);
        }
    });
    labels
}

fn fill_rolling_update<'a>(strategy: &mut Edit<'a>, unavailable: Value<'a>, surge: Value<'a>) {
    let is_rolling = strategy.get("type").text() == "RollingUpdate";
    if is_rolling || strategy.has("rollingUpdate") {
        strategy.within("rollingUpdate", |update| {
            update.fill("maxUnavailable", if is_rolling { unavailable } else { 0.into() });
            update.fill("maxSurge", if is_rolling { surge } else { 0.into() });
        });
    }
}
