//! Changes as marked lines. The terminal and Markdown draw the same lines.

use cairn_engine::diff::Change;
use cairn_engine::path::{PropertyPath, Segment};
use cairn_engine::value::Value;
use similar::{Algorithm, DiffTag};

use super::line::{Line, Mark};
use super::value::{self, WIDTH, inline};

/// Unchanged lines that are kept on each side of a changed one.
const CONTEXT: usize = 2;
/// The same for the words of a long line.
const WORD_CONTEXT: usize = 5;

/// The lines of some changes. Those that force a replacement come first.
pub(super) fn lines(changes: &[Change]) -> Vec<Line> {
    let mut runs: Vec<_> = changes.chunk_by(same_list).collect();
    runs.sort_by_key(|run| !run.iter().any(|change| change.forces_replacement));
    let mut out = Vec::new();
    for run in runs {
        match run.first().and_then(list_of) {
            Some(list) => list_items(list, run, &mut out),
            None => run.iter().for_each(|it| one(&it.path.to_string(), it, 0, &mut out)),
        }
    }
    out
}

/// The list that a change adds an item to or removes one from.
fn list_of(change: &Change) -> Option<&[Segment]> {
    let (last, list) = change.path.0.split_last()?;
    let is_item = matches!(last, Segment::Index(_)) && change.neighbours.is_some();
    (is_item && !change.hidden).then_some(list)
}

fn same_list(left: &Change, right: &Change) -> bool {
    list_of(left).is_some() && list_of(left) == list_of(right)
}

/// Items that come and go, between their unchanged neighbours.
fn list_items(list: &[Segment], changes: &[Change], out: &mut Vec<Line>) {
    out.push(Line::new(Mark::Heading, 0, format!("{}:", PropertyPath(list.to_vec()))));
    let (mut shown, mut unchanged, mut last_shown) = (0, 0, None);
    for block in changes.chunk_by(|a, b| a.neighbours == b.neighbours) {
        let Some(around) = block.first().and_then(|it| it.neighbours.as_deref()) else { continue };
        let before = around.before.as_ref().filter(|item| Some(*item) != last_shown);
        out.extend(before.map(neighbour));
        for change in block {
            let index = change.path.0.last().cloned().into_iter().collect();
            one(&PropertyPath(index).to_string(), change, 1, out);
        }
        out.extend(around.after.as_ref().map(neighbour));
        shown += usize::from(before.is_some()) + usize::from(around.after.is_some());
        (unchanged, last_shown) = (around.unchanged, around.after.as_ref());
    }
    if unchanged > shown {
        let noun = if shown == 0 { "unchanged item" } else { "more unchanged item" };
        out.push(Line::folded(1, unchanged - shown, noun));
    }
}

fn neighbour(item: &Value) -> Line {
    Line::new(Mark::Unchanged, 1, clipped(&inline(item), WIDTH))
}

/// `text`, cut to `width` bytes.
pub(super) fn clipped(text: &str, width: usize) -> String {
    match text.split_at(text.floor_char_boundary(width)) {
        (whole, "") => whole.to_owned(),
        (start, _) => format!("{start}…"),
    }
}

fn one(label: &str, change: &Change, depth: usize, out: &mut Vec<Line>) {
    let first = out.len();
    match (&change.old, &change.new) {
        (old, new) if change.hidden => {
            let mark = match (old, new) {
                (None, Some(_)) => Mark::Added,
                (Some(_), None) => Mark::Removed,
                _ => Mark::Changed,
            };
            out.push(Line::new(mark, depth, format!("{label}: (hidden by hideDiffs)")));
        }
        (Some(old), Some(new)) => altered(label, old, new, depth, out),
        (None, Some(new)) => value::labelled(label, new, Mark::Added, depth, out),
        (Some(old), None) => value::labelled(label, old, Mark::Removed, depth, out),
        (None, None) => out.push(Line::new(Mark::Changed, depth, label.to_owned())),
    }
    if let Some(line) = out.get_mut(first).filter(|_| change.forces_replacement) {
        line.remark = Some("forces replacement");
    }
}

fn altered(label: &str, old: &Value, new: &Value, depth: usize, out: &mut Vec<Line>) {
    let heading = || Line::new(Mark::Heading, depth, format!("{label}:"));
    let changed = |text| Line::new(Mark::Changed, depth, format!("{label}: {text}"));
    match (value::short(old), value::short(new)) {
        (Some(old), Some(new)) if old == new => out.push(changed(format!("{new}, changed"))),
        (Some(old), Some(new)) if old.len() + new.len() <= WIDTH => {
            let line = changed(format!("{old} → {new}"));
            let sides = [old, new].map(|side| format!("{label}: {side}"));
            out.push(Line { sides: Some(sides.into()), ..line });
        }
        (Some(old), Some(new)) => {
            let [old, new] = changed_words(&old, &new);
            out.extend([
                heading(),
                Line::new(Mark::Removed, depth + 1, old),
                Line::new(Mark::Added, depth + 1, new),
            ]);
        }
        _ => {
            out.push(heading());
            let (old, new) = comparable(old, new, depth + 1);
            line_diff(&old, &new, depth + 1, out);
        }
    }
}

/// Two values as lines that differ wherever the values do.
fn comparable(old: &Value, new: &Value, depth: usize) -> (Vec<Line>, Vec<Line>) {
    let (Value::String(old), Value::String(new)) = (old, new) else {
        let spread = |value| {
            let mut lines = Vec::new();
            value::spread(value, Mark::Unchanged, depth, &mut lines);
            lines
        };
        return (spread(old), spread(new));
    };
    let indented = value::as_json(old).zip(value::as_json(new)).filter(|(old, new)| old != new);
    let (old, new) = indented.as_ref().map_or((old, new), |(old, new)| (old, new));
    let trimmed = old.strip_suffix('\n').zip(new.strip_suffix('\n'));
    let (old, new) = trimmed.unwrap_or((old, new));
    let split = |text: &str| {
        text.split('\n').map(|line| Line::quoted(Mark::Unchanged, depth, line)).collect()
    };
    (split(old), split(new))
}

/// Two versions of a line. If it is long, what they share is left out but for a few words.
fn changed_words(old: &str, new: &str) -> [String; 2] {
    if old.len() <= 2 * WIDTH {
        return [old, new].map(str::to_owned);
    }
    let [old, new] =
        [old, new].map(|line| line.split_inclusive([' ', ',', ';']).collect::<Vec<_>>());
    let mut shown = [String::new(), String::new()];
    for operation in similar::capture_diff_slices(Algorithm::Myers, &old, &new) {
        let (tag, removed, added) = operation.as_tag_tuple();
        for (text, words) in shown.iter_mut().zip([old.get(removed), new.get(added)]) {
            let words = words.unwrap_or_default();
            match words.split_first_chunk::<WORD_CONTEXT>().zip(words.last_chunk::<WORD_CONTEXT>())
            {
                Some(((head, rest), tail))
                    if tag == DiffTag::Equal && rest.len() > 2 * WORD_CONTEXT =>
                {
                    *text += &format!("{}… {}", head.concat(), tail.concat())
                }
                _ => *text += &words.concat(),
            }
        }
    }
    shown
}

fn line_diff(old: &[Line], new: &[Line], depth: usize, out: &mut Vec<Line>) {
    fn texts(lines: &[Line]) -> Vec<(usize, &str)> {
        lines.iter().map(|line| (line.depth, line.text.as_str())).collect()
    }
    fn marked(lines: &[Line], mark: Mark) -> impl Iterator<Item = Line> {
        lines.iter().map(move |line| Line { mark, ..line.clone() })
    }
    let operations = similar::capture_diff_slices(Algorithm::Myers, &texts(old), &texts(new));
    for (position, operation) in operations.iter().enumerate() {
        let (tag, removed, added) = operation.as_tag_tuple();
        let removed = old.get(removed).unwrap_or_default();
        if tag != DiffTag::Equal {
            let (mut removed, mut added) =
                (removed.to_vec(), new.get(added).unwrap_or_default().to_vec());
            if removed.len() == added.len() {
                for (old, new) in removed.iter_mut().zip(&mut added) {
                    [old.text, new.text] = changed_words(&old.text, &new.text);
                }
            }
            out.extend(marked(&removed, Mark::Removed).chain(marked(&added, Mark::Added)));
            continue;
        }
        let head = if position == 0 { 0 } else { CONTEXT };
        let tail = if position + 1 == operations.len() { 0 } else { CONTEXT };
        match removed.len().saturating_sub(head + tail) {
            0 | 1 => out.extend_from_slice(removed),
            hidden => {
                out.extend(removed.iter().take(head).cloned());
                out.push(Line::folded(depth, hidden, "unchanged line"));
                out.extend(removed.iter().skip(head + hidden).cloned());
            }
        }
    }
}
