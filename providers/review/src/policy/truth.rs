//! Kleene's three values, and a fourth for a failure.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Truth {
    True,
    False,
    Unknown,
    /// A function has failed.
    Failed,
}

impl Truth {
    /// False wins, and a failure counts only if nothing could have kept Azure from reaching it.
    pub(super) fn all(truths: impl IntoIterator<Item = Self>) -> Self {
        let mut whole = Self::True;
        for truth in truths {
            whole = match (truth, whole) {
                (Self::False, _) => return Self::False,
                (Self::True, _) | (_, Self::Unknown) => whole,
                _ => truth,
            };
        }
        whole
    }

    pub(super) fn any(truths: impl IntoIterator<Item = Self>) -> Self {
        !Self::all(truths.into_iter().map(|it| !it))
    }
}

impl std::ops::Not for Truth {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::True => Self::False,
            Self::False => Self::True,
            other => other,
        }
    }
}

impl From<bool> for Truth {
    fn from(holds: bool) -> Self {
        if holds { Self::True } else { Self::False }
    }
}

impl From<Option<bool>> for Truth {
    fn from(holds: Option<bool>) -> Self {
        holds.map_or(Self::Unknown, Self::from)
    }
}
