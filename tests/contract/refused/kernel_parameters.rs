use device_atomic::AppendBuffer;
use device_atomic::prelude::*;

#[derive(Clone, Copy)]
struct View<'a>(&'a u32);

#[kernel]
fn reference_in_a_struct(_view: View) {}

#[kernel]
fn vector(_values: Vec<u32>) {}

#[kernel]
fn narrow_scope(_total: &DeviceAtomic<u32, Block>) {}

#[kernel]
fn owns_the_list(_list: AppendBuffer<u32>) {}

fn buffer_of_references(cpu: &Executor) {
    let _ = cpu.upload(&[&1]);
}

fn main() {}
