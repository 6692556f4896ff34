//! Shared cairn state in Azure Blob Storage.
