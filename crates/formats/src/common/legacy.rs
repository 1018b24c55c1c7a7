//! The annotations that once stood in for fields of a pod.

/// In each pair, beta comes first and wins.
pub const INIT_CONTAINERS: [&str; 2] =
    ["pod.beta.kubernetes.io/init-containers", "pod.alpha.kubernetes.io/init-containers"];
pub const INIT_STATUSES: [&str; 2] = [
    "pod.beta.kubernetes.io/init-container-statuses",
    "pod.alpha.kubernetes.io/init-container-statuses",
];
pub const TOLERATIONS: &str = "scheduler.alpha.kubernetes.io/tolerations";
pub const AFFINITY: &str = "scheduler.alpha.kubernetes.io/affinity";

/// Whether `legacyAnnotations: convert` moves this annotation into a field.
pub fn is_convertible(key: &str) -> bool {
    is_dropped(key) || key == TOLERATIONS || key == AFFINITY
}

/// Whether the API server drops this annotation.
pub fn is_dropped(key: &str) -> bool {
    INIT_CONTAINERS.contains(&key) || INIT_STATUSES.contains(&key)
}
