//! `podgate suggest` on real projects' manifests.

use crate::support::suggestion::{assert_admits_with_none_to_spare, is_exception, suggested};
use podgate_testbed::{conformance, podgate};

#[test]
#[ignore = "needs the conformance data"]
fn the_suggestion_admits_real_manifests_and_needs_each_exception() {
    let (podgate, folder) = (podgate!(), conformance("manifests"));
    let folder = folder.to_str().expect("a UTF-8 path");
    let policy = suggested(&podgate, &[folder]);
    assert!(policy.iter().any(is_exception), "these manifests hold privileged agents");
    assert_admits_with_none_to_spare(&podgate, &policy, folder);

    podgate.file("suggested.yaml", podgate.run(&["suggest", folder]).ok().stdout);
    podgate.run(&["check", "-p", "suggested.yaml", folder]).ok();
}
