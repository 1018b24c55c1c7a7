//! Requests to one repository under one login, by the OCI distribution API.

use std::net::IpAddr;
use std::time::Duration;

use aws_lc_rs::digest::{SHA256, digest};
use podgate_kubernetes::image::DOCKER_HUB;
use reqwest::header::{ACCEPT, HeaderMap, LOCATION, RETRY_AFTER};
use reqwest::{Method, RequestBuilder, Response, StatusCode, Url};
use tokio::time::Instant;

use super::client::{Client, Repository};
use super::credentials::{Credentials, Login};
use super::failure::Failure;
use crate::world::reply::body_within;

/// The size of manifest that the distribution specification asks registries to accept.
pub const MAX_MANIFEST_BYTES: usize = 4 << 20;
/// With indexes accepted, a multi-platform tag gives the one digest that suits every node.
const MANIFEST_TYPES: &str = "application/vnd.oci.image.index.v1+json, \
    application/vnd.docker.distribution.manifest.list.v2+json, \
    application/vnd.oci.image.manifest.v1+json, \
    application/vnd.docker.distribution.manifest.v2+json";
const MAX_REDIRECTS: usize = 3;
const MAX_RETRIES: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
/// A retry needs this much time before the deadline, or the cause would be lost to a timeout.
const TIME_TO_RETRY: Duration = Duration::from_millis(250);

pub struct Session<'a> {
    pub client: &'a Client,
    pub repository: &'a Repository,
    pub(super) login: Option<&'a Login>,
    /// The repository's address at the registry itself, ending in a slash.
    pub(super) home: Url,
    /// Whether it is still to be found out if this registry, on loopback, speaks plain HTTP.
    may_be_plain: bool,
    /// What the registry has asked for.
    credentials: Option<Credentials>,
    retries: Retries,
}

/// A successful reply.
pub struct Fetched {
    headers: HeaderMap,
    pub body: Vec<u8>,
}

/// The tries that are left for all of a session's requests.
pub struct Retries {
    left: u32,
    pause: Duration,
    deadline: Instant,
}

impl Retries {
    /// A registry that has just used up every retry gets only one.
    pub fn until(deadline: Instant, has_just_failed: bool) -> Self {
        Self { left: if has_just_failed { 1 } else { MAX_RETRIES }, pause: FIRST_PAUSE, deadline }
    }

    /// How long to wait before another try, if one is due. Pauses double, and are spread out so
    /// that look-ups which failed together do not come back together.
    fn after(&mut self, failure: &Failure) -> Option<Duration> {
        self.left = self.left.checked_sub(1).filter(|_| failure.may_pass())?;
        let pause = match failure {
            Failure::RateLimited(Some(asked)) => *asked,
            _ => self.pause.mul_f32(1.0 + fastrand::f32() / 4.0),
        };
        self.pause *= 2;
        let room = self.deadline.saturating_duration_since(Instant::now() + TIME_TO_RETRY);
        (pause < room).then_some(pause)
    }
}

impl<'a> Session<'a> {
    pub fn new(
        client: &'a Client,
        repository: &'a Repository,
        login: Option<&'a Login>,
        retries: Retries,
    ) -> Result<Self, Failure> {
        let home = home_of(repository)?;
        let may_be_plain = is_loopback(&home);
        Ok(Self { client, repository, login, home, may_be_plain, credentials: None, retries })
    }

    pub fn has_signed_in(&self) -> bool {
        self.credentials.is_some()
    }

    /// Asks for `path`, such as `manifests/latest`, whose body may have `most` bytes.
    pub async fn fetch(
        &mut self,
        method: Method,
        path: &str,
        most: usize,
    ) -> Result<Fetched, Failure> {
        loop {
            match self.try_each_scheme(&method, path, most).await {
                Ok(fetched) => return Ok(fetched),
                Err(failure) => {
                    tokio::time::sleep(self.retries.after(&failure).ok_or(failure)?).await
                }
            }
        }
    }

    /// As for container runtimes, a registry on this machine need not have TLS. One that has it
    /// hangs up on plain HTTP, or calls it a bad request.
    async fn try_each_scheme(
        &mut self,
        method: &Method,
        path: &str,
        most: usize,
    ) -> Result<Fetched, Failure> {
        if self.may_be_plain && self.home.set_scheme("http").is_ok() {
            match self.try_once(method, path, most).await {
                Err(Failure::Unreachable(_) | Failure::Status(StatusCode::BAD_REQUEST)) => {
                    self.home = home_of(self.repository)?;
                }
                answered => {
                    self.may_be_plain = false;
                    return answered;
                }
            }
        }
        let result = self.try_once(method, path, most).await;
        self.may_be_plain &= matches!(result, Err(Failure::Unreachable(_)));
        result
    }

    async fn try_once(
        &mut self,
        method: &Method,
        path: &str,
        most: usize,
    ) -> Result<Fetched, Failure> {
        let mut url = self.home.join(path).map_err(|_| "it points to an invalid address")?;
        // Whoever a redirect leads to is a stranger, and gets nothing that the registry did.
        let (mut for_stranger, mut has_asked, mut redirects) = (None, false, 0);
        loop {
            let is_home = url.origin() == self.home.origin();
            let credentials = if is_home { &self.credentials } else { &for_stranger };
            let request = self.request(method.clone(), &url)?.header(ACCEPT, MANIFEST_TYPES);
            let reply = authorized(request, credentials.as_ref()).send().await?;
            if reply.status() == StatusCode::UNAUTHORIZED && !has_asked {
                let credentials = Some(self.sign_in(&url, &reply).await?);
                *(if is_home { &mut self.credentials } else { &mut for_stranger }) = credentials;
                has_asked = true;
            } else if reply.status().is_redirection() {
                redirects += 1;
                if redirects > MAX_REDIRECTS {
                    return Err(Failure::Other(format!("more than {MAX_REDIRECTS} redirects")));
                }
                let next =
                    header(reply.headers(), LOCATION.as_str()).and_then(|to| url.join(to).ok());
                let next = next.ok_or("a redirect names no valid address")?;
                if next.origin() != url.origin() {
                    (for_stranger, has_asked) = (None, false);
                }
                url = next;
            } else {
                return Fetched::read(reply, most).await;
            }
        }
    }

    pub(super) fn request(&self, method: Method, url: &Url) -> Result<RequestBuilder, Failure> {
        if !may_lead(&self.home, url) {
            return Err("it points to an address that is not HTTPS, or is on this machine".into());
        }
        Ok(self.client.http(url)?.request(method, url.clone()))
    }
}

impl Fetched {
    pub async fn read(mut reply: Response, most: usize) -> Result<Self, Failure> {
        let (status, headers) = (reply.status(), std::mem::take(reply.headers_mut()));
        // An error's body is read too, so that the connection can be used again.
        let body = body_within(reply, if status == StatusCode::OK { most } else { 4096 }).await;
        match status {
            StatusCode::OK => {
                let too_large = || format!("a reply is larger than {} KiB", most >> 10);
                Ok(Self { headers, body: body?.ok_or_else(too_large).map_err(Failure::Other)? })
            }
            StatusCode::TOO_MANY_REQUESTS => {
                let seconds = header(&headers, RETRY_AFTER.as_str()).and_then(|it| it.parse().ok());
                Err(Failure::RateLimited(seconds.map(Duration::from_secs)))
            }
            status => Err(Failure::Status(status)),
        }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        header(&self.headers, name)
    }

    /// The digest of the body.
    pub fn digest(&self) -> String {
        let hash = digest(&SHA256, &self.body);
        hash.as_ref().iter().fold("sha256:".into(), |text, byte| format!("{text}{byte:02x}"))
    }
}

fn home_of(Repository { registry, path }: &Repository) -> Result<Url, Failure> {
    let host = if registry == DOCKER_HUB { "registry-1.docker.io" } else { registry };
    Url::parse(&format!("https://{host}/v2/{path}/"))
        .map_err(|_| "not a valid host and port".into())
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

pub fn authorized(request: RequestBuilder, credentials: Option<&Credentials>) -> RequestBuilder {
    match credentials {
        Some(Credentials::Password { user, password }) => request.basic_auth(user, Some(password)),
        Some(Credentials::Bearer(token)) => request.bearer_auth(token),
        Some(Credentials::Refresh(_)) | None => request,
    }
}

fn header<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    headers.get(name)?.to_str().ok()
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
        let url = home_of(&Repository::named("docker.io/library/nginx")).unwrap();
        assert_eq!(url.as_str(), "https://registry-1.docker.io/v2/library/nginx/");
    }
}
