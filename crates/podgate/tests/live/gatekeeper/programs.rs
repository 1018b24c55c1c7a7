//! Generates Rego that uses the language's constructs and builtins on awkward values.
//!
//! Every value comes from the parameters, so that a wrong type is met at run time, not refused.

use fastrand::Rng;
use serde_json::{Value, json};

/// Expressions by the type that they give: string, number, boolean, array, set (`e`) and object.
/// `$s` and the like stand for an expression of that type, and `$x` for one of any type.
const EXPRESSIONS: [(char, &str); 6] = [
    ('s', r#"lower($s) ; upper($s) ; trim($s, $s) ; trim_left($s, $s) ; trim_right($s, $s) ; trim_space($s) ; trim_prefix($s, $s)
        ; trim_suffix($s, $s) ; replace($s, $s, $s) ; substring($s, $n, $n) ; concat($s, split($s, $s)) ; strings.reverse($s)
        ; sprintf($f, [$x, $x]) ; sprintf("%v", [$x]) ; format_int($n, 16) ; json.marshal($x) ; type_name($x) ; base64.encode($s)
        ; base64url.encode_no_pad($s) ; hex.encode($s) ; urlquery.encode($s) ; urlquery.decode($s) ; regex.replace($s, $p, $s)
        ; glob.quote_meta($s) ; crypto.sha256($s) ; strings.replace_n({$s: $s}, $s)"#),
    ('n', "count($a) ; count($s) ; count($o) ; count($e) ; ($n + $n) ; ($n - $n) ; ($n * $n) ; ($n / $n) ; ($n % $n) ; abs($n)
        ; round($n) ; ceil($n) ; floor($n) ; sum([$n, $n]) ; abs(product([$n, $n])) ; indexof($s, $s) ; strings.count($s, $s)
        ; to_number($q) ; units.parse($q) ; units.parse_bytes($q) ; bits.and($n, $n) ; bits.xor($n, $n) ; semver.compare($q, $q)
        ; time.parse_duration_ns($q)"),
    ('b', "($x < $x) ; ($x >= $x) ; ($y == $x) ; ($y != $x) ; ($x in $a) ; ($x in $e) ; ($x in $o) ; ($x, $x in $a) ; contains($s, $s)
        ; startswith($s, $s) ; endswith($s, $s) ; regex.match($p, $s) ; regex.is_valid($s) ; glob.match($g, [], $s)
        ; glob.match($g, null, $s) ; is_string($x) ; is_number($x) ; is_array($x) ; object.subset($o, $o) ; object.subset($a, $a)
        ; strings.any_prefix_match($s, [$s, $s]) ; json.is_valid($s) ; semver.is_valid($q) ; net.cidr_contains($q, $q)"),
    ('a', "[$x, $x] ; split($s, $s) ; sort($a) ; sort($e) ; array.concat($a, $a) ; array.slice($a, $n, $n) ; array.reverse($a)
        ; indexof_n($s, $s) ; regex.split($p, $s) ; regex.find_n($p, $s, $n) ; regex.find_all_string_submatch_n($p, $s, -1)
        ; [item | some item in $y] ; [key | $y[key]] ; [item | some item in $y; item > $x] ; [step | walk($y, step)]"),
    ('e', "{$x, $x} ; ($e | $e) ; ($e & $e) ; object.keys($o) ; {item | some item in $y} ; union({$e, $e}) ; intersection({$e, $e})"),
    ('o', "{$s: $x} ; object.union($o, $o) ; object.remove($o, [$s]) ; object.filter($o, {$s}) ; json.remove($o, [$s])
        ; {key: [item] | some key, item in $y}"),
];

/// Bodies that bind `v`.
const BODIES: &str = "v := $x | v := $x | v := $x | v := object.get($o, $x, $x) | v := $y[_] | v := $y[$x] | v := $y[_][_]
    | not $b; v := 1 | not $y == $x; v := 1 | not $y[$x]; v := 1 | not $x > $x; v := 1 | not same($x); v := 1 | not $x in $y; v := 1
    | some k, item in $y; v := [k, item] | some [v, _] in $y | [v, v] = $y | {\"a\": v, \"b\": _} = $y | v = [w]; w = $x
    | every item in $y { item > $x }; v := 1 | v := kind($x) | v := pair($x, $x) | $y[v] = $x | v := max($a)
    | w := $x; v := chosen with input.choice as w | v := $y[i]; not $y[i] | v := members[$x] | v := sizes[$s]";

const RULES: &str = r#"package generated
same(x) := x
kind(x) := "small" if x < 2
else := "text" if is_string(x)
else := x[0]
default pair(_, _) := "other"
pair(x, x) := "twins"
default chosen := "none"
chosen := input.choice if input.choice
members contains item if some item in input.parameters.values
sizes[item] := count(item) if some item in members
"#;

pub struct Programs {
    rng: Rng,
    values: Vec<Value>,
}

impl Programs {
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), values: Vec::new() }
    }

    /// A module with `count` rules, each of which reports its own text and its value.
    pub fn module(mut self, count: usize) -> (String, Value) {
        let mut module = RULES.to_owned();
        for _ in 0..count {
            let body = self.pick(BODIES, " | ");
            let body = self.fill(body, 2);
            let message = format!(r#"sprintf("%s => %v", [{}, [v]])"#, json!(body));
            module += &format!("violation contains {{\"msg\": {message}}} if {{ {body} }}\n");
        }
        (module, json!({"values": self.values}))
    }

    fn pick(&mut self, choices: &'static str, separator: &str) -> &'static str {
        self.rng.choice(Vec::from_iter(choices.split(separator))).unwrap().trim()
    }

    fn fill(&mut self, form: &str, depth: usize) -> String {
        let mut parts = form.split('$');
        let first = parts.next().unwrap().to_owned();
        parts.fold(first, |text, part| {
            text + &self.expression(part.chars().next().unwrap(), depth) + &part[1..]
        })
    }

    fn expression(&mut self, kind: char, depth: usize) -> String {
        let kind = if kind == 'x' {
            self.rng.choice("snbaeo".chars().collect::<Vec<_>>()).unwrap()
        } else {
            kind
        };
        match EXPRESSIONS
            .iter()
            .find(|it| it.0 == kind)
            .filter(|_| depth > 0 && self.rng.u8(..4) > 0)
        {
            Some((_, forms)) => {
                let form = self.pick(forms, " ; ");
                self.fill(form, depth - 1)
            }
            None if kind == 'e' => self.fill("{$s, $n}", 0),
            None if self.rng.u8(..40) == 0 => "input.missing".into(),
            None => {
                let kind = if self.rng.u8(..30) == 0 { 'y' } else { kind };
                let value = self.value(kind, 2);
                let known = self.values.iter().position(|known| *known == value);
                self.values.extend(known.is_none().then_some(value));
                format!("input.parameters.values[{}]", known.unwrap_or(self.values.len() - 1))
            }
        }
    }

    /// Beside the types there are formats (`f`), patterns (`p`), globs (`g`), quantities and other
    /// texts to parse (`q`), and any value at all (`y`).
    fn value(&mut self, kind: char, depth: usize) -> Value {
        let size = if depth == 0 { 0 } else { self.rng.usize(..4) };
        let mut text = |choices| json!(self.pick(choices, "¦").replace('_', " "));
        match kind {
            's' => text(r#"¦a¦b¦ab¦abab¦a.b¦a/b¦A_b_¦é¦héllo¦"¦%41+¦$1¦[1]¦<&>¦(¦1"#),
            'f' => text("%v %v¦%s:%d¦%q%5v¦%v¦%v%v%v¦%-4v|%x¦%.2f %+d¦%03d %t¦%[2]v¦%"),
            'p' => text(r"¦a¦a*¦^a¦b$¦(a)(b)?¦\w+¦[^a]¦(?i)A|\.¦.¦\b¦("),
            'g' => text("*¦**¦a*¦*b¦?¦a.*¦*.*¦[ab]*¦[!a]¦{a,ab}¦a/*¦"),
            'q' => text(
                "1¦-2¦0.5¦1e3¦100m¦1.5Gi¦2KB¦3k¦1h30m¦1.5s¦1.2.3¦1.2.3-rc.1¦1.10.0¦10.0.0.0/8¦10.1.2.3¦::/0¦¦x",
            ),
            'n' => serde_json::from_str(self.pick(
                "0 1 1 2 3 -1 -7 10 255 0.5 -2.5 0.1 1000.25 9007199254740993 9223372036854775807",
                " ",
            ))
            .unwrap(),
            'b' => json!(self.rng.bool()),
            'a' => (0..size).map(|_| self.value('y', depth - 1)).collect(),
            'o' => (0..size)
                .map(|_| (self.pick("b a ab é", " "), self.value('y', depth - 1)))
                .collect(),
            '0' => Value::Null,
            _ => {
                let kind = self.rng.choice(['s', 'n', 'b', '0', 'a', 'a', 'o', 'o']).unwrap();
                self.value(kind, depth)
            }
        }
    }
}
