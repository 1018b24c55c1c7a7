//! Files as people really save them give the clean file's result, in every command.

use std::fs;

use crate::support::images::{PASSWORD, basic, docker_config, pinning, review, sha256};
use podgate_testbed::mock::{Mock, Reply, kubeconfig};
use podgate_testbed::{
    Identity, Output, Program, Review, Server, eventually, pod, podgate, workspace,
};
use serde_json::Value;

const MANIFEST: &str = r#"apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations:
    owner: "Zoë Müller"
spec:
  template:
    spec:
      hostPID: true
      containers:
      - name: web
        image: nginx
        args:
        - |
          echo déjà
          echo vu
"#;

const POLICY: &str = r#"apiVersion: podgate.dev/v1
kind: PodPolicy
metadata:
  name: tenants
spec:
  podSecurity:
    level: restricted
  defaults:
    annotations:
      site: "Besançon"
"#;

const TEST: &str = r#"apiVersion: podgate.dev/v1
kind: PolicyTest
metadata:
  name: tenants
spec:
  policies: [policy.yaml]
  cases:
  - name: refusé
    object: web.yaml
    expect:
      allowed: false
"#;

const POD: &str = r#"apiVersion: v1
kind: Pod
metadata:
  name: web
  annotations:
    owner: "Zoë Müller"
spec:
  containers:
  - name: web
    image: nginx
"#;

type Save = fn(&str) -> Vec<u8>;

/// A way to save a file, and whether it leaves each field at its line and column.
struct Variant(&'static str, Save, bool);

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

/// `text` with `change` made to each line but those of the block scalar.
fn each_line(text: &str, change: fn(&str) -> String) -> Vec<u8> {
    let is_verbatim = |line: &str| line.contains("echo") || line.ends_with('|');
    let line = |line| if is_verbatim(line) { format!("{line}\n") } else { change(line) + "\n" };
    text.lines().map(line).collect::<String>().into()
}

const VARIANTS: &[Variant] = &[
    Variant("CRLF", |text| text.replace('\n', "\r\n").into(), true),
    Variant("a BOM", |text| format!("\u{feff}{text}").into(), true),
    Variant("UTF-16LE and CRLF", |text| utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes), true),
    Variant("UTF-16BE", |text| utf16(text, u16::to_be_bytes), true),
    Variant("a Latin-1 comment", |text| [b"# caf\xe9\n", text.as_bytes()].concat(), false),
    Variant(
        "accents in a comment",
        |text| format!("# café 日本 🚀 \u{fffd}\n{text}").into(),
        false,
    ),
    Variant("trailing space", |text| each_line(text, |line| format!("{line} \t ")), true),
    Variant("wide spacing", |text| each_line(text, |line| line.replacen(": ", " :   ", 1)), false),
    Variant(
        "indentation",
        |text| text.lines().flat_map(|line| format!("  {line}\n").into_bytes()).collect(),
        false,
    ),
    Variant(
        "empty documents",
        |text| format!("\n---\n# none\n---\n---\n{text}---\n\n--- \n").into(),
        false,
    ),
];

/// The variants that add no comment or YAML, and so suit any reader of JSON.
fn general_variants() -> impl Iterator<Item = &'static Variant> {
    VARIANTS.iter().filter(|Variant(_, _, keeps_places)| *keeps_places)
}

fn saved(save: Save) -> Program {
    let example = |name| fs::read_to_string(workspace().join("examples").join(name)).unwrap();
    let review = Review::create(&pod("shop", "web")).to_string();
    let pretty = format!("{:#}\n", serde_json::from_str::<Value>(&review).unwrap());
    let files = [
        ("web.yaml", MANIFEST),
        ("policy.yaml", POLICY),
        ("test.yaml", TEST),
        ("review.json", &format!("{review}\n")),
        ("pretty.json", &pretty),
        ("pod.yaml", POD),
        ("build.yaml", &example("builds/web-1.yaml")),
        ("settings.yaml", &example("builds/settings.yaml")),
        ("cni.json", &example("network/cni-result.json")),
    ];
    files.iter().fold(podgate!(), |podgate, (name, text)| podgate.file(name, save(text)))
}

/// What a run printed, but for a review's random id and, unless `with_places`, all numbers.
fn result(output: Output, with_places: bool) -> (i32, String) {
    let mut text = output.stdout + &output.stderr;
    if let Some(uid) = text.split("\"uid\":\"").nth(1).and_then(|rest| rest.split('"').next()) {
        text = text.replace(uid, "");
    }
    text.retain(|c| with_places || !c.is_ascii_digit());
    (output.code, text)
}

#[test]
fn every_command_gives_the_clean_file_s_result() {
    let commands = [
        ("check -p policy.yaml -o json web.yaml", 1, "hostPID"),
        // Without fixes, whose text follows the file's line endings.
        ("check --level baseline -o sarif web.yaml", 1, "hostPID"),
        ("check -p policy.yaml -o junit web.yaml", 1, "hostPID"),
        ("check -p policy.yaml -o github web.yaml", 1, "hostPID"),
        ("mutate -p policy.yaml --action warn -o json web.yaml", 0, r"echo déjà\necho vu\n"),
        ("review -p policy.yaml review.json", 0, "runAsNonRoot"),
        ("review -p policy.yaml pretty.json", 0, "runAsNonRoot"),
        ("explain -p policy.yaml web.yaml", 1, "tenants"),
        ("suggest web.yaml", 0, "pod-security/host-namespaces"),
        ("test test.yaml", 0, "1 passed"),
        ("pod static pod.yaml --node n --previous pod.yaml", 0, "Zoë Müller"),
        ("pod build build.yaml -p settings.yaml", 0, "pool: builds"),
        ("pod network -f pod.yaml --cni-result cni.json", 0, "10.1.0.5"),
    ];
    let clean = saved(|text| text.into());
    let variants: Vec<_> = VARIANTS.iter().map(|variant| (variant, saved(variant.1))).collect();
    for (command, code, shows) in commands {
        let args: Vec<_> = command.split(' ').collect();
        let expected = clean.run(&args).exits(code);
        assert!(expected.stdout.contains(shows), "{command}: {expected}");
        for &(&Variant(name, _, keeps_places), ref podgate) in &variants {
            let [expected, actual] =
                [expected.clone(), podgate.run(&args)].map(|o| result(o, keeps_places));
            assert_eq!(actual, expected, "{command}, with {name}");
        }
    }
}

#[test]
fn a_policy_s_text_and_standard_input_are_read_alike() {
    let args = ["mutate", "-p", "policy.yaml", "-"];
    let expected = saved(|text| text.into()).stdin(MANIFEST).run(&args).stdout;
    assert!(expected.contains("site: Besançon") && expected.contains("Zoë Müller"), "{expected}");
    for Variant(name, save, _) in VARIANTS {
        assert_eq!(saved(*save).stdin(save(MANIFEST)).run(&args).stdout, expected, "{name}");
    }
}

#[test]
fn a_fixed_file_is_saved_as_it_was() {
    let args = ["check", "-p", "policy.yaml", "--fix", "--unsafe-fixes", "web.yaml"];
    let clean = saved(|text| text.into());
    clean.run(&args).exits(1);
    let expected = clean.read("web.yaml");
    assert!(expected.contains("runAsNonRoot: true") && expected.contains("Besançon"), "{expected}");
    for Variant(name, save, _) in VARIANTS {
        let podgate = saved(*save);
        podgate.run(&args).exits(1);
        let (fixed, expected) = (fs::read(podgate.path("web.yaml")).unwrap(), save(&expected));
        if name.contains(" spac") {
            // Added lines have the usual spacing.
            let squeezed = |bytes: &[u8]| String::from_utf8_lossy(bytes).replace([' ', '\t'], "");
            assert_eq!(squeezed(&fixed), squeezed(&expected), "{name}");
        } else {
            assert!(fixed == expected, "{name}: {}", String::from_utf8_lossy(&fixed));
        }
    }
}

#[test]
fn serve_loads_and_reloads_a_policy_alike() {
    let request = Review::create(&pod("shop", "web"));
    let site =
        |server: &Server| server.mutate(&request).object["metadata"]["annotations"]["site"].take();
    let started = VARIANTS.iter().map(|Variant(name, save, _)| {
        let podgate = saved(*save);
        let server = podgate.serve(&["-p", "policy.yaml"]);
        assert_eq!(site(&server), "Besançon", "{name}");
        podgate.file("policy.yaml", save(&POLICY.replace("Besançon", "Orléans")));
        (name, server)
    });
    for (name, server) in started.collect::<Vec<_>>() {
        eventually(&format!("a policy with {name} is reloaded"), || site(&server) == "Orléans");
    }
}

#[test]
fn serve_reads_its_certificates_alike() {
    let ca = Identity::generate().ca;
    for Variant(name, save, _) in VARIANTS {
        let podgate = podgate!().file("ca.crt", save(&ca));
        // This returns only once a client that trusts the certificate has been answered.
        Server::start(&podgate, |address, certificate, key| {
            for path in [certificate, key] {
                fs::write(path, save(&fs::read_to_string(path).unwrap())).unwrap();
            }
            let files = ["--tls-cert", certificate, "--tls-key", key, "--tls-ca", "ca.crt"];
            podgate.spawn(&[&["serve", "--listen", address][..], &files].concat())
        });
        let strict = podgate.spawn(&["serve", "--listen=127.0.0.1:0", "--client-ca=ca.crt"]);
        let said = |word| strict.log().contains(word);
        eventually("it starts or fails", || said("listening") || said("error"));
        assert!(said("listening"), "{name}");
    }
}

#[test]
fn a_registry_s_ca_and_credentials_are_read_alike() {
    let with_password = Mock::start(|call| match call.authorization == Some(basic()) {
        true => Reply::new(200).header("Docker-Content-Digest", &sha256("image")),
        false => Reply::new(401).header("WWW-Authenticate", "Basic realm=x"),
    });
    // Any server with a private CA will do: that it answers shows that it was trusted.
    let with_tls = podgate!().serve(&[]);
    let (open, private) = (&with_password.address, &with_tls.https.url["https://".len()..]);
    for Variant(name, save, _) in general_variants() {
        let podgate = pinning(open).file("config.json", save(&docker_config(open, PASSWORD)));
        let answer = review(&podgate, &[], &format!("{open}/app:1"));
        assert!(answer.allowed, "{name}: {}", answer.message);
    }
    for Variant(name, save, _) in VARIANTS {
        let podgate = pinning(private).file("ca.crt", save(&with_tls.https.ca));
        let answer = review(&podgate, &["--registry-ca", "ca.crt"], &format!("{private}/app:1"));
        assert!(answer.denial().ends_with("(404 Not Found)"), "{name}: {}", answer.message);
    }
}

#[test]
fn a_kubeconfig_is_read_alike() {
    let cluster = Mock::start(|_| Reply::new(200).body(pod("default", "web")));
    for Variant(name, save, _) in general_variants() {
        let podgate = podgate!().file("kubeconfig", save(&kubeconfig(&cluster.address)));
        let output = podgate.run(&["pod", "network", "web", "--ip", "10.1.0.5"]);
        assert_eq!(output.stdout, "default/web: recorded\n", "{name}: {output}");
    }
}

#[test]
fn a_utf16_kubeconfig_with_a_stray_byte_is_refused_with_the_cause() {
    let bytes = [utf16("apiVersion: v1\nkind: Config", u16::to_le_bytes), b"\n".into()].concat();
    let podgate = podgate!().file("kubeconfig", bytes);
    for args in [&["audit"][..], &["audit", "--kubeconfig", "kubeconfig"]] {
        assert!(podgate.run(args).exits(2).stderr.contains("save it as UTF-8"));
    }
}

#[test]
fn a_file_that_cannot_be_read_is_refused_with_the_cause() {
    let cases = [
        (utf16(MANIFEST, u16::to_le_bytes).split_off(2), "UTF-16 without a byte order mark"),
        (MANIFEST.replacen(": ", ":\u{a0}", 1).into(), "a no-break space"),
        (MANIFEST.replace("\n  name", "\n\tname").into(), "tabs"),
        ("// web\n{\n  \"apiVersion\": \"v1\"\n}".into(), "a // comment"),
    ];
    for (bytes, cause) in cases {
        let output = podgate!().file("web.yaml", bytes).run(&["check", "web.yaml"]).exits(2);
        assert!(output.stderr.contains(cause), "{output}");
    }
}
