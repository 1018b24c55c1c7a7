//! Who a process runs as: its user, its groups and its SELinux label.

use std::fmt;
use std::ops::ControlFlow::Continue;

use podgate_document::{Path, Value};
use podgate_kubernetes::words::{listed, quoted};

use super::wording::{inheritable, joined};
use super::{Edit, Flow, Objection, Place, Trial};
use crate::psp_scc::allocation::Allocated;
use crate::psp_scc::model::{GroupRule, Range, Ranges, SeLinux, UserRule};
use crate::psp_scc::subject::Member;
use crate::psp_scc::system::{Check, System};

const LEAVE_IT: &str = "remove it, and the policy fills in an allowed value";

impl<'a> Trial<'_, 'a> {
    pub(super) fn pod_groups(&mut self) -> Flow {
        let (subject, policy) = (self.subject, self.policy);
        self.groups(Check::FsGroup, None, &policy.fs_group, subject.fs_group.as_slice())?;
        let supplemental = subject.supplemental_groups;
        self.groups(Check::SupplementalGroups, None, &policy.supplemental_groups, supplemental)
    }

    pub(super) fn groups(
        &mut self,
        check: Check,
        place: Place<'_, 'a>,
        rule: &'a GroupRule,
        ids: &[i64],
    ) -> Flow {
        let ranges = match (rule, check) {
            (GroupRule::Any, _) => return Continue(()),
            (GroupRule::May(ranges), _) => Some(ranges.as_slice()),
            (GroupRule::Must(ranges), Check::FsGroup) => {
                self.ranges(check, ranges, self.case.allocation.fs_group)?
            }
            (GroupRule::Must(ranges), _) => {
                self.ranges(check, ranges, self.case.allocation.groups)?
            }
        };
        let Some(ranges @ [first, ..]) = ranges else { return Continue(()) };
        let key = match check {
            Check::FsGroup => "fsGroup",
            Check::SupplementalGroups => "supplementalGroups",
            _ => "runAsGroup",
        };
        let is_needed = matches!(rule, GroupRule::Must(_));
        if ids.is_empty() && is_needed {
            self.fill(check, place, |t| {
                let (id, is_list) = (Value::Int(first.min), check == Check::SupplementalGroups);
                Edit::set(t.security(place).get(key), if is_list { t.arena.list([id]) } else { id })
            })?;
        }
        for &id in ids.iter().filter(|&&id| !Range::any_holds(ranges, id)) {
            self.fault(check, place, |t| {
                let detail = fmt::from_fn(|f| match t.system {
                    System::Psp => write!(f, "group {id} must be in the ranges: {}", in_go(ranges)),
                    System::Scc => write!(f, "{id} is not an allowed group"),
                });
                // Each error quotes the whole list, so only its start.
                let value = format_args!("[]int64{{{}}}", listed(&ids[..ids.len().min(16)]));
                let at = fmt::from_fn(|f| match place {
                    Some(member) => write!(f, "{}", member.container.security.path()),
                    None => write!(f, "{}", t.at(None, key)),
                });
                t.invalid(t.field(place, key), at, value, detail).help(if is_needed {
                    LEAVE_IT
                } else {
                    "remove it, or use an ID in the ranges"
                })
            })?;
        }
        Continue(())
    }

    /// Finds the policy's user IDs once, for all containers.
    pub(super) fn settle_uids(&mut self) -> Flow {
        self.inherited.uids = match &self.policy.user {
            UserRule::Any | UserRule::NonRoot => None,
            UserRule::Exactly(uid) => Some(std::slice::from_ref(uid)),
            UserRule::Within(ranges) => {
                self.ranges(Check::User, ranges, self.case.allocation.uids)?
            }
        };
        Continue(())
    }

    pub(super) fn user(&mut self, member: &Member<'a>) -> Flow {
        let (place, own) = (Some(member), member.container.security);
        let mut uid = member.user;
        if let (None, Some([first, ..])) = (uid, self.inherited.uids)
            && self.fill(Check::User, place, |_| Edit::set(own.get("runAsUser"), first.min))?
        {
            uid = Some(first.min);
        }
        let is_non_root_rule = matches!(self.policy.user, UserRule::NonRoot);
        let marks_non_root = match uid {
            None => is_non_root_rule,
            // This only restates the ID, which a mirror pod, never being changed, may leave at that.
            Some(uid) => self.system == System::Scc && uid > 0 && !self.case.is_mirror,
        };
        if member.non_root.is_none() && marks_non_root {
            self.fill(Check::User, place, |_| Edit::set(own.get("runAsNonRoot"), true))?;
        }

        let invalid = |t: &Self, key, value: Value, detail: fmt::Arguments<'_>| {
            t.invalid(t.field(place, key), t.at(place, key), value, detail)
        };
        match (uid, self.inherited.uids) {
            _ if is_non_root_rule && member.non_root == Some(false) => {
                self.fault(Check::User, place, |t| {
                    invalid(t, "runAsNonRoot", false.into(), format_args!("must be true"))
                        .help(LEAVE_IT)
                })
            }
            (Some(0), _) if is_non_root_rule => self.fault(Check::User, place, |t| {
                let detail = format_args!("running with the root UID is forbidden");
                invalid(t, "runAsUser", 0.into(), detail).help("use an ID above 0")
            }),
            (Some(uid), Some(ranges @ [first, ..])) if !Range::any_holds(ranges, uid) => self
                .fault(Check::User, place, |t| {
                    let Range { min, max } = first;
                    let wanted = fmt::from_fn(|f| match (t.system, &t.policy.user) {
                        (System::Psp, _) => write!(f, "must be in the ranges: {}", in_go(ranges)),
                        (System::Scc, UserRule::Exactly(_)) => write!(f, "must be: {min}"),
                        (System::Scc, _) => write!(f, "must be in the ranges: [{min}, {max}]"),
                    });
                    invalid(t, "runAsUser", uid.into(), format_args!("{wanted}")).help(LEAVE_IT)
                }),
            _ => Continue(()),
        }
    }

    pub(super) fn pod_selinux(&mut self) -> Flow {
        let Some(SeLinux { level, role, r#type, user }) = &self.policy.selinux else {
            return Continue(());
        };
        let level = match (self.system, level.as_str()) {
            (System::Scc, "") => self.allocated(Check::SeLinux, self.case.allocation.level)?,
            (_, level) => Some(level),
        };
        let Some(level) = level else { return Continue(()) };
        let wanted = SeLinux { level, role, r#type, user };
        self.inherited.selinux = Some(wanted);
        if self.subject.selinux.is_none() {
            self.fill(Check::SeLinux, None, |t| {
                let set = parts(wanted).into_iter().filter(|(_, text)| !text.is_empty());
                let options = t.arena.map(set.map(|(key, text)| (key, text.into())));
                Edit::set(t.security(None).get("seLinuxOptions"), options)
            })?;
        }
        self.selinux(None)
    }

    pub(super) fn selinux(&mut self, place: Place<'_, 'a>) -> Flow {
        let own = place.and_then(|member| member.selinux);
        let (Some(wanted), Some(actual)) = (self.inherited.selinux, own.or(self.subject.selinux))
        else {
            return Continue(());
        };
        for ((key, wanted), (_, actual)) in parts(wanted).into_iter().zip(parts(actual)) {
            if wanted == actual || (key == "level" && is_same_level(wanted, actual)) {
                continue;
            }
            let describe = |t: &Self| {
                let node = t.field(place, "seLinuxOptions").get(key);
                let at = t.at(place, fmt::from_fn(|f| write!(f, "seLinuxOptions.{key}")));
                t.invalid(node, at, quoted(inheritable(actual)), format_args!("must be {wanted}"))
                    .help("remove seLinuxOptions, and the policy fills in its own")
            };
            match place.filter(|_| own.is_none()) {
                Some(member) => self.echo(Check::SeLinux, member, describe)?,
                None => self.fault(Check::SeLinux, place, describe)?,
            }
        }
        Continue(())
    }

    fn ranges(
        &mut self,
        check: Check,
        ranges: &'a Ranges,
        allocated: Allocated<'a, &'a [Range]>,
    ) -> Flow<Option<&'a [Range]>> {
        match ranges {
            Ranges::Fixed(ranges) => Continue(Some(ranges)),
            Ranges::FromNamespace => self.allocated(check, allocated),
        }
    }

    fn allocated<T>(&mut self, check: Check, allocated: Allocated<'a, T>) -> Flow<Option<T>> {
        if let Err(problem) = allocated {
            self.fault(check, None, |t| Objection {
                path: Path::ROOT,
                error: t.arena.format(format_args!("provider {}: {problem}", t.policy.name)),
                help: "annotate the Namespace; on files, give it with -p, or use --openshift",
            })?;
        }
        Continue(allocated.ok())
    }
}

fn parts(options: SeLinux<&str>) -> [(&'static str, &str); 4] {
    let SeLinux { level, role, r#type, user } = options;
    [("level", level), ("role", role), ("type", r#type), ("user", user)]
}

/// `s0:c1,c2` is `s0:c2,c1`.
fn is_same_level(a: &str, b: &str) -> bool {
    fn sorted(level: &str) -> Option<(&str, Vec<&str>)> {
        let (sensitivity, categories) = level.split_once(':')?;
        let mut categories: Vec<_> = categories.split(',').collect();
        categories.sort_unstable();
        Some((sensitivity, categories))
    }
    a.len() == b.len() && sorted(a).is_some_and(|a| Some(a) == sorted(b))
}

/// Ranges as Go prints them: `[{1 10} {20 30}]`.
fn in_go(ranges: &[Range]) -> impl fmt::Display {
    let each = ranges.iter().map(|Range { min, max }| format!("{{{min} {max}}}"));
    format!("[{}]", joined(each, " "))
}
