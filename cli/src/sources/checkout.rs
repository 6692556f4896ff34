//! The working tree of a git repository, and nothing outside it.

use std::io;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};

use cairn_engine::files::{Disk, Files};
use cairn_engine::files::{Hidden, Reader, walk_disk};

/// Files on disk, for a stack that is not trusted: a pull request may come from anyone.
#[derive(Clone)]
pub(crate) struct Checkout {
    root: PathBuf,
    working_directory: PathBuf,
}

impl Checkout {
    /// The repository that the working directory is in.
    pub(crate) fn around_here() -> io::Result<Self> {
        let up = output_of(git().args(["rev-parse", "--show-cdup"]))?;
        let working_directory = fs_err::canonicalize(".")?;
        let root = fs_err::canonicalize(Path::new(".").join(String::from_utf8_lossy(&up).trim()))?;
        Ok(Self { root, working_directory })
    }

    pub(super) fn top(&self) -> &Path {
        &self.root
    }

    /// A path from the repository's root, by its spelling alone. Links are not looked at.
    pub(crate) fn inside(&self, path: &Path) -> io::Result<PathBuf> {
        let mut whole = self.working_directory.clone();
        for component in path.components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => _ = whole.pop(),
                other => whole.push(other),
            }
        }
        let inside = whole.strip_prefix(&self.root).ok().filter(|inside| !is_private(inside));
        inside.map(Path::to_owned).ok_or_else(|| off_limits(path))
    }

    /// Where a path really leads, if that may be read.
    fn admit(&self, path: &Path) -> io::Result<PathBuf> {
        self.inside(path)?;
        let unreadable = |error: io::Error| {
            io::Error::new(error.kind(), format!("cannot read `{}`: {error}", path.display()))
        };
        let real = std::fs::canonicalize(Path::new(".").join(path)).map_err(unreadable)?;
        self.inside(&real).map(|_| real).map_err(|_| off_limits(path))
    }
}

impl Files for Checkout {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        Disk.read(&self.admit(path)?)
    }

    fn open(&self, path: &Path) -> io::Result<Reader> {
        Disk.open(&self.admit(path)?)
    }

    fn walk(&self, folder: &Path, hidden: Hidden) -> io::Result<Vec<PathBuf>> {
        let real = self.admit(folder)?;
        let skips = |name: &Path| hidden.skips(name) || self.inside(&real.join(name)).is_err();
        walk_disk(&real, &skips, &|link| self.admit(&folder.join(link)).map(drop))
    }
}

/// `.git` holds a CI job's token, and `.cairn` the key file.
pub(super) fn is_private(inside: &Path) -> bool {
    let is_under = |name| inside.iter().any(|part| part.eq_ignore_ascii_case(name));
    is_under(".git") || (is_under(".cairn") && !inside.to_string_lossy().ends_with(".state.json"))
}

pub(super) fn off_limits(path: &Path) -> io::Error {
    let message = format!(
        "`{}` leads outside the repository's own files, which --base forbids",
        path.display()
    );
    io::Error::new(io::ErrorKind::PermissionDenied, message)
}

/// The commit that is checked out in the working directory.
pub(crate) fn head_commit() -> Option<String> {
    let commit = output_of(git().args(["rev-parse", "--verify", "--quiet", "HEAD"])).ok()?;
    Some(String::from_utf8_lossy(&commit).trim().to_owned())
}

/// git, kept from fetching what a partial clone lacks.
pub(super) fn git() -> Command {
    let mut command = Command::new("git");
    command.env("GIT_NO_LAZY_FETCH", "1").stdin(Stdio::null());
    command
}

pub(super) fn output_of(command: &mut Command) -> io::Result<Vec<u8>> {
    let output =
        command.output().map_err(|error| io::Error::other(format!("cannot run git: {error}")))?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(io::Error::other(format!("git says: {}", complaint.trim())));
    }
    Ok(output.stdout)
}
