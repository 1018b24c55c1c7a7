//! Answering a registry's `401 Unauthorized`.

use reqwest::header::{CONTENT_TYPE, WWW_AUTHENTICATE};
use reqwest::{Method, Response, Url};
use serde_json::Value;

use super::challenge::Challenge;
use super::credentials::{Credentials, Login};
use super::failure::Failure;
use super::session::{Fetched, Session, authorized};

const MAX_TOKEN_BYTES: usize = 64 << 10;
const NO_LOGIN: &str = "the Docker config has no credentials for it";

impl Session<'_> {
    /// What to present at `url`, which has sent `refusal`.
    pub(super) async fn sign_in(
        &self,
        url: &Url,
        refusal: &Response,
    ) -> Result<Credentials, Failure> {
        let headers = refusal.headers().get_all(WWW_AUTHENTICATE).iter();
        let challenge = Challenge::best(headers.filter_map(|value| value.to_str().ok()));
        // Without credentials, a public image can still be had.
        let own = match self.login.filter(|_| url.origin() == self.home.origin()) {
            Some(Login::Given(credentials)) => Ok(credentials.clone()),
            Some(Login::Helper(name)) => {
                self.client.keychain.helpers.run(name, &self.repository.registry).await
            }
            Some(Login::Unusable(why)) => Err(why.clone()),
            None => Err(NO_LOGIN.into()),
        };
        let lacking = |why: &str| Failure::Unauthorized(format!("401 Unauthorized, and {why}"));
        match (challenge, own) {
            (_, Ok(token @ Credentials::Bearer(_))) => Ok(token),
            (Some(Challenge::Bearer { realm, service, scope }), own) => {
                let realm =
                    url.join(&realm).map_err(|_| "its token service has no valid address")?;
                let path = &self.repository.path;
                let scope = scope.unwrap_or_else(|| format!("repository:{path}:pull"));
                let mut parameters = vec![("scope", scope)];
                parameters.extend(service.map(|service| ("service", service)));
                match (self.token(realm, parameters, own.as_ref().ok()).await, own) {
                    (Err(failure), Err(why)) if failure.is_unauthorized() => {
                        Err(Failure::Unauthorized(format!("{failure}, and {why}")))
                    }
                    (token, _) => token.map(Credentials::Bearer),
                }
            }
            (Some(Challenge::Basic), Ok(password @ Credentials::Password { .. })) => Ok(password),
            (_, own) => Err(lacking(own.as_ref().err().map_or(NO_LOGIN, String::as_str))),
        }
    }

    async fn token(
        &self,
        mut realm: Url,
        mut parameters: Vec<(&str, String)>,
        own: Option<&Credentials>,
    ) -> Result<String, Failure> {
        let (keychain, registry) = (&self.client.keychain, &self.repository.registry);
        let is_trusted = realm.host() == self.home.host()
            || keychain.trusts(registry, realm.host_str().unwrap_or_default());
        let request = match own.filter(|_| is_trusted) {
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
        let reply = Fetched::read(request.send().await?, MAX_TOKEN_BYTES).await;
        let reply = reply.map_err(|failure| match failure {
            Failure::Status(status) if status.is_client_error() && own.is_some() && !is_trusted => {
                Failure::Unauthorized(format!(
                    "its token service answered {status}; it is on another host, so it gets \
                     credentials only with --registry-token-host"
                ))
            }
            Failure::Status(status) => Failure::TokenStatus(status),
            other => other,
        })?;
        let issued: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
        let mut tokens =
            ["token", "access_token"].into_iter().filter_map(|key| issued[key].as_str());
        Ok(tokens.find(|token| !token.is_empty()).ok_or("its token service sent no token")?.into())
    }
}
