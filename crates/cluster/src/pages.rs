//! Lists of any length, read one page of raw JSON at a time.

use anyhow::{Context, Result};
use kube::Client;
use kube::api::{ApiResource, DynamicObject, ListParams};
use kube::core::{Request, Resource};
use podgate_document::{Arena, Value, read_json};

use super::{in_time, plainly};
use crate::runtime;

/// A page is sized to about this, by the objects of the one before.
const PAGE_BYTES: usize = 2 << 20;
const FIRST_PAGE: usize = 50;
const LARGEST_PAGE: usize = 500;

/// A cluster, or one namespace of it.
pub struct Pages<'a> {
    /// The connection.
    pub client: Client,
    /// None for the whole cluster.
    pub namespace: Option<&'a str>,
}

/// Some objects of a list.
pub struct Page<'a> {
    /// The objects.
    pub items: &'a [Value<'a>],
    /// How many objects follow, if the API server says.
    pub remaining: Option<usize>,
}

impl<'a> Pages<'a> {
    /// With no `namespace`, reads all of them.
    pub fn new(client: Client, namespace: Option<&'a str>) -> Self {
        Self { client, namespace }
    }

    /// Visits each page while the next is being fetched.
    pub fn each(
        &self,
        resource: &ApiResource,
        selection: &ListParams,
        mut visit: impl FnMut(Page<'_>),
    ) -> Result<()> {
        let path = DynamicObject::url_path(resource, self.namespace);
        let fetch = |limit: usize, token: Option<&str>| {
            let params = ListParams {
                limit: u32::try_from(limit).ok(),
                continue_token: token.map(String::from),
                ..selection.clone()
            };
            runtime().spawn(fetch(self.client.clone(), Request::new(&path), params))
        };
        let (mut arena, mut next) = (Arena::new(), Some(fetch(FIRST_PAGE, None)));
        while let Some(fetching) = next {
            let text = runtime().block_on(fetching)??;
            arena.reset();
            let list = read_json(&arena, &text)?;
            let (items, metadata) =
                (list.find("items").context("not a list")?.items(), list.get("metadata"));
            let limit = (PAGE_BYTES * items.len() / text.len()).clamp(1, LARGEST_PAGE);
            let token = metadata.get("continue").as_str().filter(|token| !token.is_empty());
            next = token.map(|token| fetch(limit, Some(token)));
            let remaining = metadata.get("remainingItemCount").as_int();
            visit(Page { items, remaining: remaining.and_then(|count| count.try_into().ok()) });
        }
        Ok(())
    }
}

async fn fetch(client: Client, request: Request, mut params: ListParams) -> Result<String> {
    let mut answer = in_time(client.request_text(request.list(&params)?)).await?;
    // The snapshot behind a long list can be compacted away. The refusal then holds a token that
    // goes on from the same place in a newer one.
    if let Err(kube::Error::Api(status)) = &answer
        && let Some(token) = status.metadata.as_ref().and_then(|list| list.continue_.clone())
    {
        params.continue_token = Some(token);
        answer = in_time(client.request_text(request.list(&params)?)).await?;
    }
    answer.map_err(plainly)
}
