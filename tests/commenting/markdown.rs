//! What each host is given to draw.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::{Job, Kind};

/// The comment for this text, with each word joiner as `·`.
fn posted(kind: Kind, text: &str) -> String {
    let job = Job::on(kind);
    job.post(text).success();
    job.only().replace('\u{2060}', "·")
}

/// What a reader sees outside code.
fn prose(markdown: &str) -> String {
    let (mut prose, mut is_code) = (String::new(), false);
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_code = true,
            Event::End(TagEnd::CodeBlock) => is_code = false,
            Event::Text(text) if !is_code => prose.push_str(&text),
            _ => {}
        }
    }
    prose
}

#[test]
fn alerts_are_kept_only_where_they_are_drawn() {
    let text = "> [!CAUTION]\n> Data is lost.\n\n```text\n> [!NOTE]\n```";
    assert!(posted(Kind::GitHub, text).contains(text));
    for kind in [Kind::Azure, Kind::GitLab] {
        assert!(posted(kind, text).contains(&text.replace("[!CAUTION]", "🛑 **Caution:**")));
    }
}

#[test]
fn gitlab_finds_no_reference_and_no_quick_action() {
    let text = r#"@all \#1 !2 \~bug %"v 1" \$3 \&4 &commat;x \[issue:5\] {+a+} **Old:** `@a !2` 5% of

/merge

````text
```
/close
````

<details><summary>For @all &amp; !2</summary>"#;
    let body = posted(Kind::GitLab, text);
    let expected = r#"@·all #·1 !·2 ~·bug %·"v 1" $·3 &·4 @·x [·issue:·5] {·+a+} Old:  5% of"#;
    assert!(prose(&body).contains(expected), "{body}");
    assert!(body.contains("`@a !2`") && body.contains("For @·all &amp; !·2"), "{body}");
    assert!(body.contains("\n·/close\n") && !body.contains("\n/"), "{body}");
}

#[test]
fn azure_devops_finds_no_mention_and_no_work_item() {
    let body = posted(Kind::Azure, "@<1-a> #12 !3 \\#&#8288;4 `@<1-a> #12 a@b`\n\n```\n#12\n```");
    assert!(body.contains("@·<1-a> #·12 !·3 \\#·4 `@·<1-a> #·12 a@b`\n\n```\n#·12\n```"), "{body}");
}

#[test]
fn a_block_that_is_too_long_is_cut_with_nothing_lost_and_nothing_let_out_of_code() {
    let each =
        |form: &str| (0..9000).map(|n| form.replace('N', &n.to_string())).collect::<String>();
    for text in [
        each("- `a @userN.`\n"),
        format!("> [!CAUTION]\n{}", each("> `a @userN.`\n>\n")),
        format!("- Resources: {}", each("`a @userN.`, ")),
        format!("| Who |\n| --- |\n{}", each("| `a @userN.` |\n")),
        format!("````diff\n{}````", each("+ ``` @userN.\n")),
        format!("<details><summary>All</summary>\n\n{}</details>", each("`a @userN.`\n\n")),
        format!("`{}`", each("é @userN.")),
        format!("- Diff:\n  ```\n{}  ```", each("  a @userN.\n")),
    ] {
        let job = Job::on(Kind::GitHub);
        job.post(&text).success();
        let bodies = job.ours();
        assert!(bodies.len() > 1);
        for body in &bodies {
            let prose = prose(body);
            assert!(!prose.contains('@') && prose.contains("this run"), "{:.60}", text);
            assert_eq!(body.matches("<details>").count(), body.matches("</details>").count());
        }
        assert_eq!(bodies.concat().matches('@').count(), 9000);
    }
}

#[test]
fn any_markdown_fits() {
    let scraps: Vec<_> =
        "`|```|\n|\n\n|> |- |    |\t|é|@a|#1|&|&amp;|\\|/|**|[!NOTE]|<details>|<b|[a]: b| "
            .split('|')
            .collect();
    let (job, mut random) = (Job::on(Kind::Azure), fastrand::Rng::with_seed(1));
    for _ in 0..12 {
        let few: Vec<_> = (0..6).map(|_| random.choice(&scraps).unwrap()).collect();
        let text: String = (0..70_000).map(|_| **random.choice(&few).unwrap()).collect();
        job.post(&text).success();
    }
    Job::on(Kind::GitHub).post(&"a".repeat(4_000_000)).failure().says("would take");
}
