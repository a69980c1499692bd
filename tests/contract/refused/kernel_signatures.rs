use device_atomic::prelude::*;

#[kernel]
fn mutable(_values: &mut [u32]) {}

#[kernel]
fn generic<T>(_values: &[T]) {}

#[kernel]
fn opaque(_value: impl Copy) {}

#[kernel]
fn forever(_values: &'static [u32]) {}

#[kernel]
fn returns() -> u32 {
    0
}

#[kernel]
async fn later() {}

#[kernel]
fn conditional(#[cfg(unix)] _value: u32) {}

#[kernel]
struct NotAFunction;

impl NotAFunction {
    #[kernel]
    fn method(&self) {}
}

fn main() {}
