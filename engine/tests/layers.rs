//! The engine's modules import each other in no circle, and none knows of Azure.
#![cfg(test)]

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;

/// Each source file's top-level module, path and text, less its tests.
fn sources() -> Vec<(String, String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let source = |path: std::path::PathBuf| {
        let name = path.strip_prefix(&root).unwrap().with_extension("");
        let text = fs_err::read_to_string(&path).unwrap();
        let text = text.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned();
        let module = name.iter().next().unwrap().to_string_lossy().into_owned();
        (!name.iter().any(|part| part == "tests"))
            .then(|| (module, path.display().to_string(), text))
    };
    files.filter(|path| path.is_file()).filter_map(source).collect()
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    let (path, word) =
        (Regex::new(r"crate::(\w+|\{[^;]*\})").unwrap(), Regex::new(r"\w+").unwrap());
    let mut imports = BTreeMap::<String, BTreeSet<String>>::new();
    for (module, _, text) in sources() {
        let code: String = text.lines().filter(|line| !line.trim().starts_with("//")).collect();
        let named =
            path.captures_iter(&code).flat_map(|it| word.find_iter(it.get(1).unwrap().as_str()));
        let others = named.map(|it| it.as_str().to_owned()).filter(|other| *other != module);
        imports.entry(module.clone()).or_default().extend(others);
    }
    assert!(imports["deployment"].contains("plan"));
    // What is left once every module that needs nothing more is peeled off is in a circle.
    while let Some(leaf) =
        imports.iter().find(|(_, needs)| needs.iter().all(|it| !imports.contains_key(it)))
    {
        imports.remove(&leaf.0.clone());
    }
    assert_eq!(imports, BTreeMap::new());
}

#[test]
fn nothing_names_azure() {
    let azure =
        Regex::new(r"\b[Aa]zure(\b|[A-Z])|Microsoft\.|/subscriptions/|resourceGroups|\bARM_")
            .unwrap();
    let naming = sources().into_iter().filter(|(_, _, text)| azure.is_match(text));
    assert_eq!(naming.map(|(_, path, _)| path).collect::<Vec<_>>(), [""; 0]);
}
