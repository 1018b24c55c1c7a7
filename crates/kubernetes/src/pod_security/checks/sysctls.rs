//! `spec.securityContext.sysctls[].name`.

use super::{Check, Offence, Owner};

/// Each sysctl that affects only its own pod, and the minor version that added it.
const NAMESPACED: &[(&str, u32)] = &[
    ("kernel.shm_rmid_forced", 0),
    ("net.ipv4.ip_local_port_range", 0),
    ("net.ipv4.ip_unprivileged_port_start", 0),
    ("net.ipv4.ping_group_range", 0),
    ("net.ipv4.tcp_syncookies", 0),
    ("net.ipv4.ip_local_reserved_ports", 27),
    ("net.ipv4.tcp_fin_timeout", 29),
    ("net.ipv4.tcp_keepalive_intvl", 29),
    ("net.ipv4.tcp_keepalive_probes", 29),
    ("net.ipv4.tcp_keepalive_time", 29),
    ("net.ipv4.tcp_rmem", 32),
    ("net.ipv4.tcp_wmem", 32),
    ("net.ipv4.tcp_notsent_lowat", 37),
    ("net.ipv4.tcp_slow_start_after_idle", 37),
];

pub(super) const SAFE: Check = Check {
    rule: "pod-security/sysctls",
    find: |pod, version, found| {
        for name in pod.security.get("sysctls").items().map(|sysctl| sysctl.get("name")) {
            if !NAMESPACED.iter().any(|&(safe, added)| safe == name.text() && version.since(added))
            {
                found.push(Offence::set(Owner::Pod, name, "remove this sysctl"));
            }
        }
    },
    word: |arena, offences| {
        arena.format(format_args!("forbidden sysctls ({})", offences.values().unquoted()))
    },
};
