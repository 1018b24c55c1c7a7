//! Who may do what: by the cluster's SubjectAccessReviews, else by the given roles and bindings.

use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use k8s_openapi::api::authorization::v1::{
    NonResourceAttributes, ResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec,
};
use kube::api::{Api, PostParams};
use podgate_engine::facts::{Access, Answer, Authorizer, Permission, Unanswered};

use super::DecisionFacts;
use super::memo::Memo;

/// A new or revoked grant takes effect within this time.
const LIFETIME: Duration = Duration::from_secs(5);
const CAPACITY: usize = 2048;
/// Room for a user in a thousand groups. With the capacity, it bounds the cache's memory.
const MAX_QUESTION_BYTES: usize = 64 << 10;
/// How many of one question's reviews are sent at once.
const CONCURRENCY: usize = 16;

pub struct ClusterAccess {
    api: Api<SubjectAccessReview>,
    answers: Memo<String, Arc<[Permission]>>,
}

impl ClusterAccess {
    pub fn new(client: kube::Client) -> Self {
        Self { api: Api::all(client), answers: Memo::new("the API server", CAPACITY, LIFETIME) }
    }

    /// The permission for each of `names`, cached as one answer.
    fn ask(
        &self,
        facts: &DecisionFacts<'_>,
        access: &Access<'_>,
        names: &[&str],
    ) -> Answer<Arc<[Permission]>> {
        let Access { user, verb, group, resource, subresource, namespace, name: _, path } = *access;
        let who = (user.name, user.uid, user.groups, user.extra);
        let what = (verb, group, resource, subresource, namespace, path, names);
        let question = serde_json::to_string(&(who, what)).ok();
        let Some(question) = question.filter(|question| question.len() <= MAX_QUESTION_BYTES)
        else {
            let most = MAX_QUESTION_BYTES >> 10;
            return Err(Unanswered::Failed(format!("an access review is larger than {most} KiB")));
        };
        self.answers.get(facts, &question, || {
            let reviews: Vec<_> =
                names.iter().map(|name| review(&Access { name, ..*access })).collect();
            let api = self.api.clone();
            let sent = stream::iter(reviews).map(move |review| send(api.clone(), review));
            async { Ok(sent.buffered(CONCURRENCY).try_collect::<Vec<_>>().await?.into()) }
        })
    }
}

fn review(access: &Access<'_>) -> SubjectAccessReview {
    let owned = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    let user = access.user;
    let extra = user.extra.entries().iter().map(|(key, values)| {
        ((*key).to_owned(), values.items().iter().map(|value| value.text().to_owned()).collect())
    });
    let spec = SubjectAccessReviewSpec {
        user: owned(user.name),
        uid: owned(user.uid),
        groups: Some(user.groups.iter().map(|&group| group.to_owned()).collect()),
        extra: Some(extra.collect()),
        non_resource_attributes: access
            .path
            .map(|path| NonResourceAttributes { path: owned(path), verb: owned(access.verb) }),
        resource_attributes: access.path.is_none().then(|| ResourceAttributes {
            verb: owned(access.verb),
            group: owned(access.group),
            resource: owned(access.resource),
            subresource: owned(access.subresource),
            namespace: owned(access.namespace),
            name: owned(access.name),
            ..Default::default()
        }),
    };
    SubjectAccessReview { spec, ..Default::default() }
}

async fn send(
    api: Api<SubjectAccessReview>,
    review: SubjectAccessReview,
) -> Result<Permission, String> {
    let answer = api.create(&PostParams::default(), &review).await;
    let answer = answer.map_err(|error| format!("cannot create a SubjectAccessReview: {error}"))?;
    let status = answer.status.ok_or("a SubjectAccessReview came back without a status")?;
    // An authorizer that could not answer might have said yes.
    if let Some(error) =
        status.evaluation_error.filter(|error| !status.allowed && !error.is_empty())
    {
        return Err(format!("a SubjectAccessReview could not be evaluated: {error}"));
    }
    Ok(Permission { allowed: status.allowed, reason: status.reason.unwrap_or_default() })
}

/// In a cluster only the cluster grants, so that what is revoked there is revoked.
impl Authorizer for DecisionFacts<'_> {
    fn authorize(&self, access: &Access<'_>) -> Answer<Permission> {
        let Some(cluster) = &self.world.access else { return self.offline.authorize(access) };
        Ok(cluster.ask(self, access, &[access.name])?.first().cloned().unwrap_or_default())
    }

    fn authorize_names(&self, access: &Access<'_>, names: &[&str]) -> Answer<Vec<bool>> {
        let Some(cluster) = &self.world.access else {
            return self.offline.authorize_names(access, names);
        };
        Ok(cluster.ask(self, access, names)?.iter().map(|answer| answer.allowed).collect())
    }
}
