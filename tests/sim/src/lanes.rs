//! The kernels with which a GPU checks blocks, warps and a thread's own order.

use crate::grid;
use device_atomic::DeviceCell;
use device_atomic::Ordering::Relaxed;
use device_atomic::sim::Checker;
use gpu_tests::lanes::{ALWAYS, DYNAMIC_BYTES, Ending, Job, OPTIMIZED, Report, Scratch};

#[test]
fn each_ends_as_it_does_on_a_gpu() {
    let mut wrong = Vec::new();
    for (test, width) in ALWAYS.iter().chain(OPTIMIZED).flat_map(|test| [(test, 32), (test, 64)]) {
        let result = Checker::new().warp_width(width).seed(width.into()).schedules(3).run(|gpu| {
            let (report, mut scratch) = (Report::default(), [Scratch([0; 4096])]);
            let scratch = DeviceCell::from_mut_slice(&mut scratch);
            gpu.shared_bytes(DYNAMIC_BYTES as usize).launch(grid(1, 70), |item| {
                Job { item, report: &report, scratch }.run(test.body);
            });
            assert_eq!(report.failed_line.load(Relaxed), 0, "a check failed at this line");
            assert_eq!(report.finished.load(Relaxed), 70);
        });
        let report = result.err().map(|fault| fault.to_string());
        let is_right = match test.ending {
            Ending::Passes => report.is_none(),
            Ending::Fails => report.is_some(),
            Ending::Panics(words, _) => report.as_ref().is_some_and(|text| text.contains(words)),
        };
        if !is_right {
            wrong.push(format!("{} with {width} lanes: {}", test.name, report.unwrap_or_default()));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
