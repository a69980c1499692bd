//! The constants through which a platform reads the scope and space marker types.

/// The scopes, narrowest first. A platform widens those that it lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ScopeKind {
    Thread,
    Warp,
    Block,
    Cluster,
    Device,
    System,
}

/// Names a scope's kind. It also seals `Scope`.
pub trait ScopeMarker: 'static {
    #[doc(hidden)]
    const __SCOPE: ScopeKind;
}

/// The address spaces that a caller can promise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SpaceKind {
    Generic,
    Global,
    Shared,
}

/// Names a space's kind. It also seals `Space`.
pub trait SpaceMarker: 'static {
    #[doc(hidden)]
    const __SPACE: SpaceKind;
}
