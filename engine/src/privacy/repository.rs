//! Which files are private: those that git ignores, and those outside the repository.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Seek, Write};
use std::path::{Component, Path, PathBuf};
use std::process::Command;

/// `.git` holds a CI job's token, and `.cairn` the key file.
const PRIVATE_FOLDERS: [&str; 2] = [".git", ".cairn"];

/// Those of `paths`, which start at `folder`, that are private. With no repository around it,
/// `folder` stands for one.
pub(crate) fn private_among<'a>(
    folder: &Path,
    paths: impl Iterator<Item = &'a PathBuf>,
) -> HashSet<PathBuf> {
    let paths: HashSet<_> = paths.collect();
    if paths.is_empty() {
        return HashSet::new();
    }
    let folder = resolved(&Path::new(".").join(folder));
    let top = repository_of(&folder).unwrap_or(&folder);
    let mut private = HashSet::new();
    let mut by_repository = BTreeMap::<_, Vec<_>>::new();
    for path in paths {
        let real = resolved(&folder.join(path));
        let is_open = real.strip_prefix(top).is_ok_and(|inside| {
            !inside
                .iter()
                .any(|part| PRIVATE_FOLDERS.iter().any(|it| part.eq_ignore_ascii_case(it)))
        });
        if !is_open {
            private.insert(path.clone());
        } else if let Some(repository) = repository_of(&real) {
            // A submodule has rules of its own.
            by_repository.entry(repository.to_owned()).or_default().push((path, real));
        }
    }
    for (repository, files) in by_repository {
        let ignored = ignored(&repository, files.iter().map(|(_, real)| real));
        // If git cannot tell, none is shown.
        let is_private = |real: &Path| {
            ignored.as_ref().ok().is_none_or(|ignored| ignored.contains(&*real.to_string_lossy()))
        };
        private.extend(files.iter().filter(|it| is_private(&it.1)).map(|it| it.0.clone()));
    }
    private
}

/// Whether a commit could take `file` in. With no repository around it, `folder` may become one.
pub(crate) fn may_be_committed(folder: &Path, file: &Path) -> bool {
    let [folder, file] = [folder, file].map(|it| {
        let path = std::path::absolute(Path::new(".").join(it)).unwrap_or_default();
        // The file need not exist yet, and a link may lead to its folder.
        match path.parent().zip(path.file_name()) {
            Some((parent, name)) if !path.exists() => resolved(parent).join(name),
            _ => resolved(&path),
        }
    });
    match repository_of(&file) {
        Some(repository) => {
            !ignored(repository, [&file].into_iter()).is_ok_and(|it| !it.is_empty())
        }
        None => file.starts_with(folder),
    }
}

fn repository_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

/// Where a path really leads. A file of a saved plan need not be on disk.
fn resolved(path: &Path) -> PathBuf {
    fs_err::canonicalize(path).unwrap_or_else(|_| {
        path.components().fold(PathBuf::new(), |mut whole, component| {
            match component {
                Component::ParentDir => _ = whole.pop(),
                other => whole.push(other),
            }
            whole
        })
    })
}

fn ignored<'a>(
    repository: &Path,
    files: impl Iterator<Item = &'a PathBuf>,
) -> io::Result<HashSet<String>> {
    // A file, unlike a pipe, cannot fill up while git waits for its answers to be read.
    let mut list = tempfile::tempfile()?;
    let names: String = files.map(|file| format!("{}\0", file.display())).collect();
    list.write_all(names.as_bytes())?;
    list.rewind()?;
    let mut git = Command::new("git");
    let answer =
        git.current_dir(repository).args(["check-ignore", "-z", "--stdin"]).stdin(list).output()?;
    match answer.status.code() {
        // 1 means that none is ignored.
        Some(0 | 1) => Ok(String::from_utf8_lossy(&answer.stdout)
            .split_terminator('\0')
            .map(str::to_owned)
            .collect()),
        _ => Err(io::Error::other("git could not check the files")),
    }
}
