//! The webhook under careless and oversized requests: a clear refusal, and never an admission.

use std::io::{Read, Write};

use podgate_testbed::{Review, Server, pod, podgate};
use serde_json::json;

fn privileged() -> Review {
    let mut pod = pod("team", "web");
    pod["spec"]["containers"][0]["securityContext"] = json!({"privileged": true});
    Review::create(&pod)
}

/// Sends a POST that announces `length` bytes and holds only `body`.
fn post_part(server: &Server, query: &str, length: usize, body: &[u8]) -> impl Read + use<> {
    let mut stream = server.https.connect();
    write!(
        stream,
        "POST /validate{query} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n"
    )
    .unwrap();
    // The server may refuse, and close, before all of it is sent.
    let _ = stream.write_all(body);
    stream
}

fn status(mut stream: impl Read) -> String {
    let mut line = [0; "HTTP/1.1 200".len()];
    stream.read_exact(&mut line).unwrap();
    String::from_utf8_lossy(&line[9..]).into()
}

#[test]
fn a_body_that_is_no_review_is_refused_with_its_cause_and_not_logged() {
    let server = podgate!().serve(&[]);
    let whole = privileged().to_string();
    for (body, cause) in [
        (whole[..whole.len() / 2].to_string(), "invalid JSON"),
        (format!("{whole}{whole}"), "invalid JSON"),
        ("[".repeat(100_000), "nested more than 200 levels deep"),
        (String::new(), "invalid JSON"),
        ("{}".into(), "not a valid AdmissionReview"),
        (whole.replace("\"CREATE\"", "\"s3cret\""), "at `request.operation`"),
        (
            json!({"request": {"operation": "CREATE", "object": "s3cret"}}).to_string(),
            "at `request.object`",
        ),
    ] {
        let reply = server.https.post_json("/validate", body.as_bytes());
        assert!(reply.code == 400 && reply.text.contains(cause), "{cause}: {reply:?}");
    }
    assert!(!server.process.log().contains("s3cret"));
    assert!(server.validate(&privileged()).denial().contains("privileged"));
}

#[test]
fn a_repeated_key_is_read_as_the_api_server_reads_it() {
    let server = podgate!().serve(&[]);
    let body = privileged()
        .to_string()
        .replace(r#""privileged":true"#, r#""privileged":false,"privileged":true"#);
    let reply = server.https.post_json("/validate", body.as_bytes()).ok();
    assert!(
        reply["response"]["status"]["message"].as_str().unwrap().contains("privileged (container"),
        "{reply}"
    );
}

#[test]
fn an_oversized_body_is_refused_before_it_is_read() {
    let server = podgate!().serve(&[]);
    assert_eq!(status(post_part(&server, "", 17 << 20, b"")), "413");
}

#[test]
fn a_stalled_body_is_refused_at_the_callers_timeout() {
    let server = podgate!().serve(&[]);
    assert_eq!(status(post_part(&server, "?timeout=1s", 100, b"{")), "408");
}

#[test]
fn large_bodies_past_the_budget_are_shed_while_small_ones_are_answered() {
    let server = podgate!().serve(&[]);
    let most = vec![b' '; 15 << 20];
    let stalled: Vec<_> =
        (0..5).map(|_| post_part(&server, "?timeout=30s", 16 << 20, &most)).collect();
    podgate_testbed::eventually("a shed request", || {
        server.process.log().contains("at its capacity")
    });
    assert!(server.validate(&privileged()).denial().contains("privileged"));
    drop(stalled);
}

#[test]
fn idle_connections_do_not_keep_others_out() {
    let server = podgate!().serve(&[]);
    // Within the usual limit of 1,024 open files, which this process has too.
    let idle: Vec<_> = (0..900).map(|_| server.https.connect_tcp()).collect();
    assert!(server.https.get("/healthz").is_ok());
    assert!(server.validate(&privileged()).denial().contains("privileged"));
    drop(idle);
}

#[test]
fn one_privileged_container_among_twenty_thousand_is_named() {
    let server = podgate!().serve(&[]);
    let mut pod = pod("team", "web");
    let container = |n| json!({"name": format!("c{n}"), "image": "a", "securityContext": {"privileged": n == 19_999}});
    pod["spec"]["containers"] = (0..20_000).map(container).collect();
    let answer = server.validate(&Review::create(&pod));
    assert!(answer.denial().contains(r#"privileged (container "c19999" must not"#));
    assert!(answer.warnings.concat().len() <= 4096);
}
