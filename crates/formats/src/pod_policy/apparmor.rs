//! Gives containers an AppArmor profile.

use std::collections::BTreeMap;

use podgate_engine::{Answer, Edits, Event, Findings, Rule, View};
use podgate_kubernetes::Release;
use podgate_kubernetes::profile::{APPARMOR_CONTAINER, Profile, by_container};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::common::edits::{ContainerName, Plan};

/// The AppArmor profile that containers run under, whatever they say themselves. Each is
/// `runtime/default`, `unconfined` or `localhost/NAME`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct AppArmor {
    /// The profile of every container that `containers` does not name.
    #[schemars(with = "Option<String>")]
    profile: Option<ProfileName>,
    /// Profiles by container name. A name that a pod lacks is ignored.
    #[schemars(with = "BTreeMap<String, String>")]
    containers: BTreeMap<ContainerName, ProfileName>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
struct ProfileName(String);

impl TryFrom<String> for ProfileName {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let is_valid = Profile::from_apparmor_annotation(&text).is_some_and(|it| match it {
            Profile::Localhost(name) => (1..4096).contains(&name.len()) && name.trim() == name,
            _ => true,
        });
        if is_valid {
            return Ok(Self(text));
        }
        Err(format!(
            "invalid AppArmor profile name: \"{text}\"; expected `runtime/default`, `unconfined` \
             or `localhost/NAME`"
        ))
    }
}

impl Rule for AppArmor {
    fn mutate<'a>(&'a self, view: &View<'a>, edits: &mut Edits<'a>) -> Answer<()> {
        self.plan(view).apply(view, edits);
        Ok(())
    }

    fn validate<'a>(&'a self, view: &View<'a>, findings: &mut Findings<'a>) -> Answer<()> {
        self.plan(view).require(view, findings);
        Ok(())
    }
}

impl AppArmor {
    fn plan<'a>(&'a self, view: &View<'a>) -> Plan<'a> {
        let mut plan = Plan::default();
        let Some((pod, event)) = view.pod().filter(|(pod, _)| !pod.is_windows()) else {
            return plan;
        };
        let annotations = by_container(&pod, APPARMOR_CONTAINER);
        plan.under("apparmor/profile");
        for container in view.new_containers() {
            let Some(ProfileName(name)) =
                self.containers.get(container.name).or(self.profile.as_ref())
            else {
                continue;
            };
            let Some(profile) = Profile::from_apparmor_annotation(name) else { continue };
            plan.within(container.name);
            // Before 1.30 there is only the annotation, which no ephemeral container can be given.
            if view.release() < Release::v1(30) {
                if event == Event::Create {
                    let key = view.arena.join(&[APPARMOR_CONTAINER, container.name]);
                    plan.set(pod.annotations().get(key), name.as_str());
                }
                continue;
            }
            let effective = pod.effective(container, "appArmorProfile");
            if Profile::from_field(effective.value()) != Some(profile) {
                plan.set(container.security.get("appArmorProfile"), profile.to_field(view.arena));
            }
            // The API server refuses a pod whose annotation and field differ.
            if let (Some(&annotation), Event::Create) = (annotations.get(container.name), event) {
                plan.set(annotation, name.as_str());
            }
        }
        plan
    }
}
