//! The embedded catalog of azure-native types.
