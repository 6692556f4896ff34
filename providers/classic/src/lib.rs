//! The classic azure package of cairn.
