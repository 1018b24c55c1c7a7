use podgate_testbed::{Https, eventually, free_port, podgate};
use serde_json::json;

use super::{Observed, logged, on_host, plain};

#[test]
fn after_sigterm_it_is_unready_but_answers_until_the_delay_ends() {
    let Observed { mut server, metrics } =
        Observed::start(&podgate!(), &["--shutdown-delay", "1h"]);
    assert!(metrics.get("/readyz").is_ok());

    server.process.signal("TERM");
    eventually("it is unready", || metrics.get("/readyz").code == 503);
    assert_eq!(server.https.get("/readyz").code, 503);
    assert!(metrics.get("/healthz").is_ok());
    assert!(server.validate(&on_host()).denial().contains("hostPID"));

    assert!(server.process.terminate().success(), "a second signal ends the wait");
    assert!(server.process.log().contains(r#""message":"denied""#), "the log is flushed");
}

#[test]
fn it_decides_nothing_until_it_has_seen_the_clusters_policies() {
    let unreachable = format!("https://127.0.0.1:{}", free_port());
    let kubeconfig = json!({
        "apiVersion": "v1", "kind": "Config", "current-context": "a",
        "clusters": [{"name": "a", "cluster": {"server": unreachable}}],
        "contexts": [{"name": "a", "context": {"cluster": "a"}}],
    });
    let (program, address) = (podgate!(), format!("127.0.0.1:{}", free_port()));
    program.file("kubeconfig", kubeconfig.to_string());
    let mut process = program.spawn(&["serve", "--listen", &address, "--kubeconfig", "kubeconfig"]);
    let https = Https::unverified(&format!("https://{address}"));
    process.wait_until(|| https.get("/healthz").is_ok());
    logged(&process, "cannot watch; trying again");

    assert_eq!(https.get("/readyz").code, 503);
    let reply = https.post_json("/validate", plain().to_string().as_bytes());
    assert_eq!((reply.code, reply.text.trim()), (503, "podgate is starting"));
    assert!(process.terminate().success());
}

#[test]
fn flags_that_need_a_cluster_say_so() {
    let secret = ["--tls-secret=a", "--tls-name=a.b.svc", "--inject-ca=a"];
    for flags in [&["--lease=a"][..], &["--cluster-policies"], &secret] {
        let output = podgate!().run(&[&["serve", "--listen=127.0.0.1:0"], flags].concat()).exits(2);
        assert!(output.stderr.contains("needs a cluster: add --kubeconfig"), "{output}");
    }
}
