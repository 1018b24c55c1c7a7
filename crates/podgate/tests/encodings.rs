//! Files as people really save them give the clean file's result, in every command.

use podgate_testbed::{Output, Program, Review, pod, podgate};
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

/// A way to save a file, and whether it leaves each field at its line and column.
struct Variant(&'static str, fn(&str) -> Vec<u8>, bool);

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

fn saved(save: fn(&str) -> Vec<u8>) -> Program {
    let review = Review::create(&pod("shop", "web")).to_string();
    let pretty = format!("{:#}\n", serde_json::from_str::<Value>(&review).unwrap());
    let files = [
        ("web.yaml", MANIFEST),
        ("policy.yaml", POLICY),
        ("test.yaml", TEST),
        ("review.json", &format!("{review}\n")),
        ("pretty.json", &pretty),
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
        ("check -p policy.yaml -o sarif web.yaml", 1, "hostPID"),
        ("check -p policy.yaml -o junit web.yaml", 1, "hostPID"),
        ("check -p policy.yaml -o github web.yaml", 1, "hostPID"),
        ("mutate -p policy.yaml --action warn -o json web.yaml", 0, r"echo déjà\necho vu\n"),
        ("review -p policy.yaml review.json", 0, "runAsNonRoot"),
        ("review -p policy.yaml pretty.json", 0, "runAsNonRoot"),
        ("explain -p policy.yaml web.yaml", 1, "tenants"),
        ("suggest web.yaml", 0, "pod-security/host-namespaces"),
        ("test test.yaml", 0, "1 passed"),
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
        let (fixed, expected) = (std::fs::read(podgate.path("web.yaml")).unwrap(), save(&expected));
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
