//! The azure-native package of cairn.
