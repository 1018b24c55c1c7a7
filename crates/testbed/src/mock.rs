//! A scripted HTTP server on loopback, for what a real one seldom does.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use rustls::crypto::aws_lc_rs;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::json;

use crate::Identity;

#[derive(Clone, Debug)]
pub struct Call {
    pub method: String,
    /// The path and the query.
    pub target: String,
    pub authorization: Option<String>,
    pub content_type: Option<String>,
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
    /// Speaks plain HTTP.
    pub fn start(answer: impl Fn(&Call) -> Reply + Send + Sync + 'static) -> Self {
        Self::start_over(|stream| stream, answer)
    }

    /// Speaks HTTPS, with this certificate.
    pub fn start_tls(
        identity: &Identity,
        answer: impl Fn(&Call) -> Reply + Send + Sync + 'static,
    ) -> Self {
        let chain = CertificateDer::from_pem_slice(identity.certificate.as_bytes()).expect("PEM");
        let key = PrivateKeyDer::from_pem_slice(identity.key.as_bytes()).expect("PEM");
        let config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()
            .expect("TLS")
            .with_no_client_auth()
            .with_single_cert(vec![chain], key);
        let config = Arc::new(config.expect("a matching key"));
        let accept = move || ServerConnection::new(Arc::clone(&config)).expect("a session");
        Self::start_over(move |stream| StreamOwned::new(accept(), stream), answer)
    }

    fn start_over<S: Read + Write>(
        wrap: impl Fn(TcpStream) -> S + Send + Sync + 'static,
        answer: impl Fn(&Call) -> Reply + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a loopback port");
        let address = listener.local_addr().expect("its address").to_string();
        let mock = Self { address, calls: Arc::default() };
        let calls = Arc::clone(&mock.calls);
        let serve = Arc::new(move |stream: TcpStream| -> io::Result<()> {
            let mut stream = wrap(stream);
            let call = read_call(&mut stream)?;
            calls.lock().expect("no panic").push(call.clone());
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

    /// The calls so far, in the order that they came.
    pub fn calls(&self) -> Vec<Call> {
        self.calls.lock().expect("no panic").clone()
    }
}

fn read_call(stream: impl Read) -> io::Result<Call> {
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
    let length = header("content-length").map_or(0, |length| length.parse().expect("a length"));
    Ok(Call {
        method: words.next().unwrap_or_default(),
        target: words.next().unwrap_or_default(),
        authorization: header("authorization"),
        content_type: header("content-type"),
        body: io::read_to_string(reader.take(length))?,
    })
}

/// The text of a kubeconfig file for an API server at `address`, with no TLS and no user.
pub fn kubeconfig(address: &str) -> String {
    let config = json!({
        "clusters": [{"name": "test", "cluster": {"server": format!("http://{address}")}}],
        "contexts": [{"name": "test", "context": {"cluster": "test"}}],
        "current-context": "test",
    });
    format!("{config:#}\n")
}
