//! The image and the chart on a real node. `scripts/test-node` runs this beside one.

mod image;
mod life;
mod node;
mod static_pods;
mod traffic;
mod tutorial;

#[path = "../support"]
mod support {
    pub mod manual;
}

use podgate_testbed::scenarios;

use self::node::Node;

#[test]
#[ignore = "needs a node: run scripts/test-node"]
fn the_image_runs_and_the_chart_is_operated() {
    scenarios!(&Node::with_image();
        image::holds_only_the_binary_the_cas_and_the_licence,
        image::resolves_host_names,
        static_pods::a_mirror_pod_is_what_the_kubelet_makes,
        life::it_installs_in_warn_mode_and_then_enforces,
        life::a_rolling_upgrade_and_a_rotation_lose_no_call,
        life::a_denial_and_a_change_are_explained,
        life::a_typo_fails_the_upgrade_and_survives_a_restart,
        life::a_killed_replica_comes_back,
        life::the_emergency_step_lets_pods_in,
        life::uninstalling_leaves_nothing_in_the_way,
        tutorial::enforcing_in_a_cluster_works_as_written,
    );
}
