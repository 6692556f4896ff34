//! A plan in parts that each fit in a comment. Nothing is dropped, and no cut lets text out of
//! its code span or fence.

use pulldown_cmark::{CodeBlockKind, Event, Tag, TagEnd};

use super::dialect::{JOINER, parser};

const REOPEN: &str = "<details><summary>Continued</summary>\n\n";
const CLOSE: &str = "</details>\n\n";
const MOST_FOLDS: usize = 8;

/// Each part ends in a blank line and has at most `room` bytes, which must be many thousands.
pub(super) fn parts(plan: &str, room: usize) -> Vec<String> {
    let room = room.saturating_sub(MOST_FOLDS * (REOPEN.len() + CLOSE.len()));
    // What is spare lets a heading stay with the block after it.
    let (most_block, most_lead) = (room - room / 16, room / 32);
    let (mut parts, mut part, mut lead) = (Vec::new(), String::new(), String::new());
    // The folds that are open at the end of `part`, and at the end of `lead`.
    let (mut folds, mut later_folds) = (0, 0);
    let mut pieces = blocks(plan).into_iter().flat_map(|it| pieces(it, most_block)).peekable();
    while let Some(piece) = pieces.next() {
        lead.extend([piece.trim_end(), "\n\n"]);
        let before = later_folds;
        later_folds = folds_after(&piece, before);
        let introduces = piece.starts_with('#') || later_folds > before;
        if introduces && lead.len() <= most_lead && pieces.peek().is_some() {
            continue;
        }
        if part.len() + lead.len() > room {
            parts.push(part + &CLOSE.repeat(folds));
            part = REOPEN.repeat(folds);
        }
        part.push_str(&std::mem::take(&mut lead));
        folds = later_folds;
    }
    parts.push(part + &CLOSE.repeat(folds));
    parts
}

fn folds_after(piece: &str, open: usize) -> usize {
    let count = |open: usize, event| match event {
        Event::Html(html) | Event::InlineHtml(html) => (open + html.matches("<details").count())
            .saturating_sub(html.matches("</details").count()),
        _ => open,
    };
    parser(piece).fold(open, count).min(MOST_FOLDS)
}

/// The outermost blocks.
fn blocks(text: &str) -> Vec<&str> {
    let mut depth = 0_usize;
    let starts = parser(text).into_offset_iter().filter_map(|(event, range)| {
        let is_outermost = depth == 0;
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth = depth.saturating_sub(1),
            _ => {}
        }
        is_outermost.then(|| line_start(text, range.start))
    });
    cut(text, starts)
}

/// One block as one or more, of at most `most` bytes each.
fn pieces(block: &str, most: usize) -> Vec<String> {
    if block.len() <= most {
        return vec![block.to_owned()];
    }
    let mut events = parser(block);
    match events.next() {
        Some(Event::Start(Tag::CodeBlock(kind))) => {
            let text = |event| if let Event::Text(text) = event { Some(text) } else { None };
            let code: String = events.map_while(text).map(|it| it.into_string()).collect();
            let is_diff = matches!(kind, CodeBlockKind::Fenced(language) if &*language == "diff");
            fenced(if is_diff { "diff" } else { "text" }, &code, most)
        }
        Some(Event::Start(Tag::Table(_))) => {
            let mut rows = block.split_inclusive('\n');
            let head: String = rows.by_ref().take(2).collect();
            if head.len() > most / 2 {
                return fenced("text", block, most);
            }
            let fit = |rows: String| match head.len() + rows.len() <= most {
                true => vec![format!("{head}{rows}")],
                false => fenced("text", &rows, most),
            };
            gather(rows, most / 2).into_iter().flat_map(fit).collect()
        }
        _ => {
            let runs = gather(inner_blocks(block), most / 2);
            runs.into_iter().flat_map(|run| phrases(run, most)).collect()
        }
    }
}

/// The items of a list, or the paragraphs of a quote.
fn inner_blocks(block: &str) -> Vec<&str> {
    let starts = parser(block).into_offset_iter().filter_map(|(event, range)| {
        matches!(event, Event::Start(Tag::Item | Tag::Paragraph))
            .then(|| line_start(block, range.start))
    });
    cut(block, starts)
}

/// Cuts a paragraph at spaces that are in no span. What has none is shown as code.
fn phrases(text: String, most: usize) -> Vec<String> {
    if text.len() <= most {
        return vec![text];
    }
    let (mut depth, mut spaces) = (0_usize, Vec::new());
    let is_span = |tag| {
        use TagEnd::{CodeBlock, Emphasis, Image, Link, Strikethrough, Strong};
        matches!(tag, CodeBlock | Emphasis | Image | Link | Strikethrough | Strong)
    };
    for (event, range) in parser(&text).into_offset_iter() {
        match event {
            Event::Start(tag) if is_span(tag.to_end()) => depth += 1,
            Event::End(tag) if is_span(tag) => depth = depth.saturating_sub(1),
            Event::Text(_) if depth == 0 => {
                let found = text[range.clone()].match_indices(' ');
                spaces.extend(found.map(|(offset, _)| range.start + offset + 1));
            }
            _ => {}
        }
    }
    let runs = gather(cut(&text, spaces.into_iter()), most / 2).into_iter().enumerate();
    let fit = |(position, run): (usize, String)| {
        // What now starts a line must not start a block or a command.
        let run = if position == 0 { run } else { format!("{JOINER}{run}") };
        if run.len() <= most { vec![run] } else { fenced("text", &run, most) }
    };
    runs.flat_map(fit).collect()
}

/// Code blocks, cut between lines where they can be.
fn fenced(language: &str, code: &str, most: usize) -> Vec<String> {
    // The rest is for two fences, each of which may be as long as the code.
    let size = (most / 4).max(16);
    let mut lines = Vec::new();
    for mut line in code.split_inclusive('\n') {
        let mut start = "";
        while !line.is_empty() {
            let (head, rest) = line.split_at(line.floor_char_boundary(size));
            // The joiner keeps the rest of a line from being read as a command.
            lines.push(format!("{start}{head}{}", if head.ends_with('\n') { "" } else { "\n" }));
            (line, start) = (rest, JOINER);
        }
    }
    let block = |code: String| {
        let longest = code.split(|character| character != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest.max(2) + 1);
        format!("{fence}{language}\n{code}{fence}")
    };
    gather(lines.iter().map(String::as_str), size).into_iter().map(block).collect()
}

/// Joins neighbours up to `size` bytes. One that is larger stays alone.
fn gather<'a>(items: impl IntoIterator<Item = &'a str>, size: usize) -> Vec<String> {
    let mut runs: Vec<String> = Vec::new();
    for item in items {
        match runs.last_mut() {
            Some(run) if run.len() + item.len() <= size => run.push_str(item),
            _ => runs.push(item.to_owned()),
        }
    }
    runs
}

/// All of `text`, cut at these rising offsets.
fn cut(text: &str, offsets: impl Iterator<Item = usize>) -> Vec<&str> {
    let mut done = 0;
    let slice = |offset| {
        let slice = text.get(done..offset).filter(|slice| !slice.is_empty())?;
        done = offset;
        Some(slice)
    };
    offsets.chain([text.len()]).filter_map(slice).collect()
}

fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |end| end + 1)
}
