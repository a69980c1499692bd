//! Takes the prefix sums of random values.

use anyhow::Result;
use clap::Parser;
use examples::host::{self, Device, Scales};
use examples::scan::launcher::{on_gpu, on_threads};
use examples::scan::{Quad, serial};

/// Takes the prefix sums of 4,000,000 values, on CPU threads and on a GPU
#[derive(Parser)]
struct Args {
    #[command(flatten)]
    scales: Scales,
}

fn main() -> Result<()> {
    let (args, device) = (Args::parse(), Device::open()?);
    for scale in args.scales.iter() {
        let mut random = fastrand::Rng::with_seed(1);
        let input =
            Vec::from_iter((0..1_000_000 * scale).map(|_| Quad([(); 4].map(|()| random.u32(..)))));
        println!("{} values", 4 * input.len());
        let on_gpu = |device: &Device| on_gpu(device, &input);
        host::compare(&serial(&input).collect(), on_threads(&input)?, device.as_ref(), on_gpu)?;
    }
    Ok(())
}
