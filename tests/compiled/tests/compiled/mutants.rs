//! The control of the proofs. Each ordering and scope of the compiled code is weakened in turn, and the
//! search must then find a fault.

use device_atomic_sim::ptx::{Device, Launch, Module};
use device_atomic_sim::schedule::Search;
use device_atomic_sim::{FaultKind, Report, Settings, Shape};
use std::sync::Arc;

const PTX: &str = include_str!(env!("KERNEL_PTX"));

/// One of an entry point's parameters.
#[derive(Clone, Copy)]
enum Argument {
    /// A buffer with these words, and then zeros.
    Buffer(&'static [u64]),
    Number(u64),
}

use Argument::{Buffer, Number};

/// The first fault in any execution of the kernel `name`.
fn search(module: &Arc<Module>, name: &str, arguments: &[Argument]) -> Option<Report> {
    let mut search = Search::default();
    let (grid, block, cluster) = ([2, 1, 1], [2, 1, 1], [1; 3]);
    let shape = Shape { grid, block, cluster, shared_bytes: 0, is_cooperative: false };
    loop {
        // A device keeps its clock, which a backoff reads.
        let mut device = Device::new();
        let kernel = &device.load(module).unwrap().kernel(name).unwrap();
        let word = |&argument| match argument {
            Number(number) => number.to_le_bytes(),
            Buffer(first) => {
                let address = device.allocate(64).unwrap();
                device.fill(address, 0, 64).unwrap();
                device.write(address, bytemuck::cast_slice(first)).unwrap();
                address.to_le_bytes()
            }
        };
        let bytes = Vec::from_iter(arguments.iter().flat_map(word));
        let outcome = device.launch(Launch {
            kernel,
            shape,
            arguments: &bytes,
            settings: &Settings::DEFAULT,
            scheduler: &search.launch(),
            tolerates: &|_| false,
            probe: None,
        });
        if let Some(fault) = outcome.warnings.into_iter().chain(outcome.result.err()).next() {
            return Some(fault);
        }
        if !search.advance().unwrap() {
            return None;
        }
    }
}

/// The weaker forms of the instruction `opcode`, which has its qualifiers.
fn weakenings(opcode: &str) -> impl Iterator<Item = String> {
    let changes = [
        (".gpu", ".cta"),
        (".acquire", ".relaxed"),
        (".release", ".relaxed"),
        (".acq_rel", ".acquire"),
        (".acq_rel", ".release"),
    ];
    changes
        .into_iter()
        .filter(|it| opcode.contains(it.0))
        .map(|(old, new)| opcode.replace(old, new))
}

/// The module without its other entry points, which would be parsed again for each weakening.
fn only(name: &str) -> String {
    let (mut kept, mut is_skipping, mut previous) = (String::new(), false, "");
    for line in PTX.split_inclusive('\n') {
        is_skipping |= line.starts_with(".visible .entry ") && !line.contains(&format!(" {name}("));
        kept.extend((!is_skipping).then_some(line));
        // A declaration ends with a semicolon, and a definition on the line after this comment.
        is_skipping &= line != ";\n" && !previous.ends_with("// -- End function\n");
        previous = line;
    }
    kept
}

/// One of the `launches` must show each. Returns how many weakenings were tried. It skips the instructions that no execution reaches.
fn each_is_reported(name: &str, launches: &[impl AsRef<[Argument]>]) -> usize {
    let ptx = only(name);
    let start = ptx.find(&format!(".entry {name}(")).unwrap();
    let end = start + ptx[start..].find("// -- End function").unwrap();
    let mut tried = 0;
    for (at, _) in ptx[start..end].match_indices(".gpu") {
        let is_part = |letter: char| letter.is_alphanumeric() || "._:".contains(letter);
        let first = ptx[..start + at].rfind(|it| !is_part(it)).unwrap() + 1;
        let opcode = ptx[first..].split(|it| !is_part(it)).next().unwrap();
        let after = first + ptx[first..].find(';').unwrap();
        let with = |text: String| {
            let module = Arc::new(Module::parse(&text).unwrap());
            launches.iter().find_map(|arguments| search(&module, name, arguments.as_ref()))
        };
        if with([&ptx[..first], "trap", &ptx[after..]].concat()).is_none() {
            continue;
        }
        for weaker in weakenings(opcode) {
            // The compiler may have made a copy that three threads cannot race with. A weaker source
            // would change all the copies.
            let fault = with([&ptx[..first], &weaker, &ptx[first + opcode.len()..]].concat())
                .or_else(|| with(ptx.replace(opcode, &weaker)));
            let expected = [FaultKind::DataRace, FaultKind::NarrowScope, FaultKind::Panic];
            let is_reported = fault.as_ref().is_some_and(|it| expected.contains(&it.kind()));
            assert!(is_reported, "{name}: {weaker} in {}: {fault:?}", &ptx[first..after]);
            tried += 1;
        }
    }
    println!("{name}: {tried} weakenings are reported");
    tried
}

const ZEROS: Argument = Buffer(&[]);

#[test]
fn each_weakening_of_a_mutex_is_reported() {
    for name in ["mutex_with", "mutex_lock", "mutex_try"] {
        assert!(each_is_reported(name, &[[ZEROS]]) >= 5);
    }
}

#[test]
fn each_weakening_of_a_semaphore_a_latch_or_the_grid_barrier_is_reported() {
    assert!(each_is_reported("semaphore", &[[Buffer(&[u64::MAX]), ZEROS]]) >= 6);
    assert!(each_is_reported("latch", &[[Buffer(&[3]), ZEROS]]) >= 6);
    assert!(each_is_reported("grid_barrier", &[[ZEROS, ZEROS]]) >= 8);
}

#[test]
fn each_weakening_of_a_queue_is_reported() {
    // Its ends, its count, and a slot that holds 8.
    let full = Buffer(&[1 << 32 | 1, 1, 8 << 32 | 1]);
    let launch = |pushers, queue| [Number(pushers), queue, ZEROS, Number(3)];
    let launches = (0..8).flat_map(|pushers| [launch(pushers, ZEROS), launch(pushers, full)]);
    assert!(each_is_reported("queue", &Vec::from_iter(launches)) >= 16);
}
