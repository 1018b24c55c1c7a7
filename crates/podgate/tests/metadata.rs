//! The webhook asking the YuniKorn scheduler, a mock on loopback, about a change to its ConfigMaps.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use podgate_testbed::{Review, Server, free_port, podgate};
use serde_json::{Value, json};

const ADDRESS: &str = "admissionController.webHook.schedulerServiceAddress";

/// Gives these answers, one a connection. Returns its address, and each request's head and body.
fn scheduler(answers: &'static [(u16, &str)]) -> (String, Receiver<(String, String)>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, (sender, requests)) = (listener.local_addr().unwrap(), mpsc::channel());
    thread::spawn(move || {
        for ((code, answer), stream) in answers.iter().zip(listener.incoming()) {
            let (mut reader, mut head) = (BufReader::new(stream.unwrap()), String::new());
            while reader.read_line(&mut head).unwrap() > "\r\n".len() {}
            let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
            let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
            reader.read_exact(&mut body).unwrap();
            sender.send((head, String::from_utf8(body).unwrap())).unwrap();
            let length = answer.len();
            write!(
                reader.get_mut(),
                "HTTP/1.1 {code} X\r\ncontent-length: {length}\r\n\r\n{answer}"
            )
            .unwrap();
        }
    });
    (address.to_string(), requests)
}

fn config_map(name: &str, data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "data": data,
           "metadata": {"namespace": "yunikorn", "name": name}})
}

fn serve(scheduler: &str) -> Server {
    let policy = "{apiVersion: podgate.dev/v1, kind: PodPolicy, metadata: {name: p},
                   spec: {match: {namespaces: [batch]}, yunikorn: {}}}";
    let defaults =
        config_map("yunikorn-defaults", json!({ADDRESS: scheduler, "own.yaml": "stored"}));
    podgate!()
        .file("p/policy.yaml", policy)
        .file("p/map.json", defaults.to_string())
        .serve(&["-p", "p"])
}

fn nobody() -> String {
    format!("127.0.0.1:{}", free_port())
}

#[test]
fn the_scheduler_judges_the_merged_configuration() {
    let (address, requests) = scheduler(&[
        (200, r#"{"allowed": false, "reason": "no root queue"}"#),
        (200, r#"{"allowed": true}"#),
    ]);
    let server = serve(&address);
    let broken =
        config_map("yunikorn-configs", json!({"queues.yaml": "broken", ADDRESS: nobody()}));

    let mut other = broken.clone();
    other["metadata"]["name"] = json!("other");
    let unchanged = Review::update(&broken, &broken);
    for review in [Review::create(&other), Review::create(&broken).namespace("batch"), unchanged] {
        server.validate(&review).admitted();
    }
    assert_eq!(server.post("/validate-conf", &Review::create(&broken)).denial(), "no root queue");
    let (head, body) = requests.recv().unwrap();
    assert!(
        head.starts_with("POST /ws/v1/validate-conf ") && head.contains("application/json"),
        "{head}"
    );
    assert_eq!(body, "broken");

    let regrouped = config_map("yunikorn-configs", json!({"service.policyGroup": "own"}));
    server.validate(&Review::update(&broken, &regrouped)).admitted();
    assert_eq!(requests.recv().unwrap().1, "stored");
}

#[test]
fn a_scheduler_that_is_down_or_unreadable_blocks_no_change() {
    let review = Review::create(&config_map("yunikorn-configs", json!({"queues.yaml": "any"})));
    serve(&nobody()).validate(&review).admitted();

    let (address, requests) = scheduler(&[(500, r#"{"allowed": false}"#), (200, "<html>")]);
    let server = serve(&address);
    for _ in 0..2 {
        server.validate(&review).admitted();
        assert_eq!(requests.recv().unwrap().1, "any");
    }
}
