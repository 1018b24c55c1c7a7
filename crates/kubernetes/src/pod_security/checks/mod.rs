//! The checks: each finds the fields at fault, and words them as the API server does.

mod apparmor;
mod capabilities;
mod host;
mod privileges;
mod seccomp;
mod selinux;
mod sysctls;
mod users;
mod volumes;

use std::ops::Range;

use podgate_document::{Arena, Node};

use super::offence::{Offence, Offences, Owner};
use super::{Level, Standard, Version};
use crate::Pod;
use crate::profile::Profile;

/// One control of the standards.
pub struct Check {
    /// podgate's id for it, such as `pod-security/privileged`.
    pub rule: &'static str,
    find: for<'a> fn(&Pod<'a>, Version, &mut Vec<Offence<'a>>),
    /// Puts its offences in the API server's words.
    pub word: for<'a> fn(&'a Arena, Offences<'_, 'a>) -> &'a str,
}

const END: u32 = u32::MAX;
const ALWAYS: Range<u32> = 0..END;
const NEVER: Range<u32> = 0..0;

/// Each check with the minor versions in which it is part of `baseline` and of `restricted`, in the
/// order of the API server's messages. A check leaves `restricted` when a stricter one replaces it.
const CHECKS: &[(Check, Range<u32>, Range<u32>)] = &[
    (apparmor::PROFILE, ALWAYS, ALWAYS),
    (capabilities::BASELINE, ALWAYS, 0..22),
    (host::NAMESPACES, ALWAYS, ALWAYS),
    (volumes::HOST_PATH, ALWAYS, NEVER),
    (host::PORTS, ALWAYS, ALWAYS),
    (host::PROBES, 34..END, 34..END),
    (privileges::PRIVILEGED, ALWAYS, ALWAYS),
    (privileges::PROC_MOUNT_BASELINE, ALWAYS, 0..35),
    (selinux::OPTIONS, ALWAYS, ALWAYS),
    (seccomp::ANNOTATIONS, 0..19, 0..19),
    (seccomp::BASELINE, 19..END, NEVER),
    (sysctls::SAFE, ALWAYS, ALWAYS),
    (host::PROCESS, ALWAYS, ALWAYS),
    (privileges::ESCALATION, NEVER, 8..END),
    (capabilities::RESTRICTED, NEVER, 22..END),
    (privileges::PROC_MOUNT_RESTRICTED, NEVER, 35..END),
    (volumes::RESTRICTED, NEVER, ALWAYS),
    (users::NON_ROOT, NEVER, ALWAYS),
    (users::USER_ID, NEVER, 23..END),
    (seccomp::RESTRICTED, NEVER, 19..END),
];

/// The checks that the pod fails, each with its offences.
pub fn failed<'a>(
    pod: &Pod<'a>,
    Standard { level, version }: Standard,
) -> impl Iterator<Item = (&'static Check, Vec<Offence<'a>>)> {
    CHECKS.iter().filter_map(move |(check, baseline, restricted)| {
        let versions = match level {
            Level::Privileged => &NEVER,
            Level::Baseline => baseline,
            Level::Restricted => restricted,
        };
        let mut offences = Vec::new();
        if version.since(versions.start) && (versions.end == END || !version.since(versions.end)) {
            (check.find)(pod, version, &mut offences);
        }
        (!offences.is_empty()).then_some((check, offences))
    })
}

impl Check {
    /// For fields that containers inherit, the API server mentions missing values only once no
    /// forbidden one is left.
    pub fn hide_secondary(&self, offences: &mut Vec<Offence<'_>>) {
        let is_inherited = [users::NON_ROOT.rule, seccomp::RESTRICTED.rule].contains(&self.rule);
        if is_inherited && !Offences(offences).are_unset() {
            offences.retain(|offence| offence.value.is_some());
        }
    }
}

/// A field of the pod's security context, then of each container's, where it is set.
fn security_fields<'a>(
    pod: &Pod<'a>,
    field: &'a str,
) -> impl Iterator<Item = (Owner<'a>, Node<'a>)> {
    let containers = pod.containers.iter().map(|container| (container.into(), container.security));
    let contexts = std::iter::once((Owner::Pod, pod.security)).chain(containers);
    contexts
        .filter_map(move |(owner, context)| Some((owner, context.present()?.get(field).present()?)))
}

/// Where a seccomp or AppArmor profile is set, but confines nothing.
fn unconfined<'a>(pod: &Pod<'a>, field: &'a str) -> impl Iterator<Item = Offence<'a>> {
    let confines =
        |profile: &Node| Profile::from_field(profile.value()).is_some_and(Profile::is_confined);
    let lax = security_fields(pod, field).filter(move |(_, profile)| !confines(profile));
    lax.map(|(owner, profile)| {
        Offence::set(owner, profile.get("type"), "use `RuntimeDefault` or `Localhost`")
    })
}

/// Windows has no Linux security settings, and from v1.25 is not asked for them.
fn is_spared_as_windows(pod: &Pod<'_>, version: Version) -> bool {
    version.since(25) && pod.is_windows()
}

/// Root in a user namespace is not root on the host, which v1.35 takes into account.
fn is_spared_in_user_namespace(pod: &Pod<'_>, version: Version) -> bool {
    version.since(35) && pod.spec.value().get("hostUsers").as_bool() == Some(false)
}
