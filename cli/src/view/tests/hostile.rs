//! No key, name, value or message can leave its place in a view.

use cairn_engine::diff::{Change, Drift};
use cairn_engine::path::PropertyPath;
use cairn_engine::plan::{Op, Plan, Reason, Step};
use cairn_engine::plan::{Uncompared, UncomparedKind};
use cairn_engine::provider::Note;
use cairn_engine::value::Value;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use pulldown_cmark::{Event, Options, Parser};

use super::{Review, markdown, review, step, text};
use crate::text::is_hazard;

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "`", "``", "```", "````", "~~~", "\n", "\r", "\r\n", "\n\n", " ", "    ", "\t", "\\", "*", "**",
    "_", "~~", "#", "# ", "- ", "1. ", "> ", "|", "---", "===", "[a](b)", "![a](b)", "[a]: b", "[^1]",
    "<", ">", "<b>", "</details>", "</summary>", "<!--", "-->", "<script>", "<http://a.b>", "&amp;",
    "&#10;", "$", "$$", "@team", "\x1b[2J", "\0", "\u{9b}", "\u{202e}", "\u{2028}", "::error::", "é", "a",
];

/// A plan with `text` in every place that a user's text can reach.
fn plan_around(text: &str) -> Plan {
    let name = || text.to_owned();
    let members = Value::Object([(name(), format!("{text}\n{text}").into())].into());
    let path = PropertyPath::of(text).key(text);
    let changed = Change {
        path: path.clone(),
        old: Some(text.into()),
        new: Some(members),
        forces_replacement: true,
        ..Change::default()
    };
    let short = Change {
        old: Some("a".into()),
        new: Some(text.replace('\n', "").into()),
        ..changed.clone()
    };
    let dire = Step {
        token: name(),
        old_id: Some(name()),
        moved_from: Some(name()),
        reason: Some(Reason::Retyped(name())),
        caused_by: Some(name()),
        loses_data: true,
        takes: vec![name(), name()],
        unmanaged: vec![name()],
        blocked: Some(name()),
        notes: vec![Note::Info(name()), Note::Warning(name())],
        source: Some((name(), 1)),
        ..step(Op::Replace, text, vec![changed.clone(), short])
    };
    Plan {
        steps: [vec![dire], vec![step(Op::Delete, text, Vec::new()); 20]].concat(),
        outputs: vec![changed.clone()],
        drift: vec![Drift {
            key: name(),
            token: name(),
            id: name(),
            vanished: false,
            changed_by: Some(name()),
            changed_at: None,
            changes: vec![changed],
        }],
        uncompared: vec![Uncompared { key: name(), path, kind: UncomparedKind::Secret }],
        ..Plan::default()
    }
}

fn views(hostile: &str) -> (String, String) {
    let plan = plan_around(hostile);
    let warnings = vec![(hostile, Some((hostile, 1)))];
    let review = Review { project: hostile, base: Some(hostile), warnings, ..review(&plan) };
    (markdown::render(&review), text(&review, false))
}

/// Everything in a document but its words.
fn structure(markdown: &str) -> Vec<Event<'_>> {
    let options = Options::ENABLE_GFM
        | Options::ENABLE_TABLES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_MATH;
    let events = Parser::new_ext(markdown, options);
    events.filter(|event| !matches!(event, Event::Text(_) | Event::Code(_))).collect()
}

/// The words that GitHub would search for mentions.
fn running_text(markdown: &str) -> String {
    let mut in_block = false;
    let words = Parser::new(markdown).map(|event| match event {
        Event::Text(text) if !in_block => text.into_string(),
        other => {
            let is_start = matches!(other, Event::Start(pulldown_cmark::Tag::CodeBlock(_)));
            in_block = is_start || (in_block && matches!(other, Event::Text(_)));
            " ".to_owned()
        }
    });
    words.collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn hostile_text_changes_no_structure(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..8)) {
        let (tame, _) = views("a");
        let (comment, terminal) = views(&pieces.concat());
        prop_assert_eq!(structure(&comment), structure(&tame), "{}", &comment);
        prop_assert!(!running_text(&comment).contains("@team"), "{}", &comment);
        for view in [&comment, &terminal] {
            prop_assert!(!view.chars().any(|it| it != '\n' && is_hazard(it)), "{:?}", view);
            prop_assert!(!view.lines().any(|line| line.trim_start().starts_with("::")), "{}", view);
        }
    }
}
