//! Declaring functions.

use foldhash::HashMap;
use podgate_kubernetes::Release;

use crate::error::{Error, Result};
use crate::runtime::Runtime;
use crate::types::Type;
use crate::value::Value;

/// The most that any function takes, with its receiver.
pub(crate) const MAX_ARGUMENTS: usize = 6;

/// A function's code. Its arguments have the declared types, and a receiver is the first of them.
pub type Run = for<'a> fn(&Runtime<'a>, &[Value<'a>]) -> Result<'a>;

/// The price of a call with these arguments, in the API server's units.
pub type Cost = fn(&[Value<'_>]) -> usize;

/// A set of functions, to give to [`Compiler::with_library`](crate::Compiler::with_library).
#[derive(Debug, Default)]
pub struct Library {
    pub(super) functions: HashMap<&'static str, Vec<Overload>>,
    /// The release that brought the functions now being declared.
    pub(super) since: Option<Release>,
    pub(crate) has_bind: bool,
}

/// One signature of a function.
#[derive(Debug)]
pub struct Overload {
    pub(crate) name: &'static str,
    /// Whether the first parameter is a receiver.
    pub(crate) method: bool,
    pub(crate) parameters: Vec<Type<'static>>,
    pub(crate) result: Type<'static>,
    /// The first release that has it. A caller's function has none.
    pub(crate) since: Option<Release>,
    /// Whether the arguments are checked against `parameters` before `run` sees them.
    pub(super) guarded: bool,
    pub(super) cost: Cost,
    pub(super) run: Run,
}

impl Overload {
    /// Sets the price of a call, which is otherwise 1.
    pub fn costs(&mut self, cost: Cost) -> &mut Self {
        self.cost = cost;
        self
    }

    /// For a function with one implementation for all types, and its own words for a wrong one.
    pub(super) fn unguarded(&mut self) -> &mut Self {
        self.guarded = false;
        self
    }
}

impl Library {
    /// Declares `name(...)`. The name may have dots, as `base64.decode` has.
    ///
    /// # Panics
    ///
    /// If there are more than six parameters.
    pub fn function(
        &mut self,
        name: &'static str,
        parameters: &[Type<'static>],
        result: Type<'static>,
        run: Run,
    ) -> &mut Overload {
        assert!(parameters.len() <= MAX_ARGUMENTS, "`{name}` has too many parameters");
        let overload = Overload {
            name,
            method: false,
            parameters: parameters.into(),
            result,
            since: self.since,
            guarded: true,
            cost: |_| 1,
            run,
        };
        self.functions.entry(name).or_default().push_mut(overload)
    }

    /// Declares `receiver.name(...)`, where the receiver is the first parameter.
    pub fn method(
        &mut self,
        name: &'static str,
        parameters: &[Type<'static>],
        result: Type<'static>,
        run: Run,
    ) -> &mut Overload {
        let overload = self.function(name, parameters, result, run);
        overload.method = true;
        overload
    }

    /// Adds cel-go's macro `cel.bind(name, value, body)`, which Kubernetes lacks.
    pub fn enable_bind(&mut self) {
        self.has_bind = true;
    }

    /// Declares the types of something that the compiler turns into a node of its own.
    pub(super) fn intrinsic(
        &mut self,
        name: &'static str,
        parameters: &[Type<'static>],
        result: Type<'static>,
    ) -> &mut Overload {
        self.function(name, parameters, result, |_, _| Err(Error::NO_OVERLOAD))
    }

    pub(crate) fn overloads(&self, name: &str) -> &[Overload] {
        self.functions.get(name).map_or(&[], Vec::as_slice)
    }
}
