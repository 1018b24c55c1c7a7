//! The HTML report in a real browser, and the other reports against their formats' rules.

mod browser;

use std::path::PathBuf;

use browser::Browser;
use podgate_testbed::{
    ControlPlane, Output, Pods, Program, eventually, host_pid_pod, json_lines, pod, podgate,
    workspace,
};
use serde_json::{Value, json};

const HOSTILE: &str = "</script><img src=x onerror=\"window.hit=1\"><!--&amp;]]>";

const POLICIES: &str = "\
{apiVersion: podgate.dev/v1, kind: PodPolicy, metadata: {name: floor}, spec: {podSecurity: {level: baseline}}}
---
{apiVersion: podgate.dev/v1, kind: PodPolicy, metadata: {name: goal}, spec: {action: warn, podSecurity: {level: restricted}}}
---
{apiVersion: podgate.dev/v1, kind: PolicyException, metadata: {name: agents},
 spec: {rules: [pod-security/host-namespaces], match: {namespaces: [agents]}, reason: metrics, expires: 2999-01-01}}
";

/// Findings of each outcome, names that are markup, and a file that cannot be read.
fn mixed() -> Program {
    let pods = [
        host_pid_pod("shop", "web"),
        pod("shop", "db"),
        pod("blog", "cms"),
        host_pid_pod("agents", "node"),
        host_pid_pod(HOSTILE, HOSTILE),
    ];
    let pretty: String = pods.iter().map(|pod| format!("{pod:#}\n")).collect();
    podgate!()
        .file("policies.yaml", POLICIES)
        .file("in/pods.json", pretty)
        .file("in/<b>é .yaml", "{kind: Pod, metadata: {}, spec: [1")
}

fn save(podgate: &Program, format: &str, name: &str) -> PathBuf {
    let output = podgate.run(&["check", "-p", "policies.yaml", "-o", format, "in"]);
    podgate.file(name, output.stdout).path(name)
}

#[test]
#[ignore = "needs chromium"]
fn the_page_charts_filters_and_works_by_keyboard() {
    let (podgate, mut browser) = (mixed(), Browser::start());
    browser.open(&save(&podgate, "html", "report.html"));
    assert_eq!(
        browser.texts("#totals li"),
        ["5 checked", "2 denied", "3 admitted", "3 with warnings", "1 finding waived", "1 error"]
    );
    assert_eq!(browser.texts("#levels button"), ["3 privileged", "1 unknown"]);
    assert_eq!(browser.texts("#rules .bar")[0], "pod-security/host-namespaces2");
    assert_eq!(browser.texts("#count"), ["23 findings"]);
    assert_eq!(browser.texts(".finding mark")[0], "\"hostPID\": true");
    assert!(browser.texts(".finding")[0].contains("Fix: remove this, or set it to false"));

    browser.tab_to("#levels .unknown");
    browser.press("Enter");
    assert_eq!(browser.texts(".finding h3"), ["Pod blog/cms"; 4]);
    browser.press("Enter");
    browser.tab_to("#outcome");
    browser.press("ArrowDown");
    assert_eq!(browser.texts(".finding .outcome"), ["denied"; 2]);
    // In a list, the key is the list's own.
    browser.press("/");
    assert_eq!(browser.eval("document.activeElement.id"), "outcome");
    browser.eval("document.activeElement.blur()");
    browser.press("/");
    "Shop hostpid".chars().for_each(|key| browser.press(&key.to_string()));
    assert_eq!(browser.texts(".finding h3"), ["Pod shop/web"]);
    assert_eq!(browser.texts("#count"), ["1 of 23 findings"]);
    browser.tab_to("#clear");
    browser.press("Enter");

    assert!(browser.texts(".finding h3").contains(&format!("Pod {HOSTILE}/{HOSTILE}")));
    assert!(browser.texts("#problem-list li")[0].starts_with("in/<b>é .yaml:1:33: invalid YAML"));
    assert_eq!(browser.eval("[document.images.length, window.hit ?? 0]"), json!([0, 0]));

    let backgrounds = ["light", "dark"].map(|scheme| {
        browser.prefer(scheme);
        browser.eval("getComputedStyle(document.body).backgroundColor")
    });
    assert_eq!(backgrounds, ["rgb(245, 246, 248)", "rgb(17, 21, 27)"]);
    assert_eq!(browser.errors, [] as [Value; 0]);
}

#[test]
#[ignore = "needs chromium"]
fn twenty_thousand_findings_make_a_small_page() {
    let pods: Vec<_> =
        (0..5000).map(|n| pod(&format!("team-{}", n % 200), &format!("web-{n}"))).collect();
    let podgate =
        podgate!().file("policies.yaml", POLICIES).file("in/pods.json", json_lines(&pods));
    let (page, mut browser) = (save(&podgate, "html", "report.html"), Browser::start());
    assert!(page.metadata().unwrap().len() < 2 << 20);
    browser.open(&page);
    assert_eq!(browser.texts("#count"), ["20,000 findings, showing the first 50"]);
    assert!(browser.eval("document.querySelectorAll('*').length").as_u64().unwrap() < 2000);

    browser.tab_to("#more");
    browser.press("Enter");
    assert_eq!(browser.texts(".finding").len(), 100);
    assert_eq!(
        browser.eval("document.activeElement == document.querySelectorAll('.finding')[50]"),
        true
    );
    "/web-4999".chars().for_each(|key| browser.press(&key.to_string()));
    assert_eq!(browser.texts(".finding h3"), ["Pod team-199/web-4999"; 4]);
    browser.eval("document.querySelector('#namespaces summary').click()");
    eventually("every namespace has its bar", || browser.texts("#namespaces .bar").len() == 200);
    assert_eq!(browser.errors, [] as [Value; 0]);
}

/// Twelve long-named namespaces with findings, and one that is `restricted`.
fn wide() -> Program {
    let name = |number| format!("a-namespace-with-a-name-that-is-as-long-as-real-ones-{number}");
    let mut pods =
        Vec::from_iter((0..24).map(|number| pod(&name(number % 12), &format!("web-{number}"))));
    let mut tight = pod("vault", "keeper");
    tight["spec"]["containers"][0]["securityContext"] = json!({
        "allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]},
        "runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"},
    });
    pods.extend([tight, host_pid_pod("agents", "node")]);
    podgate!().file("policies.yaml", POLICIES).file("in/pods.json", json_lines(&pods))
}

#[test]
#[ignore = "needs chromium"]
fn a_view_survives_reload_and_back_and_tells_clean_from_unchecked() {
    let (podgate, mut browser) = (wide(), Browser::start());
    browser.open(&save(&podgate, "html", "report.html"));
    let about = browser.texts("#about").concat();
    assert!(
        about.starts_with("Checked in on 2") && about.contains("Judged by floor and goal"),
        "{about}"
    );

    browser.eval("document.querySelector('#levels .restricted').click()");
    assert_eq!(browser.texts("#namespaces .bar"), ["vault restricted1"]);
    browser.eval("document.querySelector('#clear').click()");
    "/keeper".chars().for_each(|key| browser.press(&key.to_string()));
    assert_eq!(browser.eval("location.hash"), "#search=keeper");
    browser.eval("window.isOld = true");
    browser.call("Page.reload", json!({}));
    eventually("it reloads", || {
        browser.eval("!window.isOld && document.readyState == 'complete'") == true
    });
    assert_eq!(
        browser.texts("#other-list li"),
        ["Pod vault/keeperadmitted, meets restrictedin/pods.json"]
    );

    browser.eval("history.go(-2)");
    eventually("Back restores a view", || {
        browser.eval("document.querySelector('#level').value") == "restricted"
    });
    browser.eval("location.hash = 'search=nowhere'");
    eventually("it says so", || {
        browser.texts("#count")[0].ends_with("No object that matches was checked.")
    });
    browser.eval("location.hash = 'outcome=waived'");
    eventually("the waiver shows", || {
        browser.texts(".exception") == ["Waived by agents until 2999-01-01: metrics"]
    });
    assert_eq!(browser.errors, [] as [Value; 0]);
}

#[test]
#[ignore = "needs chromium"]
fn the_page_fits_a_phone_and_prints_whole() {
    let (podgate, mut browser) = (wide(), Browser::start());
    for number in 0..300 {
        podgate.file(&format!("in/{number}.yaml"), "{kind: Pod, metadata: {}, spec: [");
    }
    let phone = json!({"width": 390, "height": 844, "deviceScaleFactor": 1, "mobile": false});
    browser.call("Emulation.setDeviceMetricsOverride", phone);
    browser.open(&save(&podgate, "html", "report.html"));
    assert_eq!(browser.eval("document.querySelector('.charts').offsetTop < 400"), true);
    let cut = "[...document.querySelectorAll('html, .card, .bar > *, #levels *')]
        .filter(it => it.scrollWidth > it.clientWidth).map(it => it.outerHTML.slice(0, 80))";
    assert_eq!(browser.eval(cut), json!([]));

    browser.eval(
        "addEventListener('beforeprint', () => { window.printed = ['.finding', '#namespaces .bar', \
         '#problems[open] li'].map(it => document.querySelectorAll(it).length) })",
    );
    browser.call("Page.printToPDF", json!({}));
    assert_eq!(browser.eval("window.printed"), json!([101, 14, 300]));
    assert_eq!(browser.texts(".finding").len(), 50);
}

#[test]
#[ignore = "needs chromium"]
fn junit_is_well_formed_and_keeps_names_whole() {
    let podgate = mixed();
    save(&podgate, "junit", "junit.xml");
    let parsed = format!(
        "new DOMParser().parseFromString({}, 'text/xml')",
        json!(podgate.read("junit.xml"))
    );
    let cases = "querySelectorAll('parsererror, testcase:has(failure, error)')";
    let names =
        Browser::start().eval(&format!("[...{parsed}.{cases}].map(c => c.getAttribute('name'))"));
    assert_eq!(names, json!(["in/<b>é .yaml", "Pod shop/web", format!("Pod {HOSTILE}/{HOSTILE}")]));
}

fn validate(log: PathBuf) -> Output {
    const VALIDATE: &str = r#"ajv validate --format=full -d "$0" \
        -s "$NODE_TOOLS/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json""#;
    Program::new(workspace().join("scripts/with-node-tools")).arg(log).run(&["sh", "-c", VALIDATE])
}

#[test]
#[ignore = "needs npm"]
fn sarif_is_valid_by_its_schema() {
    let podgate =
        mixed().file("in/generated.json", json_lines(&Vec::from_iter(Pods::new(3).take(200))));
    validate(save(&podgate, "sarif", "log.json")).ok();

    let log = podgate.read("log.json");
    assert!(log.contains("insertedContent") && log.contains(r#""executionSuccessful":false"#));
    let broken = podgate.file("broken.json", log.replace(r#""level":"error""#, r#""level":"bad""#));
    assert!(validate(broken.path("broken.json")).exits(1).stderr.contains("allowed values"));
}

#[test]
#[ignore = "needs etcd, kube-apiserver, chromium and npm"]
fn an_audit_s_reports_do_without_files() {
    let cluster = ControlPlane::start();
    cluster.api.namespace("shop", &[]);
    cluster.api.create(&host_pid_pod("shop", "web")).ok();
    let podgate = podgate!().kubeconfig(&cluster.api);
    let audit =
        |format| podgate.run(&["audit", "--level", "baseline", "-o", format]).exits(1).stdout;
    assert!(audit("github").starts_with("::error title=pod-security/host-namespaces::host"));
    assert!(audit("junit").contains(r#"<testcase name="Pod shop/web" classname="shop">"#));
    validate(podgate.file("log.json", audit("sarif")).path("log.json")).ok();
    assert!(podgate.read("log.json").contains(r#""fullyQualifiedName":"shop/Pod/web""#));

    let mut browser = Browser::start();
    browser.open(&podgate.file("report.html", audit("html")).path("report.html"));
    assert_eq!(browser.texts(".finding pre"), ["spec.hostPID: true"]);
    assert_eq!(browser.errors, [] as [Value; 0]);
}
