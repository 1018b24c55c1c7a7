//! Compiling and running CEL, as every kind of Kyverno policy does it.

use std::cell::Cell;

use podgate_cel::{self as cel, Compiler, Evaluation, Inputs, Program, Role, Scratch, Variables};
use podgate_document::{Node, Path, Value};
use podgate_kyverno::{Error, Read, Reader, Result};

use super::{library, resources};
use crate::common::cel::documents;
use crate::common::cel::read::{each, expression, miscompiled, required};
use crate::kyverno::cluster::Cluster;
use crate::kyverno::policy::Header;

/// One validation.
pub(super) struct Check {
    pub test: Program,
    pub message: String,
    pub wording: Option<Program>,
}

/// Match conditions that stand alone, with no variables.
#[derive(Default)]
pub(in crate::kyverno) struct Conditions {
    programs: Vec<Program>,
    variables: Variables,
}

/// What expressions are given to read.
pub(super) struct Given<'c, 'a> {
    pub cluster: &'c dyn Cluster<'a>,
    pub tenant: &'c str,
    pub object: Value<'a>,
    pub params: Value<'a>,
    /// The variable `exceptions`.
    pub allowances: Value<'a>,
    pub scratch: Scratch,
}

/// Expressions that share the values of a policy's variables.
pub(super) struct Run<'r, 'a> {
    pub evaluation: Evaluation<'r>,
    cluster: &'r dyn Cluster<'a>,
    paid: Cell<u64>,
}

pub(super) fn define_variables<'d>(compiler: &mut Compiler<'_>, list: Node<'d>) -> Read<'d, ()> {
    each(list, &["name", "expression"], |variable| {
        let (name, source) = (required(variable.get("name"))?, variable.get("expression"));
        compiler.define(name, required(source)?).map_err(|error| miscompiled(source, &error))
    })
    .map(drop)
}

pub(super) fn conditions<'d>(compiler: &Compiler<'_>, list: Node<'d>) -> Read<'d, Vec<Program>> {
    each(list, &["name", "expression"], |condition| {
        expression(compiler, condition.get("expression"), Role::Condition)
    })
}

impl Check {
    pub fn read_all<'d>(compiler: &Compiler<'_>, list: Node<'d>) -> Read<'d, Vec<Self>> {
        each(list, &["expression", "message", "messageExpression", "reason"], |check| {
            let wording = check
                .get("messageExpression")
                .present()
                .filter(|source| source.as_str() != Some(""));
            Ok(Self {
                test: expression(compiler, check.get("expression"), Role::Condition)?,
                message: check.get("message").decode_or_default()?,
                wording: wording
                    .map(|source| expression(compiler, source, Role::Message))
                    .transpose()?,
            })
        })
    }

    pub fn programs(&self) -> impl Iterator<Item = &Program> + Clone {
        std::iter::once(&self.test).chain(&self.wording)
    }
}

impl Conditions {
    pub fn read<'d>(list: Node<'d>, header: &Header, reader: &mut Reader<'d>) -> Read<'d, Self> {
        if list.is_null() {
            return Ok(Self::default());
        }
        let programs = conditions(&library::compiler(&Scratch::new(), header), list)?;
        resources::note_calls(programs.iter().flat_map(Program::calls), list, reader);
        Ok(Self { programs, variables: Variables::default() })
    }

    pub fn hold<'a>(&self, cluster: &dyn Cluster<'a>, header: &Header) -> Result<'a, bool> {
        if self.programs.is_empty() {
            return Ok(true);
        }
        Given::new(cluster, header)
            .start(&self.variables, self.programs.iter())?
            .all_hold(&self.programs)
    }
}

impl<'c, 'a> Given<'c, 'a> {
    pub fn new(cluster: &'c dyn Cluster<'a>, header: &'c Header) -> Self {
        let (object, null) = (cluster.request().object, Value::Null);
        Self {
            cluster,
            tenant: &header.tenant,
            object,
            params: null,
            allowances: null,
            scratch: Scratch::new(),
        }
    }

    /// The costly inputs are built only if one of `programs` reads them.
    pub fn start<'r>(
        &'r self,
        variables: &'r Variables,
        programs: impl Iterator<Item = &'r Program> + Clone,
    ) -> Result<'a, Run<'r, 'a>> {
        let (cluster, request) = (self.cluster, self.cluster.request());
        let reads = |input: fn(&Program) -> bool| programs.clone().any(input);
        let inputs = Inputs {
            object: self.object,
            old_object: request.old_object,
            params: self.params,
            request: if reads(Program::reads_request) {
                documents::request(cluster.arena(), request)
            } else {
                Value::Null
            },
            namespace: if reads(Program::reads_namespace) {
                cluster.namespace()?
            } else {
                Value::Null
            },
            authorizer: cluster.authorizer(),
            max_steps: cluster.steps_left(),
        };
        Ok(Run {
            evaluation: Evaluation::new(&self.scratch, variables, inputs).with_host(self),
            cluster,
            paid: Cell::new(0),
        })
    }
}

impl<'r, 'a> Run<'r, 'a> {
    pub fn value(&self, program: &'r Program) -> Result<'a, cel::Value<'r>> {
        let result = self.evaluation.run(program);
        self.pay()?;
        result.map_err(|error| match error {
            cel::Error::Unanswered => Error::Interrupted,
            _ => Error::failed(self.cluster.arena(), error),
        })
    }

    pub fn holds(&self, program: &'r Program) -> Result<'a, bool> {
        Ok(matches!(self.value(program)?, cel::Value::Bool(true)))
    }

    /// Empty for what is no string.
    pub fn text(&self, program: &'r Program) -> Result<'a, &'a str> {
        Ok(self.cluster.arena().str(self.value(program)?.str().unwrap_or_default()))
    }

    /// One that is false outweighs the errors of the others.
    pub fn all_hold(&self, conditions: &'r [Program]) -> Result<'a, bool> {
        let mut result = Ok(true);
        for condition in conditions {
            match self.holds(condition) {
                Ok(true) => {}
                Err(Error::Failed(cause)) => {
                    result = result.and(Err(Error::Failed(self.quoting(condition, cause))))
                }
                decisive => return decisive,
            }
        }
        result
    }

    /// An expression's error, as the API server words it.
    pub fn quoting(&self, program: &Program, cause: &str) -> &'a str {
        self.cluster.arena().join(&[
            "expression '",
            program.source(),
            "' resulted in error: ",
            cause,
        ])
    }

    /// The field that made `test` false, if anybody will see it.
    pub fn blame(&self, test: &'r Program) -> Path<'a> {
        if self.cluster.explains() {
            self.evaluation.blame(test, self.cluster.arena())
        } else {
            Path::ROOT
        }
    }

    /// Reports the steps taken since the last time.
    pub fn pay(&self) -> Result<'a, ()> {
        let steps = self.evaluation.steps();
        self.cluster.spend((steps - self.paid.replace(steps)) as usize)
    }
}
