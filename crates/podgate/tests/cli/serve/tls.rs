use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::Arc;

use podgate_testbed::{Https, Identity, eventually, free_port, podgate};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};

use super::{logged, plain};

type Authority = CertifiedIssuer<'static, KeyPair>;

#[test]
fn mounted_certificates_are_reloaded_once_they_match() {
    let (old, new) = (Identity::generate(), Identity::generate());
    let program = podgate!().file("tls.crt", &old.certificate).file("tls.key", &old.key);
    let [address, metrics] = [(); 2].map(|()| format!("127.0.0.1:{}", free_port()));
    let files = ["--tls-cert=tls.crt", "--tls-key=tls.key", "--tls-ca=ca.crt"];
    let listen = ["serve", "--listen", &address, "--metrics-listen", &metrics];
    let mut process = program.file("ca.crt", &old.ca).spawn(&[&listen[..], &files].concat());
    let is_trusted_by = |ca| Https::new(&format!("https://{address}"), ca).get("/readyz").is_ok();
    process.wait_until(|| is_trusted_by(&old.ca));

    program.file("tls.crt", &new.certificate);
    let line = logged(&process, "keeping the certificate that was last loaded");
    assert!(line["error"].as_str().unwrap().contains("is not the certificate's"), "{line}");
    assert!(is_trusted_by(&old.ca));

    program.file("tls.key", &new.key);
    eventually("the new certificate is served", || is_trusted_by(&new.ca));
    assert!(!is_trusted_by(&old.ca));
    let metrics = Https::new(&format!("http://{metrics}"), "").get("/metrics").text;
    assert_eq!(metrics.matches("podgate_certificate_expiry_timestamp_seconds{").count(), 2);
}

fn authority() -> Authority {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
}

/// Sends a review over a new connection, with a certificate of this name if one is given.
fn call(https: &Https, client: Option<(&str, &Authority)>) -> std::io::Result<String> {
    let mut roots = RootCertStore::empty();
    roots.add(CertificateDer::from_pem_slice(https.ca.as_bytes()).unwrap()).unwrap();
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let config =
        ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let config = config.unwrap().with_root_certificates(roots);
    let config = match client {
        None => config.with_no_client_auth(),
        Some((name, authority)) => {
            let (mut params, key) = (CertificateParams::default(), KeyPair::generate().unwrap());
            params.distinguished_name.push(DnType::CommonName, name);
            let certificate = params.signed_by(&key, authority).unwrap();
            config.with_client_auth_cert(vec![certificate.into()], key.into()).unwrap()
        }
    };
    let tls = ClientConnection::new(config.into(), "localhost".try_into().unwrap()).unwrap();
    let socket = TcpStream::connect(https.url.trim_start_matches("https://"))?;
    let (mut stream, body) = (StreamOwned::new(tls, socket), plain().to_string());
    let head = format!("POST /validate HTTP/1.1\r\nHost: a\r\nContent-Length: {}", body.len());
    stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes())?;
    let mut reply = [0; 512];
    let length = stream.read(&mut reply)?;
    Ok(String::from_utf8_lossy(&reply[..length]).into())
}

#[test]
fn only_a_named_client_of_the_given_ca_is_answered() {
    let (ours, theirs, server) = (authority(), authority(), Identity::generate());
    let program = podgate!().file("clients.crt", ours.pem());
    program.file("tls.crt", &server.certificate).file("tls.key", &server.key);
    let address = format!("127.0.0.1:{}", free_port());
    let mut process = program.spawn(&[
        "serve",
        &format!("--listen={address}"),
        "--tls-cert=tls.crt",
        "--tls-key=tls.key",
        "--client-ca=clients.crt",
        "--client-name=kube-apiserver",
        "--log-level=debug",
    ]);
    let https = Https::new(&format!("https://{address}"), &server.ca);
    let is_answered = |client| call(&https, client).is_ok_and(|reply| reply.contains("200 OK"));
    process.wait_until(|| is_answered(Some(("kube-apiserver", &ours))));

    for (client, why) in [
        (None, "peer sent no certificates"),
        (Some(("kube-apiserver", &theirs)), "BadSignature"),
        (Some(("system:node:a", &ours)), "ApplicationVerificationFailure"),
    ] {
        assert!(!is_answered(client), "{why}");
        eventually(why, || process.log().contains(why));
    }

    program.file("clients.crt", theirs.pem());
    eventually("the new CA is trusted", || is_answered(Some(("kube-apiserver", &theirs))));
    assert!(!is_answered(Some(("kube-apiserver", &ours))));
}

#[test]
fn a_draining_server_asks_each_caller_to_close_its_connection() {
    let mut server = podgate!().serve(&["--shutdown-delay=1h"]);
    let closes = || call(&server.https, None).unwrap().contains("connection: close");
    assert!(!closes());
    server.process.signal("TERM");
    eventually("replies ask to close", closes);
}
