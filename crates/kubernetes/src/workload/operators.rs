//! Where the common operators' kinds keep their pod templates. In a path, `[*]` stands for each
//! item of a list, and `*` for each value of a map.

/// Group, kind, templates.
pub(super) const OPERATORS: &[(&str, &str, &[&str])] = &[
    ("apps.kruise.io", "AdvancedCronJob", &["spec.template.*.spec.template"]),
    ("apps.kruise.io", "BroadcastJob", &["spec.template"]),
    ("apps.kruise.io", "CloneSet", &["spec.template"]),
    ("apps.kruise.io", "DaemonSet", &["spec.template"]),
    ("apps.kruise.io", "StatefulSet", &["spec.template"]),
    ("apps.kruise.io", "UnitedDeployment", &["spec.template.*.spec.template"]),
    ("batch.volcano.sh", "Job", &["spec.tasks[*].template"]),
    ("jobset.x-k8s.io", "JobSet", &["spec.replicatedJobs[*].template.spec.template"]),
    ("keda.sh", "ScaledJob", &["spec.jobTargetRef.template"]),
    ("kubeflow.org", "JAXJob", &["spec.jaxReplicaSpecs.*.template"]),
    ("kubeflow.org", "MPIJob", &["spec.mpiReplicaSpecs.*.template"]),
    ("kubeflow.org", "MXJob", &["spec.mxReplicaSpecs.*.template"]),
    ("kubeflow.org", "PaddleJob", &["spec.paddleReplicaSpecs.*.template"]),
    ("kubeflow.org", "PyTorchJob", &["spec.pytorchReplicaSpecs.*.template"]),
    ("kubeflow.org", "TFJob", &["spec.tfReplicaSpecs.*.template"]),
    ("kubeflow.org", "XGBoostJob", &["spec.xgbReplicaSpecs.*.template"]),
    (
        "leaderworkerset.x-k8s.io",
        "LeaderWorkerSet",
        &["spec.leaderWorkerTemplate.leaderTemplate", "spec.leaderWorkerTemplate.workerTemplate"],
    ),
    ("ray.io", "RayCluster", &["spec.headGroupSpec.template", "spec.workerGroupSpecs[*].template"]),
    (
        "ray.io",
        "RayCronJob",
        &[
            "spec.jobTemplate.rayClusterSpec.headGroupSpec.template",
            "spec.jobTemplate.rayClusterSpec.workerGroupSpecs[*].template",
            "spec.jobTemplate.submitterPodTemplate",
        ],
    ),
    (
        "ray.io",
        "RayJob",
        &[
            "spec.rayClusterSpec.headGroupSpec.template",
            "spec.rayClusterSpec.workerGroupSpecs[*].template",
            "spec.submitterPodTemplate",
        ],
    ),
    (
        "ray.io",
        "RayService",
        &[
            "spec.rayClusterConfig.headGroupSpec.template",
            "spec.rayClusterConfig.workerGroupSpecs[*].template",
        ],
    ),
    ("trainer.kubeflow.org", "ClusterTrainingRuntime", TRAINING_RUNTIME),
    ("trainer.kubeflow.org", "TrainingRuntime", TRAINING_RUNTIME),
];

const TRAINING_RUNTIME: &[&str] = &["spec.template.spec.replicatedJobs[*].template.spec.template"];
