//! Property paths.

use cairn_engine::path::{PropertyPath, Segment};

const PIECES: &[&str] =
    &["a", "b", ".", "[", "]", "[\"", "\"]", "\"", "\\", "*", "[*]", "[0]", "é", " "];

pub fn check(bytes: &[u8]) -> bool {
    let (one, other) = super::halves(bytes);
    let (one, other) = (super::text(one, PIECES), super::text(other, PIECES));
    reads_back(&PropertyPath::of(&one).index(bytes.len()).key(&other));

    let Ok(path) = one.parse::<PropertyPath>() else { return false };
    reads_back(&path);
    let longer = path.key(&other);
    assert!(path.covers(&longer) && !longer.covers(&path) && longer.overlaps(&path), "{longer}");
    true
}

fn reads_back(path: &PropertyPath) {
    // The syntax has no way to end a quoted key with a backslash.
    if !path.0.iter().any(|segment| matches!(segment, Segment::Key(key) if key.ends_with('\\'))) {
        assert_eq!(path.to_string().parse().as_ref(), Ok(path));
    }
}
