//! A scripted HTTP server on loopback, and the files that pinning needs.
#![allow(dead_code, reason = "each test file uses a part")]

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use aws_lc_rs::digest::{SHA256, digest};
use base64::prelude::{BASE64_STANDARD, Engine};
use podgate_testbed::{Answer, Program, Review, pod, podgate};
use serde_json::{Value, json};

pub const USER: &str = "robot";
pub const PASSWORD: &str = "s3cret:word";

#[derive(Clone, Debug)]
pub struct Call {
    pub method: String,
    /// The path and the query.
    pub target: String,
    pub authorization: Option<String>,
    pub body: String,
}

pub struct Reply {
    head: String,
    body: String,
}

/// It serves until the tests end.
pub struct Mock {
    /// The host and port.
    pub address: String,
    calls: Arc<Mutex<Vec<Call>>>,
}

impl Reply {
    pub fn new(status: u16) -> Self {
        Self { head: format!("HTTP/1.1 {status} -\r\nConnection: close\r\n"), body: String::new() }
    }

    pub fn header(self, name: &str, value: &str) -> Self {
        Self { head: format!("{}{name}: {value}\r\n", self.head), ..self }
    }

    pub fn body(self, body: impl ToString) -> Self {
        Self { body: body.to_string(), ..self }
    }
}

impl Mock {
    pub fn start(answer: impl Fn(&Call) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock =
            Self { address: listener.local_addr().unwrap().to_string(), calls: Arc::default() };
        let calls = Arc::clone(&mock.calls);
        let serve = Arc::new(move |mut stream: TcpStream| -> io::Result<()> {
            let call = read_call(&stream)?;
            calls.lock().unwrap().push(call.clone());
            let Reply { head, body } = answer(&call);
            let sent = if call.method == "HEAD" { "" } else { &body };
            write!(stream, "{head}Content-Length: {}\r\n\r\n{sent}", body.len())
        });
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let serve = Arc::clone(&serve);
                thread::spawn(move || serve(stream));
            }
        });
        mock
    }

    pub fn calls(&self) -> Vec<Call> {
        self.calls.lock().unwrap().clone()
    }
}

fn read_call(stream: &TcpStream) -> io::Result<Call> {
    let mut reader = BufReader::new(stream);
    let lines =
        reader.by_ref().lines().take_while(|line| !line.as_ref().is_ok_and(String::is_empty));
    let lines = lines.collect::<io::Result<Vec<_>>>()?;
    let header = |wanted: &str| {
        let mut headers = lines.iter().filter_map(|line| line.split_once(": "));
        headers
            .find(|(name, _)| name.eq_ignore_ascii_case(wanted))
            .map(|(_, value)| value.to_owned())
    };
    let mut words =
        lines.first().ok_or(io::ErrorKind::UnexpectedEof)?.split(' ').map(str::to_owned);
    let length = header("content-length").map_or(0, |length| length.parse().unwrap());
    Ok(Call {
        method: words.next().unwrap_or_default(),
        target: words.next().unwrap_or_default(),
        authorization: header("authorization"),
        body: io::read_to_string(reader.take(length))?,
    })
}

pub fn sha256(text: &str) -> String {
    let hash = digest(&SHA256, text.as_bytes());
    hash.as_ref().iter().fold("sha256:".into(), |text, byte| format!("{text}{byte:02x}"))
}

/// The `Authorization` header of [`USER`].
pub fn basic() -> String {
    format!("Basic {}", BASE64_STANDARD.encode(format!("{USER}:{PASSWORD}")))
}

pub fn docker_config(registry: &str, password: &str) -> String {
    let auth = BASE64_STANDARD.encode(format!("{USER}:{password}"));
    json!({"auths": {registry: {"auth": auth}}}).to_string()
}

/// podgate, with this `images` section in `policy.json`, and its Docker config in `config.json`.
pub fn with_images(images: Value) -> Program {
    let policy = json!({"apiVersion": "podgate.dev/v1", "kind": "PodPolicy",
                        "metadata": {"name": "images"}, "spec": {"images": images}});
    let podgate = podgate!().file("policy.json", policy.to_string());
    podgate.env("DOCKER_CONFIG", podgate.path(""))
}

pub fn pinning(registry: &str) -> Program {
    with_images(json!({"allow": [registry], "pin": true}))
}

/// The flags for that policy, with time enough for a busy machine.
pub const PIN: [&str; 5] = ["-p", "policy.json", "--resolve-tags", "--registry-timeout", "25"];

pub fn running(image: &str) -> Value {
    let mut pod = pod("team", "web");
    pod["spec"]["containers"][0]["image"] = json!(image);
    pod
}

pub fn image_of(pod: &Value) -> &str {
    pod["spec"]["containers"][0]["image"].as_str().unwrap()
}

pub fn review(podgate: &Program, flags: &[&str], image: &str) -> Answer {
    podgate.review(&[&PIN, flags].concat(), &[Review::create(&running(image))]).remove(0)
}
