//! The loader as a whole, and the plan of what it loads.

use super::loading::{load, outputs};

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "\nvariables:\n  a: ", "\n  b: ", "\noutputs:\n  o: ", "\nconfig:\n  c: ", "\nconfiguration:\n  c: ",
    "\nresources:\n  r:\n    type: pulumi:Stash", "\n  s:\n    type: random:RandomPet",
    "\n    properties:\n      input: ", "\n    options:\n      ", "\n    get: ", "\n  pulumi:autonaming: ",
    "\n    ", "\n      ", "\n        ", "- ", "[", "]", "{", "}", ", ", ": ", "\"", "|\n", "&x ", "*x",
    "<<: ", "!t ", "\t", "# ", "\n---\n", "é", "\u{a0}", "1", "0x1", "true", "${a}", "\"${b.c[0]}\"", "$<c>",
    "${r}", "${s.id}", "fn::join: ", "fn::split: ", "fn::select: ", "fn::secret: ", "fn::toJSON: ",
    "fn::invoke: ", "function: std:upper", "fn::std:substr: ", "fn::assetArchive: ", "fn::stringAsset: ",
    "type: ", "items: ", "default: ", "secret: true", "secure: ", "pattern: ", "parent: ", "dependsOn: ",
    "aliases: ", "ignoreChanges: ", "customTimeouts: ", "create: ", "protect: ", "provider: ",
];

pub fn check(bytes: &[u8]) -> bool {
    let text = super::text(bytes, PIECES).replace('\r', "");
    let clean = reading(text.clone().into());
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let saved = reading(windows.encode_utf16().flat_map(u16::to_le_bytes).collect());
    // YAML looks 1024 characters ahead for a key's colon, so in a long text a fault may move.
    let may_differ = windows.len() > 1000 && saved.is_err() && clean.is_err();
    assert!(saved == clean || may_differ, "{text:?} gives {clean:?} or {saved:?}");
    clean.is_ok()
}

/// The outputs of a file, or the lines of its faults. Those must lie inside it.
fn reading(file: Vec<u8>) -> Result<String, Vec<usize>> {
    let deployment = load(file, "");
    let stack = &deployment.stack;
    let faults = match outputs(&deployment) {
        Ok(outputs) => return Ok(format!("{outputs:?}")),
        Err(faults) => faults,
    };
    let line = |span: cairn_engine::diagnostic::Span| {
        let source = &stack.sources[span.source as usize];
        assert!(source.text.get(span.start as usize..span.end as usize).is_some(), "{faults:?}");
        assert_eq!(source.masked().len(), source.text.len());
        let line = stack.locate(span).1;
        assert_eq!(line, source.text[..span.start as usize].matches('\n').count() + 1);
        line
    };
    Err(faults.iter().filter_map(|fault| fault.span).map(line).collect())
}
