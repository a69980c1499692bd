//! Users cannot add a scope or a space, because each backend must know them all.

#[derive(Clone, Copy)]
struct Mine;

impl device_atomic::Scope for Mine {}
impl device_atomic::Space for Mine {}

fn main() {}
