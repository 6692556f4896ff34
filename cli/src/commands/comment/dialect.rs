//! A plan in a host's own Markdown, where its text stays text.

use std::ops::Range;

use pulldown_cmark::{BlockQuoteKind, Event, LinkType, Options, Parser, Tag, TagEnd};

/// It shows as nothing, and ends a reference. A backslash would not do: hosts look for references
/// after they have undone escapes.
pub(super) const JOINER: &str = "\u{2060}";

/// How a host's Markdown differs from what a plan is written in.
pub(super) struct Dialect {
    /// Whether it draws `> [!CAUTION]`.
    pub(super) has_alerts: bool,
    /// What starts a mention or a reference.
    pub(super) sigils: &'static str,
    /// Whether a line that starts with a slash is an order, such as `/merge`.
    pub(super) has_commands: bool,
    /// Whether code is not known to be safe from `@<ID>` and `#123`.
    pub(super) scans_code: bool,
}

type Edit = (Range<usize>, &'static str);

pub(super) fn parser(markdown: &str) -> Parser<'_> {
    let options = Options::ENABLE_GFM | Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    Parser::new_ext(markdown, options)
}

impl Dialect {
    pub(super) fn adapt(&self, plan: &str) -> String {
        let mut edits = self.prose_edits(plan);
        let joiner_at = |offset| (offset..offset, JOINER);
        if self.has_commands {
            // In code too: GitLab's search for commands does not know every kind of fence.
            let starts = plan.match_indices('/').map(|(offset, _)| offset);
            let starts_line = |offset: &usize| *offset == 0 || plan[..*offset].ends_with('\n');
            edits.extend(starts.filter(starts_line).map(joiner_at));
        }
        if self.scans_code {
            let is_live = |(offset, sigil): &(usize, &str)| match *sigil {
                "@" => plan[offset + 1..].starts_with('<'),
                _ => {
                    plan[offset + 1..].starts_with(|next: char| next.is_ascii_digit())
                        && !plan[..*offset].ends_with('&')
                }
            };
            let live = plan.match_indices(['@', '#']).filter(is_live);
            edits.extend(live.map(|(offset, _)| joiner_at(offset + 1)));
        }
        edits.sort_by_key(|(range, _)| (range.start, range.end));
        edits.dedup();
        let (mut out, mut done) = (String::with_capacity(plan.len()), 0);
        for (range, text) in edits {
            if let Some(kept) = plan.get(done..range.start) {
                out.extend([kept, text]);
                done = range.end;
            }
        }
        out + &plan[done..]
    }

    fn prose_edits(&self, plan: &str) -> Vec<Edit> {
        let (mut edits, mut is_literal) = (Vec::new(), false);
        for (event, range) in parser(plan).into_offset_iter() {
            let source = &plan[range.clone()];
            let mut defuse = |end: usize| {
                if joins_on(&plan[end..]) {
                    edits.push((end..end, JOINER));
                }
            };
            match event {
                Event::Start(
                    Tag::CodeBlock(_)
                    | Tag::Link { link_type: LinkType::Autolink | LinkType::Email, .. },
                ) => is_literal = true,
                Event::End(TagEnd::CodeBlock | TagEnd::Link) => is_literal = false,
                Event::Start(Tag::BlockQuote(Some(kind))) if !self.has_alerts => {
                    if let (Some(open), Some(close)) = (source.find('['), source.find(']')) {
                        edits.push((range.start + open..range.start + close + 1, label(kind)));
                    }
                }
                Event::Text(_) if is_literal => {}
                // As `&#8288;`, it looks like the number of a work item.
                Event::Text(text) if self.scans_code && *text == *JOINER => {
                    edits.push((range, JOINER));
                }
                Event::Text(text) if *text == *source => {
                    let sigils = source.match_indices(|it| self.sigils.contains(it));
                    sigils.for_each(|(offset, _)| defuse(range.start + offset + 1));
                }
                // An entity, such as `&commat;`.
                Event::Text(text) if text.ends_with(|it| self.sigils.contains(it)) => {
                    defuse(range.end);
                }
                Event::Html(_) => {
                    self.sigils_in_html(source).for_each(|end| defuse(range.start + end));
                }
                _ => {}
            }
        }
        edits
    }

    /// Where each sigil between tags ends, as in the summary of a fold.
    fn sigils_in_html(&self, html: &str) -> impl Iterator<Item = usize> {
        let mut is_in_tag = false;
        html.char_indices().filter_map(move |(offset, character)| {
            is_in_tag = character == '<' || is_in_tag && character != '>';
            let before = &html[..offset];
            let sigil = match character {
                ';' if before.ends_with("&amp") => '&',
                '&' => return None,
                '#' if before.ends_with('&') => return None,
                other => other,
            };
            (!is_in_tag && self.sigils.contains(sigil)).then_some(offset + 1)
        })
    }
}

/// Whether a sigil before this text could be a reference.
fn joins_on(rest: &str) -> bool {
    let is_defused = rest.starts_with(JOINER) || rest.starts_with("&#8288;");
    !is_defused && rest.starts_with(|next: char| !next.is_whitespace() && !"*`".contains(next))
}

fn label(kind: BlockQuoteKind) -> &'static str {
    match kind {
        BlockQuoteKind::Note => "**Note:**",
        BlockQuoteKind::Tip => "**Tip:**",
        BlockQuoteKind::Important => "**Important:**",
        BlockQuoteKind::Warning => "⚠️ **Warning:**",
        BlockQuoteKind::Caution => "🛑 **Caution:**",
    }
}
