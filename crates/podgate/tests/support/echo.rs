//! A webhook that denies an object with the object itself as the reason.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::thread;

use base64::prelude::{BASE64_STANDARD, Engine};
use podgate_testbed::{Api, Identity, Reply, eventually};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

const MARK: &str = "echo: ";

/// The webhook of each phase is called only for the user of that name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    Mutating,
    Validating,
}

/// A new `object` as the webhook of `phase` gets it, and the server's warnings, unless it is
/// refused before that.
pub fn ask(api: &Api, phase: Phase, object: &Value) -> Result<(Value, Vec<String>), Box<Reply>> {
    let reply = api.as_user(&format!("{phase:?}"), &["system:masters"]).dry_run().create(object);
    match reply.message().split_once(MARK) {
        Some((_, json)) => Ok((serde_json::from_str(json).unwrap(), reply.warnings)),
        None => Err(reply.into()),
    }
}

pub fn register(api: &Api) {
    let identity = Identity::generate();
    let client = json!({"url": serve(&identity), "caBundle": BASE64_STANDARD.encode(&identity.ca)});
    for phase in [Phase::Mutating, Phase::Validating] {
        api.create(&json!({
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": format!("{phase:?}WebhookConfiguration"),
            "metadata": {"name": "echo"},
            "webhooks": [{
                "name": "echo.podgate.dev",
                "clientConfig": client,
                "rules": [{"apiGroups": ["*"], "apiVersions": ["*"], "resources": ["*"], "operations": ["CREATE"]}],
                "matchConditions": [{"name": "user", "expression": format!("request.userInfo.username == '{phase:?}'")}],
                "admissionReviewVersions": ["v1"],
                "sideEffects": "None",
                "timeoutSeconds": 30,
            }],
        }))
        .ok();
        let probe = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "probe"}});
        eventually("the webhook echoes", || ask(api, phase, &probe).is_ok());
    }
}

fn serve(identity: &Identity) -> String {
    let certificate = CertificateDer::from_pem_slice(identity.certificate.as_bytes()).unwrap();
    let key = PrivateKeyDer::from_pem_slice(identity.key.as_bytes()).unwrap();
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let tls = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let tls = tls.unwrap().with_no_client_auth().with_single_cert(vec![certificate], key);
    let tls = Arc::new(tls.unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}/", listener.local_addr().unwrap());
    thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            socket.set_nodelay(true).unwrap();
            let stream = StreamOwned::new(ServerConnection::new(tls.clone()).unwrap(), socket);
            thread::spawn(move || answer_all(BufReader::new(stream)));
        }
    });
    url
}

fn answer_all(mut stream: BufReader<impl Read + Write>) -> io::Result<()> {
    loop {
        let mut length = 0;
        for line in stream.by_ref().lines() {
            match line?.split_once(' ') {
                Some(("Content-Length:", value)) => length = value.parse().unwrap(),
                Some(_) => {}
                None => break,
            }
        }
        let mut body = vec![0; length];
        stream.read_exact(&mut body)?;
        let request = serde_json::from_slice::<Value>(&body)?["request"].take();
        let status = json!({"message": format!("{MARK}{}", request["object"])});
        let response = json!({"uid": request["uid"], "allowed": false, "status": status});
        let review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response});
        let review = review.to_string();
        let head = format!(
            "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {}",
            review.len()
        );
        stream.get_mut().write_all(format!("{head}\r\n\r\n{review}").as_bytes())?;
        stream.get_mut().flush()?;
    }
}
