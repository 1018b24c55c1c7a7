//! The settings in `yunikorn-defaults` and `yunikorn-configs`.

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::{Arc, PoisonError, RwLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::MultiGzDecoder;
use podgate_cel::go_regex;
use podgate_document::{Arena, Stored, Value};
use regex::Regex;

use crate::facts::Answer;
use crate::rules::edits::go_bool;
use crate::{Facts, Kind};

/// The later one wins, key by key.
pub(super) const NAMES: [&str; 2] = ["yunikorn-defaults", "yunikorn-configs"];
/// What the compressed values of one ConfigMap may unpack to: far above any real queue tree.
pub(super) const MAX_UNPACKED_BYTES: u64 = 32 << 20;

type Sources = [Option<Stored>; 2];

/// The configuration as the cluster has it now, compiled again only when it changes.
pub(super) struct LiveConfig {
    pub namespace: String,
    compiled: RwLock<Option<(Sources, Arc<Config>)>>,
}

pub(super) struct Config {
    pub process_namespaces: Patterns,
    pub bypass_namespaces: Patterns,
    pub label_namespaces: Patterns,
    pub no_label_namespaces: Patterns,
    pub generate_unique_app_id: bool,
    pub bypass_auth: bool,
    pub trust_controllers: bool,
    pub system_users: Patterns,
    pub external_users: Patterns,
    pub external_groups: Patterns,
    pub scheduler_address: String,
    hot_refresh: bool,
}

/// Unanchored patterns in Go's syntax.
pub(super) struct Patterns(Vec<Regex>);

/// The keys of both maps, merged.
#[derive(Default)]
pub(super) struct Merged {
    values: BTreeMap<String, String>,
    /// Whether a compressed value was left out for its size.
    pub is_too_large: bool,
}

impl LiveConfig {
    pub fn new(namespace: &str) -> Self {
        Self { namespace: namespace.into(), compiled: RwLock::default() }
    }

    pub fn sources(&self, facts: &dyn Facts) -> Answer<Sources> {
        let [defaults, configs] =
            NAMES.map(|name| facts.object(Kind::core("ConfigMap"), &self.namespace, name));
        Ok([defaults?, configs?])
    }

    pub fn current(&self, facts: &dyn Facts) -> Answer<Arc<Config>> {
        let sources = self.sources(facts)?;
        // Once hot refresh is off, nothing changes until the policy is loaded again.
        if let Some((known, config)) =
            &*self.compiled.read().unwrap_or_else(PoisonError::into_inner)
            && (!config.hot_refresh || known.iter().zip(&sources).all(|(a, b)| is_same(a, b)))
        {
            return Ok(Arc::clone(config));
        }
        let arena = Arena::new();
        let maps = sources.iter().flatten().map(|map| map.open(&arena));
        let config = Arc::new(Config::new(&Merged::of(maps)));
        *self.compiled.write().unwrap_or_else(PoisonError::into_inner) =
            Some((sources.clone(), Arc::clone(&config)));
        Ok(config)
    }
}

/// A watched map is the same text in memory until it changes, however large its queue tree.
fn is_same(a: &Option<Stored>, b: &Option<Stored>) -> bool {
    matches!((a, b), (Some(a), Some(b)) if std::ptr::eq(a.as_json(), b.as_json())) || a == b
}

impl Config {
    fn new(merged: &Merged) -> Self {
        let own = |key| merged.get(&format!("admissionController.{key}"));
        let patterns = |key, default| {
            let given = own(key).and_then(Patterns::compile);
            given.or_else(|| Patterns::compile(default)).unwrap_or(Patterns(Vec::new()))
        };
        let flag = |key, default| own(key).and_then(go_bool).unwrap_or(default);
        let address = own("webHook.schedulerServiceAddress").unwrap_or("yunikorn-service:9080");
        Self {
            process_namespaces: patterns("filtering.processNamespaces", ""),
            bypass_namespaces: patterns("filtering.bypassNamespaces", "^kube-system$"),
            label_namespaces: patterns("filtering.labelNamespaces", ""),
            no_label_namespaces: patterns("filtering.noLabelNamespaces", ""),
            generate_unique_app_id: flag("filtering.generateUniqueAppId", false),
            bypass_auth: flag("accessControl.bypassAuth", false),
            trust_controllers: flag("accessControl.trustControllers", true),
            system_users: patterns(
                "accessControl.systemUsers",
                "^system:serviceaccount:kube-system:",
            ),
            external_users: patterns("accessControl.externalUsers", ""),
            external_groups: patterns("accessControl.externalGroups", ""),
            scheduler_address: address.into(),
            hot_refresh: merged.get("service.enableConfigHotRefresh").and_then(go_bool)
                != Some(false),
        }
    }
}

impl Patterns {
    /// One bad pattern spoils the list.
    fn compile(list: &str) -> Option<Self> {
        let patterns = list.split(',').map(str::trim).filter(|pattern| !pattern.is_empty());
        patterns.map(|pattern| go_regex(pattern).ok()).collect::<Option<_>>().map(Self)
    }

    pub fn matches(&self, text: &str) -> bool {
        self.0.iter().any(|pattern| pattern.is_match(text))
    }

    /// As a filter, where no patterns let everything through.
    pub fn admits(&self, text: &str) -> bool {
        self.0.is_empty() || self.matches(text)
    }
}

impl Merged {
    pub fn of<'a>(maps: impl IntoIterator<Item = Value<'a>>) -> Self {
        let mut merged = Self::default();
        for map in maps {
            let plain = map.get("data").entries().iter();
            merged.values.extend(plain.map(|&(key, value)| (key.into(), value.text().into())));
            let mut room = MAX_UNPACKED_BYTES;
            for &(key, value) in map.get("binaryData").entries() {
                let (key, suffix) = key.rsplit_once('.').unwrap_or((key, ""));
                let text = match suffix.eq_ignore_ascii_case("gz") {
                    true => unpacked(value.text(), &mut room),
                    false => Some(String::new()),
                };
                merged.is_too_large |= room == 0;
                merged.values.extend(text.filter(|_| room > 0).map(|text| (key.into(), text)));
            }
        }
        merged
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.values.get(key).map(String::as_str)
    }

    /// The text of the scheduler's own configuration.
    pub fn queues(&self) -> &str {
        let group = self.get("service.policyGroup").unwrap_or("queues");
        self.get(&format!("{group}.yaml")).unwrap_or_default()
    }
}

/// Nothing for a corrupt value. What it unpacks is taken from `room` either way.
fn unpacked(base64: &str, room: &mut u64) -> Option<String> {
    let (packed, mut bytes) = (BASE64_STANDARD.decode(base64).ok()?, Vec::new());
    let read = MultiGzDecoder::new(packed.as_slice()).take(*room).read_to_end(&mut bytes);
    *room -= bytes.len() as u64;
    read.ok().map(|_| String::from_utf8_lossy(&bytes).into_owned())
}
