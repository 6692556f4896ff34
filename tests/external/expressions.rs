//! Expressions against OpenTofu: what it is recorded to give, and what it gives for generated ones.

use std::process::{Command, Stdio};

use fastrand::Rng;
use serde_json::{Map, Value, json};

use crate::support::{Project, Running, required_path, shared};

/// JSON has one kind of number, and 2.0 is 2.
fn canonical(value: &Value) -> Value {
    match value {
        Value::Number(number) => {
            format!("{:.11e}", number.as_f64().unwrap() + 0.0).parse().unwrap()
        }
        Value::Array(items) => items.iter().map(canonical).collect(),
        Value::Object(members) => {
            members.iter().map(|(key, it)| (key.clone(), canonical(it))).collect()
        }
        other => other.clone(),
    }
}

#[test]
fn every_recorded_expression_gives_what_opentofu_gave() {
    let corpus: Value =
        fs_err::read_to_string(shared("corpus/expressions.json")).unwrap().parse().unwrap();
    let project = Project::new(&json!({"variables": corpus["variables"]}).to_string());
    let cases = corpus["cases"].as_array().unwrap();
    assert!(!cases.is_empty());
    let differs = |case: &&Value| {
        let run = project.run(&["eval", case["expression"].as_str().unwrap()]);
        match case.get("error") {
            Some(_) => run.code != Some(1),
            None => run.code != Some(0) || canonical(&run.json()) != canonical(&case["value"]),
        }
    };
    assert_eq!(cases.iter().filter(differs).collect::<Vec<_>>(), [&Value::Null; 0]);
}

/// A grammar. A capital letter between `<` and `>` stands for any of that letter's forms; the
/// first few of each, up to the empty one, need no other. It keeps clear of the differences that
/// `docs/expressions.md` lists.
#[rustfmt::skip]
const FORMS: [(char, &[&str]); 8] = [
    ('I', &["0", "1", "2", "3", "7", "12", "-1", "-4", "", "(<I> + <I>)", "<I> - <I> * <I>", "<I> % 5", "(1 + -(<I>))", "length(<S>)",
        "length(<L>)", "length(<M>)", "max(<I>, <I>)", "min(<K>...)", "abs(<I>)", "ceil(<N>)", "floor(<N>)", "signum(<I>)", "sum(<K>)",
        "index(<L>, <S>)", "parseint(substr(<S>, 0, 8), 16)", "(<B> ? <I> : <I>)", "<K>[<I>]", "element(<K>, <I>)"]),
    ('N', &["0.5", "2.25", "-1.5", "0.1", "", "<I>", "<I> / 4", "(<N> + <N>)", "<N> * <N>", "pow(<I>, 2)", "tonumber(<S>)", "log(8, 2)"]),
    ('B', &["true", "false", "", "(<N> < <N>)", "(<I> >= <I>)", "(<S> == <S>)", "(<I> != <I>)", "!<B>", "(try(<B>, true) && try(<B>, false) || <B>)",
        "contains(<L>, <S>)", "startswith(<S>, <S>)", "endswith(<S>, <S>)", "strcontains(<S>, <S>)", "can(<S>)", "tobool(<S>)",
        "alltrue([<B>, <B>])", "anytrue([for x in <K> : x > <I>])", "cidrcontains(<C>, <C>)", "(<I> == <S>)"]),
    ('S', &["\"\"", "\"a\"", "\"web-1\"", "\" Two words \"", "\"a,b,,c\"", "\"10\"", "\"true\"", "\"é/ü.x\"", "\"a/../b/c\"", "\"q\\\"<\\n\"", "",
        "\"${<S>}-${<I>}\"", "\"x${<B>}\"", "\" %{~ if <B> ~} y %{ else } n %{~ endif } \"", "\"%{ for i, x in <L> }${i}=${x};%{ endfor }\"",
        "upper(<S>)", "lower(<S>)", "title(<S>)", "trimspace(<S>)", "trim(<S>, <S>)", "trimprefix(<S>, <S>)", "trimsuffix(<S>, <S>)",
        "chomp(<S>)", "strrev(<S>)", "substr(<S>, <I>, <I>)", "replace(<S>, <S>, <S>)", "replace(<S>, \"/[a-e]+/\", \"[$0]\")",
        "join(<S>, <L>)", "join(\"+\", <K>)", "indent(2, <S>)", "format(\"%s|%5d|%-4s|%v\", <S>, <I>, <I>, <L>)",
        "format(\"%05.1f %+d %x %q %[1]v\", <I>, <I>, <I>, <S>)", "tostring(<I>)", "tostring(<B>)", "coalesce(<S>, <S>)", "coalesce(<I>, <S>)",
        "element(<L>, <I>)", "<L>[<I>]", "<M>[<S>]", "<M>.a", "lookup(<M>, <S>, \"none\")", "try(<S>, \"caught\")", "basename(<S>)",
        "dirname(<S>)", "md5(<S>)", "sha256(<S>)", "base64encode(<S>)", "urlencode(<S>)", "jsonencode(<M>)", "jsonencode([<K>, <B>])",
        "yamlencode({m = <K>, l = [[<I>, {k = <B>, j = [1]}]], e = []})", "regex(\"[a-z]+\", <S>)", "cidrhost(<C>, <I>)", "<C>",
        "uuidv5(\"dns\", <S>)", "(<B> ? <S> : <S>)", "(<B> ? <I> : \"many\")",
        "formatdate(\"EEE, D MMM YY h:mm:ss 'at' H aa ZZZ Z\", timeadd(\"2031-01-05T03:04:05+02:00\", \"${<I>}h30m\"))"]),
    ('C', &["\"10.0.0.0/8\"", "\"10.1.2.0/24\"", "\"172.16.5.9/20\"", "", "cidrsubnet(<C>, abs(<I>), abs(<I>))", "cidrsubnets(<C>, 4, 2, <I>)[2]"]),
    ('L', &["[\"b\", \"a\", \"b\"]", "[\"a\"]", "[\"web-1\", \"\", \"10\"]", "", "[<S>, <S>]", "split(<S>, <S>)", "sort(<L>)", "distinct(<L>)", "compact(<L>)",
        "reverse(<L>)", "concat(<L>, <L>)", "slice(<L>, <I>, <I>)", "flatten([<L>, [<L>, <S>]])", "keys(<M>)", "values(<M>)",
        "[for x in <L> : upper(x) if x != <S>]", "[for k, v in <M> : \"${k}:${v}\"]", "[for k, v in toset(<L>) : k]", "tolist(setunion(<L>, <L>))",
        "tolist(setintersection(<L>, <L>))", "tolist(setsubtract(<L>, <L>))", "tolist([<I>, \"s\"])", "regexall(\"[a-z]\", <S>)", "regex(\"(.)(.)\", <S>)",
        "formatlist(\"%s.%s\", <L>, <S>)", "coalescelist(<L>, <L>)", "[{n = <S>}, {n = <S>}][*].n", "flatten(chunklist(<L>, <I>))",
        "flatten(setproduct(<L>, <L>))", "matchkeys(<L>, <L>, <L>)"]),
    ('K', &["[3, 1, 2]", "[5]", "", "[<I>, <I>]", "range(<I>)", "range(<I>, <I>)", "range(<I>, <I>, 2)", "[for i, x in <K> : i + x]", "tolist(toset(<K>))"]),
    ('M', &["{a = \"x\", b = \"y\"}", "{\"web-1\" = \"z\"}", "", "{(<S>) = <S>, a = <S>}", "merge(<M>, <M>)", "zipmap(<L>, <L>)",
        "{for x in <L> : x => <S>}", "{for k, v in {for i, x in <L> : x => i...} : k => join(\",\", v)}", "tomap({a = <I>, b = \"s\"})",
        "{for k, v in transpose({p = <L>, q = <L>}) : k => v[0]}", "jsondecode(jsonencode(<M>))", "yamldecode(yamlencode(<M>))", "csvdecode(\"a,b\\n1,2\")[0]"]),
];

fn generate(kind: char, depth: usize, random: &mut Rng) -> String {
    let (_, forms) = FORMS.iter().find(|(letter, _)| *letter == kind).unwrap();
    let (leaves, others) = forms.split_at(forms.iter().position(|it| it.is_empty()).unwrap());
    let form = random.choice(if depth == 0 { leaves } else { &others[1..] }).unwrap();
    let hole = regex::Regex::new("<([A-Z])>").unwrap();
    let fill = |found: &regex::Captures<'_>| {
        generate(found[1].parse().unwrap(), random.usize(..depth), random)
    };
    hole.replace_all(form, fill).into_owned()
}

#[test]
fn generated_expressions_give_what_tofu_console_gives() {
    let seed = std::env::var("CAIRN_SEED").map_or(1, |it| it.parse().unwrap());
    let mut random = Rng::with_seed(seed);
    let draw = |_| {
        format!(
            "try([{}], \"error\")",
            generate(
                char::from(*random.choice(b"INBSSSSLLKM").unwrap()),
                random.usize(1..4),
                &mut random
            )
        )
    };
    let expressions: Vec<_> = (0..2000).map(draw).collect();
    let outputs: Map<_, _> = expressions
        .iter()
        .enumerate()
        .map(|(at, it)| (format!("e{at}"), format!("${{{it}}}").into()))
        .collect();
    let project = Project::new(&json!({"outputs": outputs}).to_string());
    project.apply();
    let ours = project.outputs();

    project.write("main.tf", format!("locals {{\nall = [\n{}\n]\n}}\n", expressions.join(",\n")));
    project.write("question", "base64encode(jsonencode(local.all))\n");
    let mut tofu = Command::new(required_path("CAIRN_PEERS").join("bin/tofu"));
    tofu.arg("console").current_dir(project.path("")).env_clear().env("HOME", project.path(""));
    tofu.stdin(Stdio::from(std::fs::File::open(project.path("question")).unwrap()));
    let encoded = Running::start(&mut tofu).wait().success().json();
    let theirs: Vec<Value> = serde_json::from_slice(
        &base64::Engine::decode(&base64::prelude::BASE64_STANDARD, encoded.as_str().unwrap())
            .unwrap(),
    )
    .unwrap();

    assert!(theirs.iter().filter(|it| it.is_array()).count() > expressions.len() / 2);
    let differing =
        theirs.iter().zip(&expressions).enumerate().filter_map(|(at, (theirs, expression))| {
            let ours = &ours[format!("e{at}")];
            (canonical(ours) != canonical(theirs))
                .then(|| format!("{expression}: {ours}, not {theirs}"))
        });
    let mut differing: Vec<_> = differing.collect();
    differing.sort_by_key(String::len);
    assert!(differing.is_empty(), "seed {seed}:\n{}", differing.join("\n"));
}
