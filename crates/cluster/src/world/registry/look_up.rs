//! One look-up, by the OCI distribution API.

use std::net::IpAddr;
use std::time::Duration;

use aws_lc_rs::digest::{SHA256, digest};
use podgate_kubernetes::image::{DOCKER_HUB, is_digest};
use reqwest::header::{ACCEPT, CONTENT_TYPE, LOCATION, RETRY_AFTER, WWW_AUTHENTICATE};
use reqwest::{Method, RequestBuilder, Response, StatusCode, Url};
use serde_json::Value;

use super::challenge::Challenge;
use super::client::{Client, TaggedImage};
use super::credentials::{Credentials, Keychain};
use super::failure::Failure;
use crate::world::reply::body_within;

/// With indexes accepted, a multi-platform tag gives the one digest that suits every node.
const MANIFEST_TYPES: &str = "application/vnd.oci.image.index.v1+json, \
    application/vnd.docker.distribution.manifest.list.v2+json, \
    application/vnd.oci.image.manifest.v1+json, \
    application/vnd.docker.distribution.manifest.v2+json";
const MAX_REDIRECTS: usize = 3;
/// The size of manifest that the distribution specification asks registries to accept.
const MAX_MANIFEST_BYTES: usize = 4 << 20;
const MAX_TOKEN_BYTES: usize = 64 << 10;

pub struct LookUp<'a> {
    client: &'a Client,
    keychain: &'a Keychain,
    image: &'a TaggedImage,
    /// The manifest's address at the registry itself.
    home: Url,
}

impl<'a> LookUp<'a> {
    pub fn new(
        client: &'a Client,
        keychain: &'a Keychain,
        image: &'a TaggedImage,
    ) -> Result<Self, Failure> {
        Ok(Self { client, keychain, image, home: manifest_url(image)? })
    }

    pub async fn digest(mut self) -> Result<String, Failure> {
        // As for container runtimes, a registry on this machine need not have TLS. One that has it
        // hangs up on plain HTTP, or calls it a bad request.
        if is_loopback(&self.home) && self.home.set_scheme("http").is_ok() {
            match self.ask().await {
                Err(Failure::Unreachable(_) | Failure::Status(StatusCode::BAD_REQUEST)) => {
                    self.home = manifest_url(self.image)?;
                }
                answered => return answered,
            }
        }
        self.ask().await
    }

    async fn ask(&self) -> Result<String, Failure> {
        // HEAD does not count against Docker Hub's limit on pulls.
        let stated = match self.manifest(Method::HEAD).await {
            Ok(reply) => header(&reply, "docker-content-digest").map(str::to_owned),
            Err(Failure::Status(StatusCode::METHOD_NOT_ALLOWED)) => None,
            Err(failure) => return Err(failure),
        };
        match stated {
            Some(stated) if is_digest(&stated) => Ok(stated),
            Some(_) => Err("its Docker-Content-Digest is not a digest".into()),
            None => digest_of(&body(self.manifest(Method::GET).await?, MAX_MANIFEST_BYTES).await?),
        }
    }

    async fn manifest(&self, method: Method) -> Result<Response, Failure> {
        let (mut url, mut credentials, mut redirects) = (self.home.clone(), None, 0);
        loop {
            let request = self.request(method.clone(), &url)?.header(ACCEPT, MANIFEST_TYPES);
            let reply = authorized(request, credentials.as_ref()).send().await?;
            if reply.status() == StatusCode::UNAUTHORIZED && credentials.is_none() {
                credentials = Some(self.sign_in(&url, &reply).await?);
            } else if reply.status().is_redirection() {
                redirects += 1;
                if redirects > MAX_REDIRECTS {
                    return Err(Failure::Other(format!("more than {MAX_REDIRECTS} redirects")));
                }
                let next = header(&reply, LOCATION.as_str()).and_then(|to| url.join(to).ok());
                let next = next.ok_or("a redirect names no valid address")?;
                credentials = credentials.filter(|_| next.origin() == url.origin());
                url = next;
            } else {
                return successful(reply);
            }
        }
    }

    /// What to present at `url`, which has sent `refusal`.
    async fn sign_in(&self, url: &Url, refusal: &Response) -> Result<Credentials, Failure> {
        let headers = refusal.headers().get_all(WWW_AUTHENTICATE).iter();
        let challenge = Challenge::best(headers.filter_map(|value| value.to_str().ok()));
        // Whoever a redirect leads to is a stranger.
        let own = match url.origin() == self.home.origin() {
            true => self.keychain.find(self.image).map_err(Failure::Other)?,
            false => None,
        };
        match (challenge, own) {
            (_, Some(token @ Credentials::Bearer(_))) => Ok(token),
            (Some(Challenge::Bearer { realm, service, scope }), own) => {
                let realm =
                    url.join(&realm).map_err(|_| "its token service has no valid address")?;
                let scope = scope.unwrap_or_else(|| format!("repository:{}:pull", self.image.path));
                let mut parameters = vec![("scope", scope)];
                parameters.extend(service.map(|service| ("service", service)));
                self.token(realm, parameters, own).await.map(Credentials::Bearer)
            }
            (Some(Challenge::Basic), Some(password @ Credentials::Password { .. })) => Ok(password),
            _ => Err("401 Unauthorized, and the Docker config has no credentials for it".into()),
        }
    }

    async fn token(
        &self,
        mut realm: Url,
        mut parameters: Vec<(&str, String)>,
        own: Option<Credentials>,
    ) -> Result<String, Failure> {
        let is_trusted = realm.host() == self.home.host()
            || self.keychain.trusts(&self.image.registry, realm.host_str().unwrap_or_default());
        let request = match own.as_ref().filter(|_| is_trusted) {
            Some(Credentials::Refresh(token)) => {
                let grant = [
                    ("grant_type", "refresh_token"),
                    ("refresh_token", token),
                    ("client_id", "podgate"),
                ];
                parameters.extend(grant.map(|(name, value)| (name, value.to_owned())));
                let mut form = realm.clone();
                form.query_pairs_mut().clear().extend_pairs(parameters);
                self.request(Method::POST, &realm)?
                    .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
                    .body(form.query().unwrap_or_default().to_owned())
            }
            password => {
                realm.query_pairs_mut().extend_pairs(parameters);
                authorized(self.request(Method::GET, &realm)?, password)
            }
        };
        let reply = successful(request.send().await?).map_err(|failure| match failure {
            Failure::Status(status) if own.is_some() && !is_trusted => Failure::Other(format!(
                "its token service answered {status}; it is on another host, so it gets \
                 credentials only with --registry-token-host"
            )),
            Failure::Status(status) => {
                Failure::Other(format!("its token service answered {status}"))
            }
            other => other,
        })?;
        let issued: Value =
            serde_json::from_slice(&body(reply, MAX_TOKEN_BYTES).await?).unwrap_or_default();
        let mut tokens =
            ["token", "access_token"].into_iter().filter_map(|key| issued[key].as_str());
        Ok(tokens.find(|token| !token.is_empty()).ok_or("its token service sent no token")?.into())
    }

    fn request(&self, method: Method, url: &Url) -> Result<RequestBuilder, Failure> {
        if !may_lead(&self.home, url) {
            return Err("it points to an address that is not HTTPS, or is on this machine".into());
        }
        Ok(self.client.http(url)?.request(method, url.clone()))
    }
}

fn manifest_url(TaggedImage { registry, path, tag }: &TaggedImage) -> Result<Url, Failure> {
    let host = if registry == DOCKER_HUB { "registry-1.docker.io" } else { registry };
    let url = Url::parse(&format!("https://{host}/v2/{path}/manifests/{tag}"));
    url.map_err(|_| "not a valid host and port".into())
}

/// Whether the registry at `home` may send us to `url`.
fn may_lead(home: &Url, url: &Url) -> bool {
    match is_loopback(url) {
        true => is_loopback(home) && [home.scheme(), "https"].contains(&url.scheme()),
        false => url.scheme() == "https",
    }
}

pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host == "localhost" || address.is_ok_and(|address| address.to_canonical().is_loopback())
}

fn authorized(request: RequestBuilder, credentials: Option<&Credentials>) -> RequestBuilder {
    match credentials {
        Some(Credentials::Password { user, password }) => request.basic_auth(user, Some(password)),
        Some(Credentials::Bearer(token)) => request.bearer_auth(token),
        Some(Credentials::Refresh(_)) | None => request,
    }
}

fn successful(reply: Response) -> Result<Response, Failure> {
    match reply.status() {
        StatusCode::OK => Ok(reply),
        StatusCode::TOO_MANY_REQUESTS => {
            let seconds = header(&reply, RETRY_AFTER.as_str()).and_then(|text| text.parse().ok());
            Err(Failure::RateLimited(seconds.map(Duration::from_secs)))
        }
        status => Err(Failure::Status(status)),
    }
}

fn header<'r>(reply: &'r Response, name: &str) -> Option<&'r str> {
    reply.headers().get(name)?.to_str().ok()
}

async fn body(reply: Response, most: usize) -> Result<Vec<u8>, Failure> {
    let too_large = || Failure::Other(format!("a reply is larger than {} KiB", most >> 10));
    body_within(reply, most).await?.ok_or_else(too_large)
}

fn digest_of(manifest: &[u8]) -> Result<String, Failure> {
    #[derive(serde::Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Versioned {
        schema_version: u8,
    }
    // Something in between may have answered with a page of its own.
    if !serde_json::from_slice(manifest).is_ok_and(|read: Versioned| read.schema_version == 2) {
        return Err("its reply is not an image manifest".into());
    }
    let hash = digest(&SHA256, manifest);
    Ok(hash.as_ref().iter().fold("sha256:".into(), |text, byte| format!("{text}{byte:02x}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_local_registry_can_lead_to_plain_http_or_to_this_machine() {
        for (home, url, expected) in [
            ("https://r.example", "https://cdn.example", true),
            ("https://r.example", "http://r.example", false),
            ("https://r.example", "https://127.0.0.1", false),
            ("https://r.example", "https://[::ffff:127.0.0.1]", false),
            ("https://localhost", "http://localhost", false),
            ("http://localhost", "http://[::1]:5001", true),
            ("http://localhost", "http://cdn.example", false),
            ("http://localhost", "file:///manifest", false),
        ] {
            let leads = may_lead(&home.parse().unwrap(), &url.parse().unwrap());
            assert_eq!(leads, expected, "{home} to {url}");
        }
    }

    #[test]
    fn docker_hub_serves_its_api_under_another_name() {
        let image = podgate_kubernetes::image::Reference::parse("nginx").unwrap();
        let url = manifest_url(&TaggedImage::of(&image)).unwrap();
        assert_eq!(url.as_str(), "https://registry-1.docker.io/v2/library/nginx/manifests/latest");
    }
}
