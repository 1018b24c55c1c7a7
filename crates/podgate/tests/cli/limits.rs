//! The webhook under careless and oversized requests: a clear refusal, and never an admission.

use std::io::{BufReader, Read, Write};

use podgate_testbed::{Program, Review, SLOW_POLICY, Server, pod, podgate, read_reply};
use serde_json::{Value, json};

fn privileged() -> Review {
    let mut pod = pod("team", "web");
    pod["spec"]["containers"][0]["securityContext"] = json!({"privileged": true});
    Review::create(&pod)
}

/// A server that a shell starts, after running `setup`.
fn serve_after(setup: &str, args: &[&str]) -> Server {
    let script = format!(r#"{setup}; exec '{}' serve "$@""#, env!("CARGO_BIN_EXE_podgate"));
    Program::new("sh").file("serve", script).serve(args)
}

/// Sends a POST that announces `length` bytes and holds only `body`.
fn send(stream: &mut impl Write, query: &str, length: usize, body: &[u8]) {
    let head = format!(
        "POST /validate{query} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n"
    );
    stream.write_all(head.as_bytes()).unwrap();
    // The server may refuse, and close, before all of it is sent.
    let _ = stream.write_all(body);
}

/// The same, on a new connection.
fn post_part(server: &Server, query: &str, length: usize, body: &[u8]) -> impl Read + use<> {
    let mut stream = server.https.connect();
    send(&mut stream, query, length, body);
    stream
}

/// The one reply that is due.
fn reply(stream: impl Read) -> (u16, String) {
    read_reply(&mut BufReader::new(stream))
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
    assert_eq!(reply(post_part(&server, "", 17 << 20, b"")).0, 413);
}

#[test]
fn a_stalled_body_is_refused_at_the_callers_timeout() {
    let server = podgate!().serve(&[]);
    assert_eq!(reply(post_part(&server, "?timeout=1s", 100, b"{")).0, 408);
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
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn the_memory_of_large_requests_is_given_back() {
    let server = podgate!().serve(&[]);
    let resident = || podgate_testbed::resident_memory(server.process.pid()) >> 20;
    assert!(server.validate(&privileged()).denial().contains("privileged"));
    let before = resident();
    for mebibytes in [15, 7, 15, 7, 15, 7] {
        let body = privileged().to_string() + &" ".repeat(mebibytes << 20);
        assert!(server.https.post_json("/validate", body.as_bytes()).text.contains("privileged ("));
    }
    assert!(resident() < before + 6, "{before} MiB grew to {}", resident());
}

#[test]
fn a_log_that_nobody_reads_holds_up_neither_answers_nor_stopping() {
    let mut server = serve_after("mkfifo log; exec 2<>log", &["--shutdown-delay", "0s"]);
    for _ in 0..1000 {
        assert!(server.validate(&privileged()).denial().contains("privileged"));
    }
    assert!(server.process.terminate().success());
}

#[test]
fn a_body_of_too_many_values_is_refused() {
    let server = podgate!().serve(&[]);
    let with = |list: String| {
        privileged().to_string().replace(r#""spec":{"#, &format!(r#""spec":{{"x":{list},"#))
    };
    let list = |item: Value, count| json!(vec![item; count]).to_string();
    let reply = |list| server.https.post_json("/validate", with(list).as_bytes());
    for list in [list(json!(0), 1_000_000), list(json!([{}, {}]), 60_000)] {
        let reply = reply(list);
        assert!(reply.code == 413 && reply.text.contains("more than 1000000 values"), "{reply}");
    }
    assert!(reply(list(json!({}), 119_000)).text.contains("privileged (container"));
}

#[test]
fn slow_decisions_past_the_capacity_are_shed_while_quick_ones_are_answered() {
    let podgate = podgate!().file("slow.yaml", SLOW_POLICY);
    let server = podgate.serve(&["-p", "slow.yaml", "--level", "baseline"]);
    let slow = Review::create(&pod("slow", "web")).to_string();
    let post = |_| post_part(&server, "?timeout=1s", slow.len(), slow.as_bytes());
    let waiting: Vec<_> = (0..100).map(post).collect();
    assert!(server.validate(&privileged()).denial().contains("privileged"));
    assert!(server.https.get("/healthz").is_ok());

    let replies: Vec<_> = waiting.into_iter().map(reply).collect();
    let count = |code, text| replies.iter().filter(|r| r.0 == code && r.1.contains(text)).count();
    let (decided, shed) = (count(200, "it took a while"), count(503, "at its capacity"));
    assert!(decided > 0 && shed > 0 && decided + shed == replies.len(), "{replies:?}");
}

#[test]
fn a_thousand_busy_connections_each_get_their_own_verdict() {
    rlimit::increase_nofile_limit(8192).unwrap();
    // As in a container, the server starts with too little room for files.
    let server = serve_after("ulimit -Sn 512", &[]);
    let review = |n| if n % 2 == 0 { privileged() } else { Review::create(&pod("team", "web")) };
    let mut connections: Vec<_> = (0..1000).map(|_| server.https.connect()).collect();
    for _round in 0..2 {
        let mut uids = Vec::new();
        for (n, stream) in connections.iter_mut().enumerate() {
            let review = review(n);
            let body = review.to_string();
            send(stream, "?timeout=30s", body.len(), body.as_bytes());
            uids.push(review.request["uid"].clone());
        }
        assert!(server.https.get("/healthz").is_ok());
        for (n, (stream, uid)) in connections.iter_mut().zip(uids).enumerate() {
            let answer: Value = serde_json::from_str(&reply(stream).1).unwrap();
            let response = &answer["response"];
            assert_eq!((&response["uid"], &response["allowed"]), (&uid, &json!(n % 2 == 1)));
            assert_eq!(
                answer["response"]["status"].to_string().contains("privileged ("),
                n % 2 == 0
            );
        }
    }
}

#[test]
fn idle_connections_do_not_keep_others_out() {
    rlimit::increase_nofile_limit(8192).unwrap();
    let server = podgate!().serve(&[]);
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
