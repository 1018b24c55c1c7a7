//! The settings in `yunikorn-defaults` and `yunikorn-configs`.

use std::sync::{Arc, PoisonError, RwLock};

use podgate_cel::go_regex;
use podgate_document::{Arena, Stored};
use podgate_engine::{Answer, Facts};
use podgate_kubernetes::{Kind, go};
use regex::Regex;

use super::merged::Merged;

/// The later one wins, key by key.
pub(super) const NAMES: [&str; 2] = ["yunikorn-defaults", "yunikorn-configs"];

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
        let config = Arc::new(Config::new(&Merged::of(maps), &self.namespace));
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
    fn new(merged: &Merged, namespace: &str) -> Self {
        let own = |key| merged.get(&format!("admissionController.{key}"));
        let patterns = |key, default| {
            let given = own(key).and_then(Patterns::compile);
            given.or_else(|| Patterns::compile(default)).unwrap_or(Patterns(Vec::new()))
        };
        let flag = |key, default| own(key).and_then(go::parse_bool).unwrap_or(default);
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
            scheduler_address: qualified(address, namespace),
            hot_refresh: merged.get("service.enableConfigHotRefresh").and_then(go::parse_bool)
                != Some(false),
        }
    }
}

/// A Service's bare name resolves only from its own namespace, which is not podgate's.
fn qualified(address: &str, namespace: &str) -> String {
    let (host, port) = address.split_at(address.rfind(':').unwrap_or(address.len()));
    let is_bare = host != "localhost" && !host.contains(['.', ':', '[']);
    if is_bare { format!("{host}.{namespace}.svc{port}") } else { address.into() }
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
