//! The error codes that mean "later", by what is to be waited for. Each row names its source:
//! "recorded" is traffic of real Azure, and "model-labelled" has no source that was checked.

/// Another operation holds the resource or a relative. So does any code that ends in `InProgress`.
pub(crate) const BUSY: &[&str] = &[
    "ConflictingConcurrentWriteNotAllowed", // pulumi-azure-native, `shouldRetryConflict`
    "ConflictingDatabaseOperation",         // recorded
    "ConflictingServerOperation",           // model-labelled
    "DeploymentActive",                     // Azure/bicep#14369
    "ReferencedResourceNotProvisioned",     // recorded
    "RetryableError",                       // recorded
    "RetryableErrorDueToAnotherOperation",  // recorded
    "ServerIsBusy",                         // recorded
    "ServiceLocked",                        // API Management, recorded
    "StorageAccountIsNotProvisioned",       // model-labelled
    "TransientError",                       // pulumi-azure-native, `shouldRetryConflict`
];

/// The same, where the code is a general one: a message that has all the words of a row.
pub(crate) const BUSY_WORDS: &[&[&str]] = &[
    &["operation", "in progress"], // Cosmos DB's 412, terraform-provider-azurerm#15842
    &["busy", "previous"],         // Redis, recorded
    &["another operation"],        // model-labelled
    &["exclusive lock"],           // Cosmos DB's 412
];

/// What the request refers to has not arrived everywhere yet.
pub(crate) const NOT_READY: &[&str] = &[
    "FailedIdentityOperation",          // model-labelled
    "InvalidResourceReference",         // model-labelled
    "ManagedEnvironmentNotProvisioned", // model-labelled
    "PrincipalNotFound",                // recorded
    "ReferencedResourceNotProvisioned", // recorded
];

/// What used the resource has not let go of it yet.
pub(crate) const IN_USE: &[&str] = &[
    "CannotDeleteResource",                     // recorded
    "InUseNetworkSecurityGroupCannotBeDeleted", // model-labelled
    "InUseRouteTableCannotBeDeleted",           // model-labelled
    "InUseSubnetCannotBeDeleted",               // recorded
    "NicInUse",                                 // model-labelled
    "NicReservedForAnotherVm",                  // model-labelled
    "PublicIPAddressCannotBeDeleted",           // model-labelled
];

/// An operation that ends with one of these often passes when it is started again.
pub(crate) const WORTH_RESTARTING: &[&str] = &["Conflict", "InternalServerError"];

/// The subscription is not registered for a resource provider. The list is that of the Azure SDK
/// for Go, in `policy_register_rp.go`.
pub(crate) const UNREGISTERED: &[&str] = &[
    "MissingRegistrationForResourceProvider",
    "MissingSubscriptionRegistration",
    "Subscription Not Registered",
    "SubscriptionNotRegistered",
];
