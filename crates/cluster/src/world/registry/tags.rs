//! Which digest a tag stands for.

use std::sync::Arc;

use podgate_kubernetes::image::is_digest;
use reqwest::{Method, StatusCode};
use serde::Deserialize;

use super::client::Question;
use super::failure::Failure;
use super::session::{MAX_MANIFEST_BYTES, Session};

pub struct Tag(pub String);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Versioned {
    schema_version: u8,
}

impl Question for Tag {
    type Answer = Arc<str>;

    async fn ask(&self, session: &mut Session<'_>) -> Result<Arc<str>, Failure> {
        match digest(session, &format!("manifests/{}", self.0)).await {
            Err(Failure::Status(status @ StatusCode::NOT_FOUND)) => {
                let registry = &session.repository.registry;
                Err(Failure::Refused(format!("registry {registry}: tag not found ({status})")))
            }
            found => found,
        }
    }
}

async fn digest(session: &mut Session<'_>, path: &str) -> Result<Arc<str>, Failure> {
    // HEAD does not count against Docker Hub's limit on pulls.
    match session.fetch(Method::HEAD, path, MAX_MANIFEST_BYTES).await {
        Ok(reply) => match reply.header("docker-content-digest") {
            Some(stated) if is_digest(stated) => return Ok(stated.into()),
            Some(_) => return Err("its Docker-Content-Digest is not a digest".into()),
            None => {}
        },
        Err(Failure::Status(StatusCode::METHOD_NOT_ALLOWED)) => {}
        Err(failure) => return Err(failure),
    }
    let manifest = session.fetch(Method::GET, path, MAX_MANIFEST_BYTES).await?;
    // Something in between may have answered with a page of its own.
    match serde_json::from_slice(&manifest.body) {
        Ok(Versioned { schema_version: 2 }) => Ok(manifest.digest().into()),
        _ => Err("its reply is not an image manifest".into()),
    }
}
