"""Builds the embedded catalog of azure-native types."""
