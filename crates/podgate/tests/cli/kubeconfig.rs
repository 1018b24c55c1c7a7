//! Reaching a cluster in the ways that kubectl does.

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use podgate_testbed::mock::{Mock, Reply, kubeconfig};
use podgate_testbed::{Identity, Program, free_port, podgate};
use serde_json::{Value, json};

fn with_config(address: &str, edit: impl FnOnce(&mut Value)) -> Program {
    let mut config = serde_json::from_str(&kubeconfig(address)).unwrap();
    edit(&mut config);
    podgate!().file("kubeconfig", config.to_string()).env("NO_PROXY", "").env("no_proxy", "")
}

fn with_user(address: &str, user: Value) -> Program {
    with_config(address, |config| {
        config["users"] = json!([{"name": "me", "user": user}]);
        config["contexts"][0]["context"]["user"] = json!("me");
    })
}

#[test]
fn a_proxy_is_used_when_kubectl_would_use_it() {
    let local = format!("127.0.0.1:{}", free_port());
    let asked = |program: &dyn Fn(&str) -> Program| {
        let proxy = Mock::start(|_| Reply::new(502));
        program(&proxy.address).run(&["audit"]).exits(2);
        proxy.calls().first().map(|call| format!("{} {}", call.method, call.target))
    };
    let named = |proxy: &str| {
        with_config(&local, |config| {
            config["clusters"][0]["cluster"]["proxy-url"] = json!(format!("http://{proxy}"));
        })
    };
    assert_eq!(asked(&named), Some(format!("CONNECT {local}")));
    let remote =
        |proxy: &str| with_config("cluster.invalid:6443", |_| ()).env("HTTPS_PROXY", proxy);
    assert_eq!(asked(&remote), Some("CONNECT cluster.invalid:6443".into()));
    let near = |proxy: &str| with_config(&local, |_| ()).env("HTTPS_PROXY", proxy);
    assert_eq!(asked(&near), None);
}

#[test]
fn an_expired_oidc_token_is_refreshed() {
    let token = |expiry: i64| {
        format!("e30.{}.c2ln", BASE64_URL_SAFE_NO_PAD.encode(json!({"exp": expiry}).to_string()))
    };
    let fresh = token(4_000_000_000);
    let issued = json!({"id_token": fresh});
    let identity = Identity::generate();
    let tokens = Mock::start_tls(&identity, move |_| Reply::new(200).body(&issued));
    let endpoint = json!({"token_endpoint": format!("https://{}/token", tokens.address)});
    let issuer = Mock::start_tls(&identity, move |_| Reply::new(200).body(&endpoint));
    let cluster = Mock::start(|_| Reply::new(500));
    let config = json!({
        "id-token": token(1), "refresh-token": "again", "client-id": "a", "client-secret": "b",
        "idp-issuer-url": format!("https://{}", issuer.address),
    });
    let user = json!({"auth-provider": {"name": "oidc", "config": config}});
    let program = with_user(&cluster.address, user).file("ca.crt", &identity.ca);
    let output = program.env("SSL_CERT_FILE", "ca.crt").run(&["audit"]).exits(2);
    let presented = cluster.calls().first().and_then(|call| call.authorization.clone());
    assert_eq!(presented, Some(format!("Bearer {fresh}")), "{output}");
}

#[test]
fn a_version_1_client_certificate_is_named_as_the_cause() {
    let pem = BASE64_STANDARD.encode(include_str!("version-1-client.pem"));
    let user = json!({"client-certificate-data": pem, "client-key-data": pem});
    let output = with_user(&format!("127.0.0.1:{}", free_port()), user).run(&["audit"]).exits(2);
    assert!(output.stderr.contains("is of X.509 version 1"), "{output}");
}
