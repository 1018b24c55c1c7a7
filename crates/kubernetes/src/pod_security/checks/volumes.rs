//! The source of each of `spec.volumes`.

use super::{Check, Offence, Owner};

const ALLOWED: &[&str] = &[
    "configMap",
    "csi",
    "downwardAPI",
    "emptyDir",
    "ephemeral",
    "image",
    "persistentVolumeClaim",
    "projected",
    "secret",
];

pub(super) const HOST_PATH: Check = Check {
    rule: "pod-security/host-path-volumes",
    find: |pod, _, found| {
        for volume in pod.volumes() {
            if let Some(source) = volume.get("hostPath").present() {
                let owner = Owner::Volume(volume.get("name").text());
                found.push(Offence::set(
                    owner,
                    source,
                    "use an `emptyDir` or a `persistentVolumeClaim`",
                ));
            }
        }
    },
    word: |arena, offences| {
        arena.format(format_args!("hostPath volumes ({})", offences.owners().counted("volume")))
    },
};

pub(super) const RESTRICTED: Check = Check {
    rule: "pod-security/restricted-volumes",
    find: |pod, _, found| {
        for volume in pod.volumes() {
            // A volume with no source is an emptyDir, and one with two is invalid.
            let mut sources =
                volume.entries().filter(|(key, source)| *key != "name" && !source.is_null());
            if let Some((key, source)) = sources.find(|(key, _)| !ALLOWED.contains(key)) {
                let owner = Owner::Volume(volume.get("name").text());
                let help =
                    "use an `emptyDir`, or mount this storage through a `persistentVolumeClaim`";
                found.push(Offence::set(owner, source, help).shown_as(key));
            }
        }
    },
    word: |arena, offences| {
        let owners = offences.owners();
        let (uses, volumes) = (owners.uses(), owners.counted("volume"));
        let types = offences.values().sorted().counted("restricted volume type");
        arena.format(format_args!("restricted volume types ({volumes} {uses} {types})"))
    },
};
