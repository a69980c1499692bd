//! A backend knows every scope and space.

#[derive(Clone, Copy)]
struct Mine;

impl device_atomic::Scope for Mine {}
impl device_atomic::Space for Mine {}

fn main() {}
