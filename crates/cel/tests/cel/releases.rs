//! Each release has its own libraries.

use podgate_cel::{Compiler, Evaluation, Inputs, Role, Scratch, Value};
use podgate_kubernetes::Release;

/// A true condition for each library, with the release that brought it.
pub const LIBRARIES: &[(u16, &str)] = &[
    (29, "sets.contains([1, 2], [1]) && quantity('1k').asInteger() == 1000"),
    (30, "cidr('10.0.0.0/8').containsIP(ip('10.1.2.3'))"),
    (31, "format.dns1123Label().validate('a') == optional.none()"),
    (31, "true || authorizer.group('').resource('pods').labelSelector('a').check('get').allowed()"),
    (32, "[5].all(index, item, index < item)"),
    (32, "[5].transformList(index, item, index + item) == [5]"),
    (33, "semver('1.2.3').minor() == 2"),
    (33, "[1, 2].first() == optional.of(1)"),
    (33, "optional.unwrap([optional.of(1)]) == [1]"),
    (34, "[2, 1].sort() == [1, 2]"),
    (34, "[1, 2].sortBy(item, -item) == [2, 1]"),
    (37, "[1, 2].includes(2) && ![1].includes(3) && 'a'.includes('a') && !'ab'.includes('a')"),
];

#[test]
fn a_library_works_from_its_release_and_is_refused_by_name_before() {
    for &(minor, source) in LIBRARIES {
        for release in Release::all() {
            let (arena, since) = (Scratch::new(), Release::v1(minor));
            let compiler = Compiler::new(&arena, false).for_release(release);
            match compiler.compile(source, Role::Condition) {
                Ok(program) => {
                    assert!(release >= since, "{source} loads in {release}");
                    let variables = compiler.finish();
                    let evaluation = Evaluation::new(&arena, &variables, Inputs::default());
                    let result = evaluation.run(&program);
                    assert!(matches!(result, Ok(Value::Bool(true))), "{source}: {result:?}");
                }
                Err(error) => {
                    let advice = format!("this needs Kubernetes {since}, not {release}");
                    assert!(
                        release < since && error.message.ends_with(&advice),
                        "{source}: {error}"
                    );
                }
            }
        }
    }
}
