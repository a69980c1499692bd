//! The manual's first example. Its text and its report must stand there as they do here.

use device_atomic::{prelude::*, sim};

fn hand_over<S: Scope>(item: Item, value: &DeviceAtomic<u32>, ready: &DeviceAtomic<bool, S>) {
    if item.block_index() == 0 {
        value.store(42, Relaxed);
        ready.store(true, Release);
    } else {
        ready.wait(false, Acquire);
        assert_eq!(value.load(Relaxed), 42);
    }
}

fn two_blocks<S: Scope>(gpu: &sim::Gpu) {
    let (value, ready) = (DeviceAtomic::new(0), DeviceAtomic::new(false));
    // SAFETY: `S` must include both blocks. The simulator checks that.
    let ready = unsafe { ready.assume::<S, space::Generic>() };
    gpu.launch(NdRange::covering(2, 1).unwrap(), |item| hand_over(item, &value, ready));
}

#[test]
fn the_manual_tells_it_as_it_is() {
    sim::check(two_blocks::<Device>);
    let report = sim::Checker::new().run(two_blocks::<Block>).unwrap_err().to_string();
    let code = include_str!("story.rs").split_once("\n\n").unwrap().1.split("#[test]").next();
    for text in [code.unwrap(), &report.replace('\\', "/")] {
        assert!(include_str!("../../../docs/simulator.md").contains(text), "it lacks:\n{text}");
    }
}
