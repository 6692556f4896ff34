//! Stack loading, planning, execution and state for cairn.
