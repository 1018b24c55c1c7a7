//! `validate.cel`: a ValidatingAdmissionPolicy inside a rule of a ClusterPolicy.

use podgate_cel::{Compiler, Program, Scratch, Variables};
use podgate_document::{Node, Path, Value};
use podgate_kubernetes::{Kind, Selector};
use podgate_kyverno::{
    Error, Read, Reader, ResourcePath, Result, UsedResource, Verdict, known_fields,
};
use serde::Deserialize;

use super::run::{Check, Given, Run, conditions, define_variables};
use crate::kyverno::cluster::Cluster;
use crate::kyverno::policy::Header;

pub(in crate::kyverno) struct Subrule {
    variables: Variables,
    preconditions: Vec<Program>,
    checks: Vec<Check>,
    params: Option<Params>,
}

struct Params {
    api_version: String,
    resource: String,
    reference: Reference,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Reference {
    name: Option<String>,
    namespace: Option<String>,
    selector: Selector,
    parameter_not_found_action: NotFound,
}

#[derive(Default, PartialEq, Deserialize)]
enum NotFound {
    Allow,
    #[default]
    Deny,
}

impl Subrule {
    pub fn read<'d>(rule: Node<'d>, header: &Header, reader: &mut Reader<'d>) -> Read<'d, Self> {
        let (scratch, cel) = (Scratch::new(), rule.get("validate").get("cel"));
        known_fields(
            cel,
            &["expressions", "variables", "paramKind", "paramRef", "auditAnnotations", "generate"],
        )?;
        let params = cel
            .get("paramKind")
            .present()
            .map(|kind| Params::read(kind, cel.get("paramRef"), reader))
            .transpose()?;
        let mut compiler = Compiler::new(&scratch, params.is_some());
        // A tenant may not ask what users can do in other namespaces.
        if !header.tenant.is_empty() {
            compiler = compiler.without_global("authorizer");
        }
        reader.uses.authorizer |= [cel, rule.get("celPreconditions")]
            .iter()
            .any(|part| part.to_string().contains("authorizer"));
        define_variables(&mut compiler, cel.get("variables"))?;
        let mut checks = Check::read_all(&compiler, cel.get("expressions"))?;
        for check in checks.iter_mut().filter(|check| check.message.is_empty()) {
            check.message = rule.get("validate").get("message").decode_or_default()?;
        }
        let preconditions = conditions(&compiler, rule.get("celPreconditions"))?;
        Ok(Self { preconditions, checks, params, variables: compiler.finish() })
    }

    pub fn run<'a>(
        &'a self,
        cluster: &dyn Cluster<'a>,
        header: &'a Header,
    ) -> Result<'a, Verdict<'a>> {
        let found = self.params.as_ref().map(|params| params.find(cluster, header)).transpose();
        let found = found
            .map_err(|error| error.within(cluster.arena(), "error in parameterized resource"))?;
        for &params in found.as_deref().unwrap_or(&[Value::Null]) {
            let given = Given { params, ..Given::new(cluster, header) };
            let programs =
                self.preconditions.iter().chain(self.checks.iter().flat_map(Check::programs));
            match self.judge(&given.start(&self.variables, programs)?, cluster)? {
                Verdict::Pass => {}
                other => return Ok(other),
            }
        }
        Ok(Verdict::Pass)
    }

    /// As in the API server, an expression that cannot be evaluated fails the object.
    fn judge<'r, 'a: 'r>(
        &'a self,
        run: &Run<'r, 'a>,
        cluster: &dyn Cluster<'a>,
    ) -> Result<'a, Verdict<'a>> {
        let arena = cluster.arena();
        match run.all_hold(&self.preconditions) {
            Ok(true) => {}
            Ok(false) => return Ok(Verdict::Skip),
            Err(Error::Failed(message)) => return Ok(Verdict::Fail { message, path: Path::ROOT }),
            Err(other) => return Err(other),
        }
        for Check { test, message, wording } in &self.checks {
            let message = match run.holds(test) {
                Ok(true) => continue,
                Ok(false) => match wording.as_ref().map(|wording| run.text(wording).map(str::trim))
                {
                    Some(Err(Error::Interrupted)) => return Err(Error::Interrupted),
                    Some(Ok(worded)) if !worded.is_empty() && !worded.contains('\n') => worded,
                    _ if !message.trim().is_empty() => message.trim(),
                    _ => arena.join(&["failed expression: ", test.source().trim()]),
                },
                Err(Error::Failed(cause)) => run.quoting(test, cause),
                Err(other) => return Err(other),
            };
            return Ok(Verdict::Fail { message, path: run.blame(test) });
        }
        Ok(Verdict::Pass)
    }
}

impl Params {
    fn read<'d>(kind: Node<'d>, reference: Node<'d>, reader: &mut Reader<'d>) -> Read<'d, Self> {
        let api_version: String = kind.get("apiVersion").decode()?;
        let resource = Kind::new(&api_version, kind.get("kind").decode()?).conventional_resource();
        let reference: Reference = reference.decode()?;
        let namespace = reference.namespace.clone().unwrap_or_default();
        reader.uses.resources.push(UsedResource {
            api_version: api_version.clone(),
            resource: resource.clone(),
            namespace,
            is_list: true,
        });
        Ok(Self { api_version, resource, reference })
    }

    /// Without a namespace, they are cluster-scoped or in the request's.
    fn find<'a>(
        &'a self,
        cluster: &dyn Cluster<'a>,
        header: &Header,
    ) -> Result<'a, Vec<Value<'a>>> {
        let Reference { name, namespace, selector, parameter_not_found_action } = &self.reference;
        let wanted = namespace.as_deref().unwrap_or(cluster.request().namespace);
        let namespace =
            namespace.as_deref().unwrap_or(if header.tenant.is_empty() { "" } else { wanted });
        let path = ResourcePath {
            api_version: &self.api_version,
            resource: &self.resource,
            namespace,
            ..Default::default()
        };
        let mut found = path.get(cluster, &header.tenant)?.get("items").items().to_vec();
        found.retain(|object| {
            let metadata = object.get("metadata");
            metadata.get("namespace").as_str().is_none_or(|namespace| namespace == wanted)
                && name.as_ref().is_none_or(|name| name == metadata.get("name").text())
                && selector.matches(metadata.get("labels"))
        });
        match (found.is_empty(), parameter_not_found_action) {
            (true, NotFound::Deny) => Err(Error::Failed("no params found")),
            _ => Ok(found),
        }
    }
}
