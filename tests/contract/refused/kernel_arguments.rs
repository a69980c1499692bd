use device_atomic::prelude::*;

#[kernel]
fn scale(_item: Item, _values: &[f32], _factor: f32, _out: Output<f32>) {}

#[kernel]
unsafe fn risky() {}

fn wrong(cpu: &Executor, values: Buffer<f32>, mut out: Buffer<f32>, words: Buffer<u32>) {
    let _too_few = scale::launch(cpu, Strided(1), &values, &mut out);
    let _too_many = scale::launch(cpu, Strided(1), &values, 2.0, &mut out, 1);
    let _swapped = scale::launch(cpu, Strided(1), 2.0, &values, &mut out);
    let _other_element = scale::launch(cpu, Strided(1), &words, 2.0, &mut out);
    let _not_mutable = scale::launch(cpu, Strided(1), &values, 2.0, &out);
    let _on_the_host = scale::launch(cpu, Strided(1), &[1.0], 2.0, &mut out);
}

fn unsafe_kernel(cpu: &Executor) {
    let _ = risky::launch(cpu, Strided(1));
}

fn main() {}
