//! The guides, followed as a reader would, and the manual's links.
//!
//! | A guide's block | The test |
//! | --- | --- |
//! | `sh` | Runs each line, which must succeed or end in `# exits with N`. See also `NOT_RUN`. |
//! | `text` | Looks for each line in what the last `sh` block printed. |
//! | `yaml title=FILE`, `json title=FILE` | Writes the file. |
//! | `diff title=FILE` | Makes that edit. |

use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd, TextMergeStream};

use crate::support::git::git;
use crate::support::{Project, repository};

/// The first lines that mark a shell block as one that cannot be run here.
const NOT_RUN: [&str; 2] = ["# Needs Azure\n", "# Needs a CI host\n"];

fn pages_in(folder: &str) -> impl Iterator<Item = PathBuf> {
    let entries = walkdir::WalkDir::new(repository(folder)).into_iter();
    let paths = entries.map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.extension().is_some_and(|it| it == "md"))
}

fn events(page: &Path) -> Vec<Event<'static>> {
    let text = fs_err::read_to_string(page).unwrap();
    let parser = Parser::new_ext(&text, Options::ENABLE_TABLES);
    TextMergeStream::new(parser).map(Event::into_static).collect()
}

/// Runs one line of a shell block, and gives what it printed.
fn run_line(project: &mut Project, line: &str) -> String {
    let words = shlex::split(line).unwrap();
    let code = line.split_once("# exits with ").map_or(0, |(_, code)| code.parse().unwrap());
    match words.iter().map(String::as_str).collect::<Vec<_>>().as_slice() {
        ["cairn", arguments @ ..] => return project.run(arguments).exits(code).to_string(),
        ["git", arguments @ ..] => git(project, arguments),
        ["export", setting] => {
            let (name, value) = setting.split_once('=').unwrap();
            project.set_variable(name, value);
        }
        _ => panic!("cannot run `{line}`"),
    }
    String::new()
}

fn edit(project: &Project, file: &str, diff: &str) {
    let side = |sign: char| -> String {
        diff.split_inclusive('\n').filter_map(|line| line.strip_prefix([sign, ' '])).collect()
    };
    let (text, old) = (project.read(file), side('-'));
    assert_eq!(text.matches(&old).count(), 1, "`{old}` in\n{text}");
    project.write(file, text.replace(&old, &side('+')));
}

/// Follows a guide in an empty folder. A command without `--sandbox` reaches the project's `cloud`.
fn follow(page: &Path) -> Project {
    let mut project = Project::empty();
    project.set_variable("PATH", &std::env::var("PATH").unwrap());
    let mut printed = None;
    for pair in events(page).windows(2) {
        let [Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(kind))), Event::Text(block)] = pair
        else {
            continue;
        };
        match (kind.as_ref(), kind.split_once(" title=")) {
            (_, Some(("diff", file))) => edit(&project, file, block),
            (_, Some((_, file))) => project.write(file, block.as_bytes()),
            ("sh", _) if NOT_RUN.iter().any(|mark| block.starts_with(mark)) => {}
            ("sh", _) => {
                let lines = block.lines().map(|line| run_line(&mut project, line));
                printed = Some(lines.collect::<String>());
            }
            ("text", _) => {
                let printed = printed.as_ref().unwrap();
                block
                    .lines()
                    .for_each(|it| assert!(printed.contains(it), "no `{it}` in\n{printed}"));
            }
            ("yaml", _) => {}
            _ => panic!("{} has a block of the unknown kind `{kind}`", page.display()),
        }
    }
    assert!(printed.is_some(), "{} has no command that is run", page.display());
    project
}

#[test]
fn each_guide_works_and_only_the_first_deployment_needs_a_subscription() {
    for page in pages_in("docs/guides").chain([repository("docs/pull-requests.md")]) {
        let reached_azure = !follow(&page).cloud.take_requests().is_empty();
        assert_eq!(reached_azure, page.ends_with("first-deployment.md"), "{}", page.display());
    }
}

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let (mut anchors, mut heading) = (Vec::new(), String::new());
    for event in events(page) {
        match event {
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(text) | Event::Code(text) => heading.push_str(&text),
            Event::End(TagEnd::Heading(_)) => {
                heading.retain(|it| it.is_alphanumeric() || " -_".contains(it));
                anchors.push(heading.to_lowercase().replace(' ', "-"));
            }
            _ => {}
        }
    }
    anchors
}

#[test]
fn each_link_leads_to_a_file_and_to_a_heading_in_it() {
    let others = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md", "state-fixtures/README.md"];
    let mut broken = Vec::new();
    for page in pages_in("docs").chain(others.map(repository)) {
        for event in events(&page) {
            let Event::Start(Tag::Link { dest_url: link, .. }) = event else { continue };
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_anchor = || anchor.is_empty() || anchors(&target).iter().any(|it| it == anchor);
            if !(link.contains("://") || target.exists() && has_anchor()) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
