//! A local Azure Resource Manager for cairn.
