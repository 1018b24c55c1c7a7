//! Who may use a policy.

use podgate_engine::facts::Access;
use podgate_engine::{Answer, Facts, View};
use podgate_kubernetes::User;
use podgate_kubernetes::words::quoted;

use super::model::{SecurityPolicy, lists};
use super::system::System;

/// On whose account a policy is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Holder {
    ServiceAccount,
    User,
}

impl Holder {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::ServiceAccount => "serviceaccount",
            Self::User => "user",
        }
    }
}

/// Those whose grants count for a pod.
pub(super) struct Grantees<'a> {
    system: System,
    facts: &'a dyn Facts,
    pub namespace: &'a str,
    /// The service account's own name, or empty.
    pub account_name: &'a str,
    account: Option<User<'a>>,
    pub user: Option<User<'a>>,
}

impl<'a> Grantees<'a> {
    pub fn new(
        system: System,
        view: &View<'a>,
        account_name: &'a str,
        user: Option<User<'a>>,
    ) -> Self {
        let namespace = view.request.namespace;
        let account = (!account_name.is_empty())
            .then(|| User::service_account(view.arena, namespace, account_name));
        Self { system, facts: view.facts, namespace, account_name, account, user }
    }

    /// The first of `policies` that somebody may use.
    pub fn first(
        &self,
        policies: &[&'a SecurityPolicy],
    ) -> Answer<Option<(&'a SecurityPolicy, Holder)>> {
        let holders = self.find(policies, true)?;
        Ok(policies.iter().zip(holders).find_map(|(&policy, holder)| Some((policy, holder?))))
    }

    /// Who may use each of `policies`.
    pub fn each(&self, policies: &[&'a SecurityPolicy]) -> Answer<Vec<Option<Holder>>> {
        self.find(policies, false)
    }

    /// Asks once for each grantee and API group, about all the policies that are still in doubt.
    fn find(&self, policies: &[&SecurityPolicy], only_first: bool) -> Answer<Vec<Option<Holder>>> {
        let mut holders = vec![None; policies.len()];
        let (mut names, mut open) = (Vec::new(), Vec::new());
        for (holder, user) in self.grantees() {
            for (policy, found) in policies.iter().zip(&mut holders) {
                *found = found.or_else(|| listing(policy, &user).map(|_| holder));
            }
            for group in self.system.groups() {
                let first = holders.iter().position(Option::is_some).filter(|_| only_first);
                open.clear();
                open.extend((0..first.unwrap_or(policies.len())).filter(|&i| holders[i].is_none()));
                if open.is_empty() {
                    break;
                }
                names.clear();
                names.extend(open.iter().map(|&index| policies[index].name.as_str()));
                let allowed = self.facts.authorize_names(&self.access(user, group), &names)?;
                for (&index, is_allowed) in open.iter().zip(allowed) {
                    holders[index] = is_allowed.then_some(holder);
                }
            }
        }
        Ok(holders)
    }

    /// Through which grant `policy` is usable, in words.
    pub fn grant(&self, policy: &SecurityPolicy) -> Answer<Option<String>> {
        for (holder, user) in self.grantees() {
            let who = match (holder, user.name) {
                (Holder::ServiceAccount, _) => {
                    format!("service account {}", quoted(self.account_name))
                }
                (Holder::User, "") => "the requester".into(),
                (Holder::User, name) => format!("user {}", quoted(name)),
            };
            if let Some((field, entry)) = listing(policy, &user) {
                return Ok(Some(format!("{who}: its `{field}` lists {}", quoted(entry))));
            }
            for group in self.system.groups() {
                let access = Access { name: &policy.name, ..self.access(user, group) };
                let permission = self.facts.authorize(&access)?;
                if permission.allowed {
                    return Ok(Some(format!("{who}: {}", permission.reason)));
                }
            }
        }
        Ok(None)
    }

    fn grantees(&self) -> impl Iterator<Item = (Holder, User<'a>)> {
        let account = self.account.map(|user| (Holder::ServiceAccount, user));
        account.into_iter().chain(self.user.map(|user| (Holder::User, user)))
    }

    fn access(&self, user: User<'a>, group: &'a str) -> Access<'a> {
        Access { user, namespace: self.namespace, ..use_of(self.system, group) }
    }
}

pub(super) fn use_of(system: System, group: &str) -> Access<'_> {
    Access { verb: "use", group, resource: system.resource(), ..Access::default() }
}

/// The field and entry by which the policy itself grants `user`.
fn listing<'u>(policy: &SecurityPolicy, user: &User<'u>) -> Option<(&'static str, &'u str)> {
    let by_group = || user.groups.iter().find(|group| lists(&policy.groups, group));
    match lists(&policy.users, user.name) {
        true => Some(("users", user.name)),
        false => by_group().map(|&group| ("groups", group)),
    }
}

/// The commands that grant `policy` to a service account.
pub(super) fn how_to_grant(system: System, policy: &str, namespace: &str, account: &str) -> String {
    // These come from manifests, and go into a command that somebody may paste.
    let plain = |name, placeholder| {
        let is_plain = |b: u8| b.is_ascii_alphanumeric() || b"-.".contains(&b);
        if str::is_empty(name) || !str::bytes(name).all(is_plain) { placeholder } else { name }
    };
    let (policy, namespace) = (plain(policy, "POLICY"), plain(namespace, "NAMESPACE"));
    let (account, role) = (plain(account, "ACCOUNT"), format!("{}:{policy}", system.short()));
    let (group, resource) = (system.groups()[0], system.resource());
    format!(
        "give a ClusterRole {role} the rule {{apiGroups: [{group}], resources: [{resource}], \
         resourceNames: [{policy}], verbs: [use]}} and bind it: kubectl -n {namespace} create \
         rolebinding {role} --clusterrole {role} --serviceaccount {namespace}:{account}"
    )
}
