//! The std, random and tls packages of cairn.
