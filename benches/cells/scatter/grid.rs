//! Times a `GridScatter`, through an executor and with default settings.

use super::measure::Bench;
use super::rows::Case;
use anyhow::{Result, ensure};
use benches::cells::grid::*;
use device_atomic::Strided;
use harness::cudarc::driver::CudaSlice;
use harness::median;
use std::collections::BTreeMap;

impl Bench<'_> {
    /// Adds the rate of each type of cell to `rates`.
    pub fn measure_grid(
        &self,
        case: &Case,
        (indices, sums): (&CudaSlice<u32>, &CudaSlice<i32>),
        rates: &mut BTreeMap<String, f64>,
    ) -> Result<()> {
        let (executor, len) = (&self.executor, case.row.cells as usize);
        let (indices, sums) = (executor.borrow(indices)?, executor.borrow(sums)?);
        macro_rules! measure {
            ($name:literal, $add:ident, $check:ident, $width:literal) => {
                // A small card has no room for 2^26 exact sums, and leaves their rates blank.
                if let Ok(mut cells) = executor.zeros(len) {
                    let seconds = median(|| {
                        cells = executor.zeros(0)?;
                        cells = executor.zeros(len)?;
                        let (shape, mut wrong) =
                            (Strided(indices.len() / $width), executor.zeros(1)?);
                        let seconds =
                            self.time(|| Ok($add::launch(executor, shape, &mut cells, &indices)?))?;
                        $check::launch(executor, Strided(len), &mut cells, &sums, &mut wrong)?;
                        ensure!(
                            wrong.to_vec()? == [0],
                            "{} on `{}` left cells wrong",
                            $name,
                            case.row.label()
                        );
                        Ok(seconds)
                    })?;
                    rates.insert($name.into(), indices.len() as f64 / seconds / 1e9);
                }
            };
        }
        measure!("u32_grid", add_u32, check_u32, 1);
        measure!("fixed_grid", add_fixed, check_fixed, 1);
        measure!("exact_grid", add_exact, check_exact, 1);
        if case.row.is_embedding() {
            measure!("f32_grid", add_rows, check_f32, 4);
        } else {
            measure!("f32_grid", add_f32, check_f32, 1);
        }
        Ok(())
    }
}
