//! Type inference. `dyn` fits everything, and an unknown takes the most general type that it meets.

use bumpalo::Bump;

use crate::types::Type;

/// Below this depth a type is `dyn`. A chain of macros can double the size of a type at each link.
const MAX_DEPTH: usize = 10;

pub struct Unifier<'t> {
    arena: &'t Bump,
    bindings: Vec<Option<Type<'t>>>,
    /// The bindings that the current attempt has overwritten.
    trail: Vec<(usize, Option<Type<'t>>)>,
}

impl<'t> Unifier<'t> {
    pub fn new(arena: &'t Bump) -> Self {
        Self { arena, bindings: Vec::new(), trail: Vec::new() }
    }

    pub fn keep(&self, inner: Type<'t>) -> &'t Type<'t> {
        self.arena.alloc(inner)
    }

    pub fn unknown(&mut self) -> Type<'t> {
        self.bindings.push(None);
        Type::Var(self.bindings.len() - 1)
    }

    /// The result of a signature, if the arguments fit it. Signatures have two type parameters at most.
    pub fn apply(
        &mut self,
        parameters: &[Type<'t>],
        result: Type<'t>,
        arguments: &[Type<'t>],
    ) -> Option<Type<'t>> {
        if parameters.len() != arguments.len() {
            return None;
        }
        let fresh = [self.unknown(), self.unknown()];
        let instantiate = |declared| self.rewrite(declared, 0, &|index, _| fresh[index]);
        let result = instantiate(result);
        let pairs: Vec<_> =
            arguments.iter().copied().zip(parameters.iter().copied().map(instantiate)).collect();
        self.attempt(&pairs).then(|| self.resolve(result))
    }

    /// Makes two types agree, or changes nothing.
    pub fn unify(&mut self, a: Type<'t>, b: Type<'t>) -> bool {
        self.attempt(&[(a, b)])
    }

    /// The type of a literal that has items of both types.
    pub fn join(&mut self, a: Type<'t>, b: Type<'t>) -> Type<'t> {
        if self.unify(a, b) { most_general(a, b) } else { Type::Dyn }
    }

    /// The type with what is known so far filled in.
    pub fn resolve(&self, partial: Type<'t>) -> Type<'t> {
        self.substitute(partial, 0, false)
    }

    /// The type with `dyn` for whatever is still unknown.
    pub fn settle(&self, partial: Type<'t>) -> Type<'t> {
        self.substitute(partial, 0, true)
    }

    fn substitute(&self, partial: Type<'t>, depth: usize, settle: bool) -> Type<'t> {
        self.rewrite(partial, depth, &|index, depth| match self.follow(Type::Var(index)) {
            Type::Var(_) if settle => Type::Dyn,
            unknown @ Type::Var(_) => unknown,
            bound => self.substitute(bound, depth, settle),
        })
    }

    /// What an unknown has been bound to, through any other unknowns.
    fn follow(&self, mut current: Type<'t>) -> Type<'t> {
        while let Type::Var(index) = current
            && let Some(bound) = self.bindings[index]
        {
            current = bound;
        }
        current
    }

    /// `outer` with each unknown replaced by what `variable` makes of its index and depth.
    fn rewrite(
        &self,
        outer: Type<'t>,
        depth: usize,
        variable: &dyn Fn(usize, usize) -> Type<'t>,
    ) -> Type<'t> {
        let inner = |inner: &Type<'t>| self.keep(self.rewrite(*inner, depth + 1, variable));
        match outer {
            _ if depth > MAX_DEPTH => Type::Dyn,
            Type::Var(index) => variable(index, depth),
            Type::List(item) => Type::List(inner(item)),
            Type::Optional(item) => Type::Optional(inner(item)),
            Type::Meta(item) => Type::Meta(inner(item)),
            Type::Map(key, value) => Type::Map(inner(key), inner(value)),
            simple => simple,
        }
    }

    /// Makes all of the pairs agree, or changes nothing.
    fn attempt(&mut self, pairs: &[(Type<'t>, Type<'t>)]) -> bool {
        self.trail.clear();
        let fits = pairs.iter().all(|(a, b)| self.agree(*a, *b, 0));
        if !fits {
            for (index, earlier) in self.trail.drain(..).rev() {
                self.bindings[index] = earlier;
            }
        }
        fits
    }

    fn agree(&mut self, a: Type<'t>, b: Type<'t>, depth: usize) -> bool {
        use Type::*;
        match (a, b) {
            _ if depth > MAX_DEPTH => true,
            (other, Var(index)) if self.bindings[index].is_some() => self.bind(index, other, depth),
            (other, Var(index)) if self.bind(index, other, depth) => true,
            (Var(index), other) => self.bind(index, other, depth),
            (Dyn, _) | (_, Dyn) | (Meta(_), Meta(_)) => true,
            (Null, other) | (other, Null) => {
                matches!(
                    other,
                    Null | Duration | Timestamp | Optional(_) | Opaque(_) | Struct(..) | Open(_)
                )
            }
            (List(a), List(b)) | (Optional(a), Optional(b)) => self.agree(*a, *b, depth + 1),
            (Map(key, value), Map(other_key, other_value)) => {
                self.agree(*key, *other_key, depth + 1)
                    && self.agree(*value, *other_value, depth + 1)
            }
            _ => a == b,
        }
    }

    /// Binds an unknown to `other`, or widens its binding to take `other` too.
    fn bind(&mut self, index: usize, other: Type<'t>, depth: usize) -> bool {
        let earlier = self.bindings[index];
        let binding = match earlier {
            _ if other == Type::Var(index) || Some(other) == earlier => return true,
            Some(bound) if self.agree(other, bound, depth) => most_general(other, bound),
            Some(_) => return false,
            None => other,
        };
        if self.occurs(index, binding, 0) {
            return earlier.is_some() || self.follow(binding) == Type::Var(index);
        }
        self.trail.push((index, self.bindings[index].replace(binding)));
        true
    }

    fn occurs(&self, index: usize, within: Type<'t>, depth: usize) -> bool {
        match within {
            _ if depth > MAX_DEPTH => false,
            Type::Var(other) => {
                other == index
                    || self.bindings[other].is_some_and(|to| self.occurs(index, to, depth))
            }
            Type::List(inner) | Type::Optional(inner) | Type::Meta(inner) => {
                self.occurs(index, *inner, depth + 1)
            }
            Type::Map(key, value) => {
                self.occurs(index, *key, depth + 1) || self.occurs(index, *value, depth + 1)
            }
            _ => false,
        }
    }
}

fn most_general<'t>(a: Type<'t>, b: Type<'t>) -> Type<'t> {
    if covers(a, b) { a } else { b }
}

fn covers(a: Type<'_>, b: Type<'_>) -> bool {
    match (a, b) {
        _ if a.is_unknown() => true,
        (Type::List(a), Type::List(b)) | (Type::Optional(a), Type::Optional(b)) => covers(*a, *b),
        (Type::Map(key, value), Type::Map(other_key, other_value)) => {
            covers(*key, *other_key) && covers(*value, *other_value)
        }
        (Type::Meta(_), Type::Meta(_)) => true,
        _ => a == b,
    }
}
