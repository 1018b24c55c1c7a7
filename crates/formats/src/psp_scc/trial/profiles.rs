//! Seccomp and AppArmor. The originals knew annotations, and today's nodes heed only fields.

use std::fmt;
use std::ops::ControlFlow::Continue;

use podgate_document::Path;
use podgate_kubernetes::ContainerKind;
use podgate_kubernetes::profile::{APPARMOR_CONTAINER, Profile, SECCOMP_CONTAINER, SECCOMP_POD};
use podgate_kubernetes::words::quoted;

use super::wording::{inheritable, joined};
use super::{Edit, Flow, MayChange, Objection, Place, Trial};
use crate::psp_scc::model::lists;
use crate::psp_scc::subject::{AppArmor, Member, Profiles};
use crate::psp_scc::system::{Check, System};

impl<'a> Trial<'_, 'a> {
    pub(super) fn pod_seccomp(&mut self) -> Flow {
        let Profiles { annotation, field } = self.subject.seccomp;
        let annotate = |profile: &'a str| {
            move |t: &Self| Edit::set(t.subject.pod.annotations().get(SECCOMP_POD), profile)
        };
        let mut profile = first_set([annotation, field]);
        let mut inherited = first_set([field, annotation]);
        match (annotation, field, &self.policy.seccomp.default) {
            ("", "", None) => {}
            ("", "", Some(default)) => {
                if self.fill(Check::Seccomp, None, |t| t.seccomp_field(None, default))? {
                    self.also_fill(Check::Seccomp, None, annotate(default));
                    (profile, inherited) = (default, default);
                }
            }
            ("", ..) if self.may_change == MayChange::NothingAtAll => {
                self.fill(Check::Seccomp, None, annotate(field))?;
            }
            ("", ..) => self.also_fill(Check::Seccomp, None, annotate(field)),
            _ => inherited = self.heed_annotation(None, self.subject.seccomp)?,
        }
        self.inherited.seccomp = inherited;
        self.inherited.is_seccomp_judged = profile == inherited;
        if self.allows_seccomp(profile) {
            return Continue(());
        }
        self.fault(Check::Seccomp, None, |t| t.seccomp_objection(None, profile))
    }

    pub(super) fn seccomp(&mut self, member: &Member<'a>) -> Flow {
        let own = match member.seccomp.annotation {
            "" => member.seccomp.field,
            _ => self.heed_annotation(Some(member), member.seccomp)?,
        };
        let profile = first_set([own, self.inherited.seccomp]);
        let describe = |t: &Self| t.seccomp_objection(Some(member), profile);
        if self.allows_seccomp(profile) {
            Continue(())
        } else if own.is_empty() && self.inherited.is_seccomp_judged {
            self.echo(Check::Seccomp, member, describe)
        } else {
            self.fault(Check::Seccomp, Some(member), describe)
        }
    }

    /// Gives an annotation's profile its effect, and returns the profile that will then hold.
    fn heed_annotation(&mut self, place: Place<'_, 'a>, set: Profiles<'a>) -> Flow<&'a str> {
        let [wanted, actual] = [set.annotation, set.field].map(Profile::from_seccomp_annotation);
        if wanted.is_none() || wanted == actual {
            return Continue(first_set([set.field, set.annotation]));
        }
        let edit = |t: &Self| t.seccomp_field(place, set.annotation);
        // Kubernetes 1.24 made this copy itself, so it has no say in the choice of a PSP. But a new
        // pod that reaches validation without it would run unconfined.
        let is_vital = place.is_none()
            && self.may_change == MayChange::Nothing
            && self.case.is_new
            && !self.allows_seccomp("unconfined");
        let is_heeded = match self.system {
            System::Psp if !set.field.is_empty() => false,
            System::Psp if !is_vital => {
                self.also_fill(Check::Seccomp, place, edit);
                true
            }
            _ => self.fill(Check::Seccomp, place, edit)?,
        };
        Continue(if is_heeded { set.annotation } else { set.field })
    }

    fn seccomp_field(&self, place: Place<'_, 'a>, profile: &'a str) -> Edit<'a> {
        let field = Profile::from_seccomp_annotation(profile).map(|p| p.to_field(self.arena));
        Edit::set(self.security(place).get("seccompProfile"), field.unwrap_or_default())
    }

    fn allows_seccomp(&self, profile: &str) -> bool {
        let is_default = |name: &str| matches!(name, "runtime/default" | "docker/default");
        let Some(allowed) = &self.policy.seccomp.allowed else { return profile.is_empty() };
        allowed.iter().any(|n| n == profile || n == "*" || (is_default(n) && is_default(profile)))
    }

    fn seccomp_objection(&self, place: Place<'_, 'a>, profile: &str) -> Objection<'a> {
        let (key, own) = match place {
            None => (SECCOMP_POD, self.subject.seccomp),
            Some(member) => (self.key(SECCOMP_CONTAINER, member), member.seccomp),
        };
        let path = match (own.field, own.annotation) {
            ("", annotation) if !annotation.is_empty() => self.annotation(key),
            _ => self.field(place, "seccompProfile").path(),
        };
        let (allowed, profile) = (self.policy.seccomp.allowed.as_ref(), inheritable(profile));
        let detail = fmt::from_fn(|f| {
            let Some(allowed) = allowed else { return f.write_str("seccomp may not be set") };
            write!(f, "{profile} is not an allowed seccomp profile. Valid values are ")?;
            match self.system {
                System::Psp => write!(f, "{}", joined(allowed, ",")),
                System::Scc => write!(f, "[{}]", joined(allowed, " ")),
            }
        });
        let root = self.system.pick("pod.", "");
        let error = format_args!("{root}metadata.annotations[{key}]: Forbidden: {detail}");
        let help = match allowed {
            None => "remove the profile, or grant a policy that lists it",
            Some(_) => "set seccompProfile to one of the valid values",
        };
        Objection { path, error: self.arena.format(error), help }
    }

    pub(super) fn apparmor(&mut self, member: &Member<'a>) -> Flow {
        let Some(choices) = &self.policy.apparmor else { return Continue(()) };
        let (profile, at) = match (member.apparmor, &choices.default) {
            (Some(AppArmor { profile, at }), _) => (profile, Some(at)),
            (_, Some(default))
                if self
                    .fill(Check::AppArmor, Some(member), |t| t.set_apparmor(member, default))? =>
            {
                (default.as_str(), None)
            }
            _ => ("", None),
        };
        let Some(allowed) = &choices.allowed else { return Continue(()) };
        if !profile.is_empty() && lists(allowed, profile) {
            return Continue(());
        }
        self.fault(Check::AppArmor, Some(member), |t| {
            let (key, allowed) = (t.key(APPARMOR_CONTAINER, member), allowed.join(","));
            let profile = inheritable(profile);
            let detail = fmt::from_fn(|f| match profile {
                "" => f.write_str("AppArmor profile must be set"),
                _ => write!(
                    f,
                    "{profile} is not an allowed profile. Allowed values: {}",
                    quoted(&allowed)
                ),
            });
            let node = at.unwrap_or(member.container.security.get("appArmorProfile"));
            t.objection(node, format_args!("pod.metadata.annotations[{key}]: Forbidden: {detail}"))
                .help("set appArmorProfile to a profile that the policy lists")
        })
    }

    fn set_apparmor(&self, member: &Member<'a>, profile: &'a str) -> Edit<'a> {
        // A running pod's AppArmor annotations cannot be added to.
        if member.container.kind == ContainerKind::Ephemeral {
            let field = Profile::from_apparmor_annotation(profile).map(|p| p.to_field(self.arena));
            let node = member.container.security.get("appArmorProfile");
            return Edit::set(node, field.unwrap_or_default());
        }
        Edit {
            path: self.annotation(self.key(APPARMOR_CONTAINER, member)),
            value: profile.into(),

            conflict: None,
        }
    }

    fn key(&self, prefix: &str, member: &Member<'a>) -> &'a str {
        self.arena.format(format_args!("{prefix}{}", member.container.name))
    }

    fn annotation(&self, key: &'a str) -> Path<'a> {
        self.subject.pod.annotations().path().join(self.arena, key)
    }
}

fn first_set([first, second]: [&str; 2]) -> &str {
    if first.is_empty() { second } else { first }
}
