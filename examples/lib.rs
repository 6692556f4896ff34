//! The example stacks, embedded. They are a package of their own so that they travel with the
//! published `cairn`.

/// One example's folder.
pub struct Example {
    pub name: &'static str,
    pub summary: &'static str,
    /// Each file's name and content.
    pub files: &'static [(&'static str, &'static [u8])],
}

macro_rules! example {
    ($name:literal, $summary:literal, [$($file:literal),+]) => {
        Example {
            name: $name,
            summary: $summary,
            files: &[$(($file, include_bytes!(concat!($name, "/", $file)))),+],
        }
    };
}

/// Every example.
pub const ALL: &[Example] = &[
    example!(
        "quickstart",
        "A group, a Fleet, an orchestrator and a deployment (azure-native)",
        ["Pulumi.yaml", "sandbox.json"]
    ),
    example!(
        "batch",
        "A Batch account with its storage and a pool (classic azure)",
        ["Pulumi.yaml"]
    ),
    example!(
        "estate",
        "Teams with their networks, in dev and prod: loops, conditions and a component",
        ["Pulumi.yaml", "Pulumi.prod.yaml", "team.yaml"]
    ),
];
