//! Operations whose scope is chosen at run time, so that a test can vary it.

use device_atomic::{DeviceAtomic, Ordering, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    Thread,
    Warp,
    Block,
    Cluster,
    Device,
    System,
}

/// Evaluates `$body` with `$marker` as the type for `$scope`.
macro_rules! with_scope {
    ($scope:expr, $marker:ident => $body:expr) => {
        $crate::scoped::with_scope!($scope, $marker => $body; Thread Warp Block Cluster Device System)
    };
    ($scope:expr, $marker:ident => $body:expr; $($name:ident)*) => {
        match $scope {
            $($crate::scoped::Scope::$name => {
                type $marker = device_atomic::scope::$name;
                $body
            })*
        }
    };
}

/// Evaluates `$body` with `$cell` viewed at `$scope`.
macro_rules! at_scope {
    ($scope:expr, $cell:expr, |$view:ident| $body:expr) => {
        $crate::scoped::with_scope!($scope, Marker => {
            let $view = $crate::scoped::view::<_, Marker>(&$cell);
            $body
        })
    };
}

pub(crate) use {at_scope, with_scope};

pub fn view<T: Value, S: device_atomic::Scope>(cell: &DeviceAtomic<T>) -> &DeviceAtomic<T, S> {
    // SAFETY: these tests run only in the simulator, which stops at an access that would race.
    unsafe { cell.assume() }
}

#[track_caller]
pub fn fence(scope: Scope, order: Ordering) {
    with_scope!(scope, Marker => device_atomic::fence::<Marker>(order));
}
