//! A caller adds functions, types and variables.

use std::sync::LazyLock;

use podgate_cel::Type::{self, Dyn, Int, Str};
use podgate_cel::{
    Compiler, Error, Evaluation, Host, Inputs, Library, Result, Role, Runtime, Scratch, Value,
};
use podgate_document::{Arena, read_json};

const STORE: Type = Type::Opaque("test.Store");
const PAIR: Type = Type::Opaque("test.Pair");

static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    let mut library = Library::default();
    library.function("pairs.of", &[Int, Int], PAIR, |runtime, args| {
        runtime.opaque(PAIR, args.iter().copied())
    });
    library.method("first", &[PAIR], Int, |_, args| Ok(args[0].opaque()?[0]));
    library.method("find", &[STORE, Str], Dyn, |runtime, args| runtime.ask("find", &args[1..]));
    library.enable_bind();
    library
});

struct Store;

impl Host for Store {
    fn global<'a>(&'a self, runtime: &Runtime<'a>, name: &str) -> Result<'a> {
        if name == "store" { runtime.opaque(STORE, []) } else { runtime.string(name) }
    }

    fn ask<'a>(&'a self, runtime: &Runtime<'a>, _: &str, arguments: &[Value<'a>]) -> Result<'a> {
        match arguments[0].str()? {
            "here" => runtime.document(read_json(&Arena::new(), r#"{"a": [1, "b"]}"#).unwrap()),
            "later" => Err(Error::Unanswered),
            other => Err(runtime.error(format_args!("no {other}"))),
        }
    }
}

fn compiler(arena: &Scratch) -> Compiler<'_> {
    Compiler::new(arena, false)
        .with_library(&LIBRARY)
        .with_global("store", STORE)
        .with_global("request", Str)
        .without_global("authorizer")
}

fn outcome(source: &str) -> String {
    let arena = Scratch::new();
    let compiler = compiler(&arena);
    let program = match compiler.compile(source, Role::Variable) {
        Ok(program) => program,
        Err(error) => return error.message,
    };
    let variables = compiler.finish();
    let evaluation = Evaluation::new(&arena, &variables, Inputs::default()).with_host(&Store);
    evaluation.run(&program).map_or_else(|error| error.to_string(), |value| format!("{value:?}"))
}

#[test]
fn added_names_work_beside_the_built_in_ones() {
    for (source, expected) in [
        ("pairs.of(1, 2).first() + [3].first().value()", "Int(4)"),
        ("dyn(pairs.of(1, 2)).first()", "Int(1)"),
        ("pairs.of(1, 2) == pairs.of(1, 2) && pairs.of(1, 2) != pairs.of(1, 3)", "Bool(true)"),
        ("pairs.of(1, 2).a", "type 'test.Pair' does not support field selection"),
        ("store.find('here').a[1]", "Str(\"b\")"),
        ("store.find('gone') || true", "Bool(true)"),
        ("store.find('gone')", "no gone"),
        ("store.find('later') || true", "operation cancelled: a look-up gave no answer"),
        ("request + '!'", "Str(\"request!\")"),
        ("authorizer.requestResource", "undeclared reference to 'authorizer' (in container '')"),
        ("cel.bind(a, 2, cel.bind(b, a + 1, a * b))", "Int(6)"),
        ("cel.bind(a, 1 / 0, 5)", "Int(5)"),
        ("cel.bind(a, 1 / 0, a)", "division by zero"),
    ] {
        assert_eq!(outcome(source), expected, "{source}");
    }
}

#[test]
fn a_library_reaches_only_the_compiler_that_was_given_it() {
    for source in ["pairs.of(1, 2)", "cel.bind(a, 1, a)", "store"] {
        let error = Compiler::new(&Scratch::new(), false).compile(source, Role::Variable);
        assert!(error.unwrap_err().message.starts_with("undeclared reference"), "{source}");
    }
}

#[test]
fn a_program_tells_its_calls_of_added_functions() {
    let source = "[dyn(size('a')), store.find('here'), store.find(request)].size()";
    let arena = Scratch::new();
    let program = compiler(&arena).compile(source, Role::Variable).unwrap();
    let calls: Vec<_> =
        program.calls().map(|call| (call.name, call.constants[1].as_deref())).collect();
    assert_eq!(calls, [("find", Some("here")), ("find", None)]);
}
