//! The control for `refused/`: similar programs that are correct, and must compile.

use device_atomic::Ordering::Relaxed;
use device_atomic::{DeviceAtomic, DeviceAtomicRef, scope::Block};
use device_atomic::{Executor, Output, Strided, kernel};

#[kernel(block = [32, 32], min_blocks = 2, name = "a_trap")]
fn scale(values: &[f32], factors: [f32; 1016], out: Output<f32>) {
    out.for_each(|(at, slot)| *slot = values[at] * factors[0]);
}

fn main() {
    let mut value = 0_u64;
    DeviceAtomicRef::new(&mut value).store(1, Relaxed);
    assert_eq!(value, 1);

    // SAFETY: one thread uses the value.
    let narrow = unsafe { DeviceAtomicRef::<u64, Block>::from_ptr(&raw mut value) };
    assert_eq!(narrow.fetch_inc(9, Relaxed), 1);
    assert_eq!(DeviceAtomic::new(2.0_f32).fetch_mul(2.0, Relaxed), 2.0);

    let cpu = Executor::cpu();
    let (values, mut out) = (cpu.upload(&[3.0]).unwrap(), cpu.zeros(1).unwrap());
    scale::launch(&cpu, Strided(1), &values, [2.0; 1016], &mut out).unwrap();
    assert_eq!(out.to_vec().unwrap(), [6.0]);
}
