//! Certificates that podgate manages. Every replica serves what the Secret holds; the leader
//! advances its rotation.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use k8s_openapi::api::core::v1::Secret;
use kube::api::Patch;
use kube::{Api, ResourceExt};
use podgate_cluster::world::Collection;
use podgate_cluster::world::watch::Watch;
use podgate_cluster::{attempt, patch_params, post_params};
use podgate_document::Source;
use podgate_input::pem;
use podgate_kubernetes::Kind;
use rustls::pki_types::ServerName;
use serde_json::json;

use super::Installer;
use super::identity::{Identity, certificates_only};
use super::injector::Injector;
use super::rotation::{Circumstances, Keyring, Rotation, Step};
use crate::{Milestone, Replica, duration};

/// On the Secret, with any value, this asks for a rotation now.
const ROTATE: &str = "podgate.dev/rotate";

#[derive(Debug, clap::Args)]
pub struct SecretArgs {
    /// Make and rotate certificates, and share them with other replicas in this Secret
    #[arg(long, value_name = "NAME", requires_all = ["tls_name", "inject_ca"], group = "ca")]
    tls_secret: Option<String>,
    /// A name for those certificates, such as podgate.podgate.svc (repeatable)
    #[arg(long, value_name = "HOST", requires = "tls_secret", value_parser = host)]
    tls_name: Vec<String>,
    /// How long a certificate and its CA last. They are replaced after two thirds of it
    #[arg(long, value_name = "TIME", default_value = "8760h", value_parser = duration)]
    tls_lifetime: Duration,
}

/// A certificate with a final dot in its name is valid for no host, and would rotate without end.
fn host(text: &str) -> Result<String> {
    Ok(ServerName::try_from(text)?.to_str().trim_end_matches('.').into())
}

struct Keeper {
    injector: Injector,
    installer: Installer,
    rotation: Rotation,
    name: String,
    secret: Watch,
    /// The last usable content of the Secret, from which a deleted one is restored.
    keyring: Option<Keyring>,
    /// Since when the Secret has been unchanged, with its bundle in every configuration.
    published: Option<Instant>,
    trusted: Milestone,
}

impl SecretArgs {
    /// Returns the injector if no Secret is named.
    pub(super) fn start(
        &self,
        installer: Installer,
        injector: Injector,
        trusted: &Milestone,
    ) -> Result<Option<Injector>> {
        let Some(name) = &self.tls_secret else { return Ok(Some(injector)) };
        ensure!(
            injector.overlap < self.tls_lifetime / 6,
            "--tls-lifetime must be more than six times --tls-overlap, to leave time for a rotation"
        );
        let Replica { client, namespace, .. } = &injector.replica;
        let secrets = Collection::new(Kind::core("Secret"), namespace);
        let keeper = Keeper {
            installer,
            rotation: Rotation { names: self.tls_name.clone(), lifetime: self.tls_lifetime },
            name: name.clone(),
            secret: Watch::of_one(client.clone(), secrets, name),
            keyring: None,
            published: None,
            trusted: trusted.clone(),
            injector,
        };
        tokio::spawn(keeper.run());
        Ok(None)
    }

    pub(super) fn is_named(&self) -> bool {
        self.tls_secret.is_some()
    }
}

impl Keeper {
    async fn run(mut self) {
        loop {
            if let Some(mut secrets) = self.secret.typed() {
                self.tend(secrets.pop()).await;
            }
            tokio::select! {
                () = self.secret.changed() => {}
                () = self.injector.due() => {}
            }
        }
    }

    /// Serves what the Secret holds and publishes its CAs. The leader then takes the next step.
    async fn tend(&mut self, secret: Option<Secret>) {
        let stored = secret.as_ref().and_then(keyring_in);
        let is_stored = stored.is_some();
        let is_published = match stored {
            Some(keyring) => {
                let bundle = keyring.bundle.clone();
                self.adopt(keyring);
                self.injector.publish(&bundle).await
            }
            None => false,
        };
        self.published = is_published.then(|| self.published.unwrap_or_else(Instant::now));
        let now = Timestamp::now();
        if is_published && self.keyring.as_ref().is_some_and(|ring| ring.serving.expires > now) {
            let _ = self.trusted.set(());
        }
        if !self.injector.replica.is_leader() {
            return;
        }
        let circumstances = Circumstances {
            now,
            // Whoever deletes or empties the Secret wants new certificates, but no outage.
            is_requested: !is_stored || secret.iter().any(|s| s.annotations().contains_key(ROTATE)),
            is_settled: self
                .published
                .is_some_and(|since| since.elapsed() >= self.injector.overlap),
        };
        let restored = || Some((Step::Publish, self.keyring.clone().filter(|_| !is_stored)?));
        match self.rotation.advance(self.keyring.as_ref(), circumstances) {
            Ok(advanced) => {
                if let Some((step, keyring)) = advanced.or_else(restored) {
                    let write = self.store(secret.as_ref(), step, &keyring);
                    if attempt("write the certificates' Secret", write).await.is_some() {
                        tracing::info!(?step, "advanced the certificates");
                    }
                }
            }
            Err(error) => tracing::error!(%error, "cannot make a certificate"),
        }
    }

    fn adopt(&mut self, keyring: Keyring) {
        let old = self.keyring.as_ref();
        if old.is_none_or(|old| old.serving.chain != keyring.serving.chain) {
            self.installer.install(&keyring.serving);
            self.installer.report_expiry("ca", keyring.serving.expires);
            self.published = None;
        }
        if old.is_none_or(|old| old.bundle != keyring.bundle) {
            self.published = None;
        }
        if old.is_some_and(|old| !keyring.bundle.contains(&old.bundle)) {
            self.injector.remove_others_now();
        }
        self.keyring = Some(keyring);
    }

    /// Fails if another replica has written since `old` was read, so all agree on the first CA.
    async fn store(&self, old: Option<&Secret>, step: Step, new: &Keyring) -> kube::Result<Secret> {
        let Replica { client, namespace, .. } = &self.injector.replica;
        let api = Api::<Secret>::namespaced(client.clone(), namespace);
        let data = [
            ("ca.crt", Some(&new.bundle)),
            ("tls.crt", Some(&new.serving.chain)),
            ("tls.key", Some(&new.serving.key)),
            ("next.crt", new.next.as_ref().map(|next| &next.chain)),
            ("next.key", new.next.as_ref().map(|next| &next.key)),
        ];
        let Some(old) = old else {
            let data = data.into_iter().filter_map(|(key, text)| Some((key.into(), text?.clone())));
            let mut secret = Secret { string_data: Some(data.collect()), ..Secret::default() };
            secret.metadata.name = Some(self.name.clone());
            return api.create(&post_params(), &secret).await;
        };
        let mut patch = json!({"metadata": {"resourceVersion": old.resource_version()}});
        for (key, text) in data {
            patch["data"][key] = json!(text.map(|text| BASE64_STANDARD.encode(text)));
        }
        if matches!(step, Step::Create | Step::Publish) {
            patch["metadata"]["annotations"] = json!({ROTATE: null});
        }
        api.patch(&self.name, &patch_params(), &Patch::Merge(patch)).await
    }
}

/// None if the Secret is empty or damaged. Only certificates are taken from it: the API server
/// trusts no part of a bundle that starts with a byte order mark.
fn keyring_in(secret: &Secret) -> Option<Keyring> {
    let text = |key: &str| Some(Source::decode(&secret.data.as_ref()?.get(key)?.0));
    let certificates = |key| text(key).map(|source| certificates_only(source.text()));
    let identity =
        |chain, key| Identity::new(&certificates(chain)?, &pem::trimmed(text(key)?.text())).ok();
    let (bundle, serving) = (certificates("ca.crt")?, identity("tls.crt", "tls.key")?);
    let next = identity("next.crt", "next.key").filter(|next| bundle.contains(next.ca()));
    bundle.contains(serving.ca()).then_some(Keyring { bundle, serving, next })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Written by the first release, in the middle of a rotation. Its keys guard nothing.
    fn sample() -> Secret {
        serde_json::from_str(include_str!("samples/secret-v1.json")).unwrap()
    }

    fn stored(secret: &Secret, key: &str) -> String {
        String::from_utf8(secret.data.as_ref().unwrap()[key].0.clone()).unwrap()
    }

    #[test]
    fn a_secret_of_the_first_release_opens_whole() {
        let (secret, keyring) = (sample(), keyring_in(&sample()).unwrap());
        let (serving, next) = (keyring.serving, keyring.next.unwrap());
        assert!(serving.is_for("podgate.podgate.svc"));
        assert_eq!(
            [keyring.bundle, serving.chain, serving.key, next.chain, next.key],
            ["ca.crt", "tls.crt", "tls.key", "next.crt", "next.key"]
                .map(|key| stored(&secret, key))
        );
    }

    #[test]
    fn only_certificates_reach_the_bundle() {
        let clean = stored(&sample(), "ca.crt");
        for saved in [
            format!("\u{feff}{clean}"),
            format!("our CAs: {clean}the end"),
            clean.replace('\n', " \r\n  "),
            format!("-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n{clean}"),
            format!("{}{clean}", stored(&sample(), "tls.key")),
        ] {
            let mut secret = sample();
            secret.data.as_mut().unwrap().get_mut("ca.crt").unwrap().0 = saved.clone().into();
            assert_eq!(keyring_in(&secret).unwrap().bundle, clean, "{saved}");
        }
    }

    #[test]
    fn a_certificate_is_for_each_name_that_the_flag_accepts() {
        for given in ["a.svc", "A.Svc", "a.svc.cluster.local.", "a_b", "10.0.0.1", "::1"] {
            let names = [host(given).unwrap()];
            let made =
                Identity::with_new_ca(&names, Timestamp::now(), Duration::from_secs(1)).unwrap();
            assert!(made.is_for(&names[0]) && made.is_for(given), "{given}");
        }
    }
}
