//! Volume types, drivers and host paths.

use std::ops::ControlFlow::Continue;

use podgate_kubernetes::words::quoted;

use super::{Flow, Trial};
use crate::psp_scc::model::{HostPath, VolumeTypes, climbs, lists};
use crate::psp_scc::subject::Volume;
use crate::psp_scc::system::Check;

impl<'a> Trial<'_, 'a> {
    pub(super) fn volumes(&mut self) -> Flow {
        let allowed = &self.policy.volumes;
        for volume in &self.subject.volumes {
            if !volume.types.iter().any(|&kind| allowed.types.overlaps(kind)) {
                self.fault(Check::Volumes, None, |t| {
                    let name = VolumeTypes::name(t.system, volume.key);
                    let detail = format_args!("{name} volumes are not allowed to be used");
                    t.invalid(volume.source, t.at_path(volume.volume.path()), quoted(name), detail)
                        .help("use another type of volume, or grant a policy that lists this one")
                })?;
                // Waiving a type does not waive the policy's limits on that type.
                if !self.case.is_waived(self.policy, Check::Volumes, None) {
                    continue;
                }
            }
            match volume.key {
                "hostPath" if !allowed.host_paths.is_empty() => self.host_path(volume)?,
                "flexVolume" => {
                    self.driver(volume, &allowed.flex_drivers, "driver", "Flexvolume")?
                }
                "csi" => self.driver(volume, &allowed.csi_drivers, "csi.driver", "Inline CSI")?,
                _ => {}
            }
        }
        Continue(())
    }

    fn driver(&mut self, volume: &Volume<'a>, allowed: &[String], field: &str, noun: &str) -> Flow {
        if allowed.is_empty() || lists(allowed, volume.source.value().get("driver").text()) {
            return Continue(());
        }
        self.fault(Check::Volumes, None, |t| {
            let (node, at) = (volume.source.get("driver"), t.at_path(volume.volume.path()));
            let detail = format_args!("{noun} driver is not allowed to be used");
            t.invalid(node, format_args!("{at}.{field}"), quoted(node.text()), detail)
                .help("use a driver that the policy lists")
        })
    }

    fn host_path(&mut self, volume: &Volume<'a>) -> Flow {
        let path = volume.source.value().get("path").text();
        let holds = |allowed: &&HostPath| is_under(path, &allowed.path_prefix);
        let mut holders = self.policy.volumes.host_paths.iter().filter(holds).peekable();
        if holders.peek().is_none() {
            return self.fault(Check::HostPaths, None, |t| {
                let at = format_args!("{}.pathPrefix", volume.source.path());
                t.invalid(volume.source.get("path"), at, quoted(path), "is not allowed to be used")
                    .help("use a path under one of the policy's allowedHostPaths")
            });
        }
        if holders.any(|allowed| !allowed.read_only) {
            return Continue(());
        }
        let members = &self.subject.containers;
        volume.writers.iter().try_for_each(|&(index, mount)| {
            self.fault(Check::HostPaths, members.get(index), |t| {
                let node = mount.get("readOnly");
                t.invalid(node, node.path(), false, "must be read-only").help("set readOnly: true")
            })
        })
    }
}

/// Whether `prefix` is whole segments at the start of `path`, which stays below it.
fn is_under(path: &str, prefix: &str) -> bool {
    let rest = path.strip_prefix(prefix.strip_suffix('/').unwrap_or(prefix));
    rest.is_some_and(|rest| (rest.is_empty() || rest.starts_with('/')) && !climbs(rest))
}
