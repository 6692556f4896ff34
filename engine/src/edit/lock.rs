//! Keeps two runs from editing one file at the same time.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use crate::disk;

/// An edit holds the lock for about a second at most, so a longer wait is for a run that hangs.
const PATIENCE: Duration = Duration::from_secs(30);
const PAUSE: Duration = Duration::from_millis(10);

/// Locks `path` until the result is dropped, and makes its folder.
///
/// Each save replaces the file, so the lock is on its folder, which leaves nothing behind. Where
/// a folder cannot be locked, as on Windows and NFS, it is on a file beside it.
pub(super) fn acquire(path: &Path) -> io::Result<File> {
    let folder = disk::folder_of(path);
    fs_err::create_dir_all(folder)?;
    match File::open(folder).and_then(|folder| wait_for(folder, path)) {
        Err(error) if error.kind() != io::ErrorKind::TimedOut => {
            let mut options = fs_err::OpenOptions::new();
            let beside = options.create(true).write(true).open(disk::with_suffix(path, ".lock"))?;
            wait_for(beside.into(), path)
        }
        outcome => outcome,
    }
}

fn wait_for(lock: File, path: &Path) -> io::Result<File> {
    let started = Instant::now();
    loop {
        match lock.try_lock() {
            Ok(()) => return Ok(lock),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) if started.elapsed() < PATIENCE => {
                std::thread::sleep(PAUSE)
            }
            Err(TryLockError::WouldBlock) => {
                let (path, seconds) = (path.display(), PATIENCE.as_secs());
                let message = format!(
                    "{path} cannot be edited: another process has held its lock for {seconds} s"
                );
                return Err(io::Error::new(io::ErrorKind::TimedOut, message));
            }
        }
    }
}
