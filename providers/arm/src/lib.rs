//! The Azure Resource Manager client of cairn.
