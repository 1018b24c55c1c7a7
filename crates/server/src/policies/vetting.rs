//! Refusing a policy that does not load, as it is applied: `/validate-policy`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use podgate_cluster::policies::Version;
use podgate_document::{Source, Stored, Value};
use podgate_engine::policy::GROUP;
use podgate_input::{File, PolicyArgs, Problem, Problems, check_mounted_key};
use podgate_kubernetes::{Kind, Request};
use tokio::sync::watch::Receiver;

use super::NAMESPACE;
use super::files::Files;

/// On a ConfigMap. When it changes, other replicas than these will read the new files.
const READER: &str = "podgate.dev/reader";

pub struct Vetter {
    pub(super) args: PolicyArgs,
    pub(super) files: Receiver<Files>,
    /// The API groups of the formats whose own controller, which would vet them, is gone.
    pub(super) replaced_groups: Vec<&'static str>,
    /// The resources in force, by UID. A constraint loads only beside its template.
    pub(super) resources: Receiver<BTreeMap<String, Version>>,
    /// Each ConfigMap's name, and the folder that it is mounted at.
    pub(super) config_maps: Vec<(String, PathBuf)>,
}

impl Vetter {
    /// Why the request's object would not load.
    pub fn objection(&self, request: &Request<'_>) -> Option<String> {
        match request.kind {
            kind if kind.group == GROUP || self.replaced_groups.contains(&kind.group) => {
                self.of_resource(request.object, request.old_object)
            }
            kind if kind.is("", "ConfigMap") => {
                Some(self.of_config_map(request).err()?.to_string())
            }
            _ => None,
        }
    }

    fn of_resource(&self, new: Value<'_>, old: Value<'_>) -> Option<String> {
        let fault = self.fault_of(new)?;
        // One that is broken already can still lose a finalizer or gain a label.
        let is_old_fault = !old.is_null()
            && new.get("spec") == old.get("spec")
            && self.fault_of(old).as_ref() == Some(&fault);
        (!is_old_fault).then_some(fault)
    }

    fn fault_of(&self, object: Value<'_>) -> Option<String> {
        const NAME: &str = "<the resource>";
        let mut files = self.files.borrow().with_default();
        if Kind::of(object).group != GROUP {
            let (own, resources) =
                (object.get("metadata").get("uid").text(), self.resources.borrow());
            let others = resources.iter().filter(|(uid, _)| *uid != own);
            files.extend(
                others.map(|(uid, version)| File::embedded(uid, version.document.to_string())),
            );
        }
        files.push(File::embedded(NAME, Stored::new(object).as_json()));
        let Problems(problems) = self.args.compile(&files, NAMESPACE).err()?;
        let own: Vec<_> =
            problems.iter().filter(|problem| problem.file == NAME).map(|p| &*p.message).collect();
        (!own.is_empty()).then(|| own.join("; "))
    }

    fn of_config_map(&self, request: &Request<'_>) -> Result<(), Problems> {
        let (new, old) = (request.object, request.old_object);
        let reader =
            |map: Value<'_>| map.get("metadata").get("annotations").get(READER).text().to_owned();
        let is_same = ["data", "binaryData"].iter().all(|&key| new.get(key) == old.get(key));
        let is_exempt = !old.is_null() && (is_same || reader(new) != reader(old));
        let mounted = self.config_maps.iter().find(|(name, _)| name == request.name);
        let Some((_, folder)) = mounted.filter(|_| !is_exempt) else { return Ok(()) };

        let mut files = self.files.borrow().good.clone();
        files.retain(|file| !Path::new(&file.name).starts_with(folder));
        let texts = new.get("data").entries().iter().map(|(key, text)| (key, text.text().into()));
        let decoded = |text: &Value<'_>| BASE64_STANDARD.decode(text.text()).unwrap_or_default();
        let binaries =
            new.get("binaryData").entries().iter().map(|(key, text)| (key, decoded(text)));
        let keys: Vec<_> = texts.chain(binaries).collect();
        if keys.is_empty() {
            return Err(Problem::of_file(request.name.into(), "holds no policy or object").into());
        }
        for (key, bytes) in keys {
            check_mounted_key(Path::new(key))?;
            files.push(File::new((*key).into(), Source::decode(&bytes), false));
        }
        self.args.compile(&files, NAMESPACE).map(drop)
    }
}
