use device_atomic::prelude::*;

#[kernel]
fn two(_first: Output<u32>, _second: &[DeviceAtomic<u32>]) {}

#[kernel]
fn copy(_from: &[u32], _to: Output<u32>) {}

fn twice(cpu: &Executor, mut buffer: Buffer<u32>) {
    let _ = two::launch(cpu, Strided(1), &mut buffer, &mut buffer);
    let _ = copy::launch(cpu, Strided(1), &buffer, &mut buffer);
}

fn a_part_outlives_its_buffer(buffer: Buffer<u32>) {
    let part = buffer.slice(..).unwrap();
    drop(buffer);
    let _ = part.to_vec();
}

fn a_part_is_swapped_out_of_its_borrow(mut owned: Buffer<u32>, mut other: Buffer<u32>) {
    std::mem::swap(&mut *owned, &mut *other.slice_mut(..).unwrap());
}

type Kept = Output<'static, u32>;

#[kernel]
fn keeps(_out: Kept) {}

fn main() {}
