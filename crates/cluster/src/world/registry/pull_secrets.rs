//! A pod's own credentials: its `imagePullSecrets`, where podgate is allowed to read them.

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use kube::api::{ApiResource, DynamicObject, GroupVersionKind};
use kube::{Api, Client};
use podgate_engine::facts::{Answer, Puller, Unanswered};
use podgate_kubernetes::Kind;
use serde_json::Value;

use super::credentials::{Config, Login};
use crate::cause;
use crate::names::is_segment;
use crate::world::DecisionFacts;
use crate::world::memo::Memo;

const MAX_SECRETS: usize = 16;
const MAX_KEPT: usize = 1024;
const LIFETIME: Duration = Duration::from_secs(5);
const SOURCE: &str = "the API server";

/// What was made of an object, or why it is of no use.
type Read<T> = Result<Arc<T>, String>;

pub struct PullSecrets {
    cluster: Option<Client>,
    /// Each is by `NAMESPACE/NAME`.
    secrets: Memo<String, Read<Config>>,
    accounts: Memo<String, Read<Vec<String>>>,
}

/// What a pod brings to a look-up in one repository.
#[derive(Default)]
pub struct Tenant {
    pub logins: Vec<Login>,
    /// Names the namespace and the Secrets that the logins are from; empty if there are none.
    pub owner: String,
    /// Why a Secret was passed over, as the kubelet too would pass it over.
    pub problem: Option<String>,
}

impl PullSecrets {
    pub fn new(cluster: Option<Client>) -> Self {
        Self {
            cluster,
            secrets: Memo::new(SOURCE, MAX_KEPT, LIFETIME),
            accounts: Memo::new(SOURCE, MAX_KEPT, LIFETIME),
        }
    }

    pub fn of(
        &self,
        facts: &DecisionFacts<'_>,
        puller: &Puller<'_>,
        repository: &str,
    ) -> Answer<Tenant> {
        let (namespace, mut tenant) = (puller.namespace, Tenant::default());
        let inherited = match puller.service_account {
            Some(name) => {
                let place = ["ServiceAccount", namespace, name];
                self.read(facts, &self.accounts, place, secret_names)?.ok()
            }
            None => None,
        };
        let inherited = inherited.iter().flat_map(|names| names.iter().map(String::as_str));
        let names = puller.secrets.iter().copied().chain(inherited).take(MAX_SECRETS);
        // All are asked for before any is waited for.
        let read =
            |name| (name, self.read(facts, &self.secrets, ["Secret", namespace, name], config));
        for (name, config) in names.map(read).collect::<Vec<_>>() {
            match config? {
                Ok(config) => {
                    let before = tenant.logins.len();
                    tenant.logins.extend(config.logins(repository));
                    if tenant.logins.len() > before {
                        tenant.owner.extend([namespace, "/", name, ","]);
                    }
                }
                Err(why) => {
                    tenant.problem = Some(format!("pull secret {name:?} was not used: {why}"))
                }
            }
        }
        Ok(tenant)
    }

    /// An object that was loaded with the policies, else the cluster's.
    fn read<T: Send + Sync + 'static>(
        &self,
        facts: &DecisionFacts<'_>,
        memo: &Memo<String, Read<T>>,
        [kind, namespace, name]: [&str; 3],
        make: fn(&Value) -> Result<T, String>,
    ) -> Answer<Read<T>> {
        if let Some(loaded) = facts.offline.policies.loaded().get(Kind::core(kind), namespace, name)
        {
            let object = serde_json::from_str(loaded.as_json()).unwrap_or_default();
            return Ok(make(&object).map(Arc::new));
        }
        let Some(cluster) =
            self.cluster.as_ref().filter(|_| is_segment(namespace) && is_segment(name))
        else {
            return Ok(Err("it is not among the loaded objects".into()));
        };
        let answer = memo.get(facts, &[namespace, name].join("/"), || {
            let resource = ApiResource::from_gvk(&GroupVersionKind::gvk("", "v1", kind));
            let api = Api::<DynamicObject>::namespaced_with(cluster.clone(), namespace, &resource);
            let name = name.to_owned();
            async move {
                let object = api.get(&name).await.map_err(cause);
                Ok(object.and_then(|object| make(&object.data)).map(Arc::new))
            }
        });
        match answer {
            Err(Unanswered::Failed(cause)) => Ok(Err(cause)),
            answer => answer,
        }
    }
}

fn secret_names(account: &Value) -> Result<Vec<String>, String> {
    let references = account["imagePullSecrets"].as_array().into_iter().flatten();
    Ok(references.filter_map(|reference| Some(reference["name"].as_str()?.into())).collect())
}

fn config(secret: &Value) -> Result<Config, String> {
    let content = |key: &str| match secret["stringData"][key].as_str() {
        Some(text) => text.into(),
        None => BASE64_STANDARD
            .decode(secret["data"][key].as_str().unwrap_or_default())
            .unwrap_or_default(),
    };
    let read = match secret["type"].as_str().unwrap_or_default() {
        "kubernetes.io/dockerconfigjson" => Config::read(&content(".dockerconfigjson")),
        "kubernetes.io/dockercfg" => Config::read_legacy(&content(".dockercfg")),
        _ => return Err("its type is not kubernetes.io/dockerconfigjson".into()),
    };
    read.map_err(|line| format!("its Docker config is not valid at line {line}"))
}
