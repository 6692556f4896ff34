//! Every type of the catalog, with the least inputs that it takes, through its whole life.

use std::sync::{Arc, Mutex};

use cairn_catalog::{Limits, Member, Object, Piece, Resource, Shape};
use cairn_engine::provider::{Identity, Package};
use proptest::strategy::{Strategy, ValueTree};
use proptest::string::string_regex;
use proptest::test_runner::TestRunner;
use regex::Regex;
use serde_json::{Map, Value, json};

use super::in_parallel;
use crate::support::{Project, Run, SUBSCRIPTION, group_id};

const BATCH: usize = 128;
/// Finding each failure takes several runs, so a fault in common code would take very long.
const MOST_REPORTED: usize = 20;

/// The types that do not pass, with the stage at which each fails. `docs/testing.md` says why.
const EXPECTED_FAILURES: [(&str, &str); 1] =
    [("azure-native:securityinsights:SourceControl", "delete")];

/// One type, with inputs that no other sample shares an ID with.
struct Sample {
    entry: &'static Resource,
    key: String,
    inputs: Value,
    id: String,
}

impl Sample {
    fn new(package: &dyn Package, number: usize, token: &str) -> Self {
        let entry = cairn_catalog::resource(token).unwrap().entry;
        let mut inputs = least_object(entry.inputs.get(), number);
        for piece in entry.path.pieces() {
            let Some((name, member)) =
                piece.input().and_then(|it| entry.inputs.get().members.get_key_value(it))
            else {
                continue;
            };
            let value = match piece {
                _ if name.eq_ignore_ascii_case("subscriptionId") => SUBSCRIPTION.into(),
                Piece::Segments(_) if entry.path.pieces()[0] == *piece => {
                    group_id(&format!("scope{number}")).into()
                }
                Piece::Segments(_) => "".into(),
                _ => path_value(entry, piece, member, number),
            };
            inputs.insert(name.clone(), value);
        }
        if entry.inputs.get().members.get("location").is_some_and(|it| it.shape == Shape::String) {
            inputs.insert("location".into(), "westeurope".into());
        }
        let inputs = Value::Object(inputs);
        let settings = [("subscriptionId".to_owned(), SUBSCRIPTION.into())].into();
        let values = cairn_engine::value::Value::from(inputs.clone());
        let identity = package
            .resource(token, None)
            .unwrap()
            .describe(&settings, values.as_object().unwrap(), &Default::default())
            .identity;
        let Ok(Identity::Known(id)) = identity else { panic!("{token}: {identity:?}") };
        Self { entry, key: format!("sample{number}"), inputs, id }
    }
}

fn path_value(entry: &Resource, piece: &Piece, member: &Member, number: usize) -> Value {
    let before = entry.path.pieces().iter().take_while(|other| *other != piece).last();
    let is_namespace = before == Some(&Piece::Fixed("providers".into()));
    if is_namespace { "Microsoft.Example".into() } else { least_member(member, number) }
}

fn least_object(object: &Object, number: usize) -> Map<String, Value> {
    let needed = object.members.iter().filter(|(_, it)| it.required || it.constant.is_some());
    needed.map(|(name, member)| (name.clone(), least_member(member, number))).collect()
}

fn least_member(member: &Member, number: usize) -> Value {
    let none = Limits::default();
    match &member.constant {
        Some(constant) => constant.as_str().into(),
        None => least(&member.shape, member.limits.as_deref().unwrap_or(&none), number),
    }
}

fn least(shape: &Shape, limits: &Limits, number: usize) -> Value {
    let count = limits.min_items.unwrap_or(0);
    match shape {
        Shape::Any | Shape::Map(_) => json!({}),
        Shape::Bool => true.into(),
        Shape::Integer | Shape::Number => limits.minimum.or(limits.maximum).unwrap_or(1).into(),
        Shape::String => {
            limits.values.first().cloned().unwrap_or_else(|| text(limits, number)).into()
        }
        Shape::StringSet => json!([]),
        Shape::List(item) => vec![least(item, limits, number); count].into(),
        Shape::Object(object) => least_object(object.get(), number).into(),
        Shape::Tagged { variants, .. } => least_object(variants[0].1.get(), number).into(),
        Shape::OneOf(shapes) => least(&shapes[0], limits, number),
    }
}

/// A plain name if the limits allow one, and else text drawn from their pattern.
fn text(limits: &Limits, number: usize) -> String {
    let width = limits.min_length.unwrap_or(0).saturating_sub(4);
    let plain = [format!("name{number:0>width$}"), format!("00000000-0000-4000-8000-{number:012}")];
    let lengths = limits.min_length.unwrap_or(1)..=limits.max_length.unwrap_or(usize::MAX);
    let pattern = limits.pattern.as_deref().unwrap_or("[a-z]+");
    let regex = limits.pattern.as_deref().and_then(|pattern| Regex::new(pattern).ok());
    let fits = |text: &String| {
        lengths.contains(&text.len()) && regex.as_ref().is_none_or(|regex| regex.is_match(text))
    };
    let drawn = || {
        let unanchored = pattern.trim_start_matches('^').trim_end_matches('$');
        let strategy = string_regex(&unanchored.replace(r"\d", "[0-9]")).ok()?;
        let mut runner = TestRunner::deterministic();
        let draws = (0..1000).filter_map(|_| Some(strategy.new_tree(&mut runner).ok()?.current()));
        draws.filter(|text| text.bytes().all(|byte| byte.is_ascii_graphic())).find(fits)
    };
    plain.clone().into_iter().find(fits).or_else(drawn).unwrap_or_else(|| plain[0].clone())
}

/// Keys and secrets are deleted at their vault's own endpoint.
fn parent_body(project: &Project, segments: &[&str]) -> Value {
    match segments {
        [.., "Microsoft.KeyVault", "vaults", name] => {
            json!({"properties": {"vaultUri": format!("{}/vault/{name}/", project.cloud.url())}})
        }
        _ => json!({}),
    }
}

fn passed(stage: &str, run: Run) -> Result<Run, String> {
    if run.code == Some(0) { Ok(run) } else { Err(format!("{stage}: {run}")) }
}

fn live_through(samples: &[Sample]) -> Result<(), String> {
    let declaration =
        |it: &Sample| (it.key.clone(), json!({"type": it.entry.token, "properties": it.inputs}));
    let stack = json!({"resources": samples.iter().map(declaration).collect::<Value>()});
    let owner = Project::new(&stack.to_string());
    for sample in samples {
        let segments: Vec<_> = sample.id.split('/').collect();
        let mut parent = &segments[..(segments.len() - 2) | 1];
        while let [above @ .., "providers", _] = parent {
            parent = above;
        }
        if parent.len() > 3 {
            owner
                .cloud
                .put(&parent.join("/"), parent_body(&owner, parent))
                .map_err(|error| error.to_string())?;
        }
    }
    passed("create", owner.run(&["apply", "--yes"]))?;
    passed("plan", owner.run(&["plan", "--detailed-exitcode"]))?;

    let adopter = Project::on(Arc::clone(&owner.cloud));
    let line = |it: &Sample| json!({"type": it.entry.token, "name": it.key, "id": it.id});
    adopter.write(
        "all.json",
        json!({"resources": samples.iter().map(line).collect::<Value>()}).to_string(),
    );
    passed("import", adopter.run(&["import", "--file", "all.json", "--yes"]))?;
    passed("plan after import", adopter.run(&["plan", "--detailed-exitcode"]))?;

    passed("delete", owner.run(&["destroy", "--yes"]))?;
    let ids = owner.cloud.ids().unwrap();
    let stays = |it: &&Sample| {
        it.entry.deletable
            && it.entry.singleton.is_none()
            && ids.iter().any(|id| id.eq_ignore_ascii_case(&it.id))
    };
    samples.iter().find(stays).map_or(Ok(()), |sample| Err(format!("{} is still there", sample.id)))
}

/// Adds each type that fails, with the cause. A batch that fails is halved until that is plain.
fn find_failures(samples: &[Sample], failures: &Mutex<Vec<String>>) {
    if failures.lock().unwrap().len() >= MOST_REPORTED {
        return;
    }
    match (live_through(samples), samples) {
        (Ok(()), _) => {}
        (Err(cause), [only]) => {
            failures.lock().unwrap().push(format!("{}: {cause}", only.entry.token));
        }
        (Err(_), _) => {
            samples.chunks(samples.len().div_ceil(2)).for_each(|it| find_failures(it, failures));
        }
    }
}

#[test]
fn every_type_is_created_planned_imported_and_deleted() {
    let connections = cairn_arm::Connections::from_variables::<&str, &str>([]);
    let package = cairn_native::package(Arc::new(connections));
    let tokens = cairn_catalog::resource_tokens().iter().enumerate();
    let samples = tokens.map(|(at, token)| Sample::new(&*package, at, token));
    let stage_of = |sample: &Sample| {
        EXPECTED_FAILURES
            .iter()
            .find(|(token, _)| *token == sample.entry.token)
            .map(|(_, stage)| *stage)
    };
    let (failing, samples): (Vec<_>, Vec<_>) = samples.partition(|it| stage_of(it).is_some());
    assert!(failing.len() == EXPECTED_FAILURES.len() && !samples.is_empty());
    for sample in failing.chunks(1) {
        let cause = live_through(sample).expect_err(&sample[0].entry.token);
        assert_eq!(cause.split(':').next(), stage_of(&sample[0]), "{cause}");
    }
    let failures = Mutex::default();
    in_parallel(&samples.chunks(BATCH).collect::<Vec<_>>(), |it| find_failures(it, &failures));
    let failures = failures.into_inner().unwrap();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
