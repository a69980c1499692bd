//! Writing a tiny program as PTX, and running that in the front end for compiled kernels.

use super::program::{Instruction, MAX_LEN, Op, Outcome, Program};
use super::run::Race;
use crate::bystanders::Extra;
use crate::scoped::Scope;
use device_atomic::Ordering::*;
use device_atomic_sim::ptx::{Device, Launch, Module};
use device_atomic_sim::schedule::{Random, Scheduler, Search};
use device_atomic_sim::{FaultKind, Settings, Shape};
use std::array;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

/// Where things are in the kernel's one buffer, which starts with the cells.
const RETURNED: usize = 64;
const COUNTER: usize = RETURNED + 4 * MAX_LEN;
const CONSTANT: usize = COUNTER + 4;
const PRIVATE: usize = 256;

pub struct Compiled {
    module: Arc<Module>,
    shape: Shape,
    bytes: usize,
}

impl Compiled {
    pub fn new(program: &Program, extra: Extra) -> Self {
        let Program { blocks, block_len, cluster_len, .. } = *program;
        let all = blocks + extra.blocks(block_len, cluster_len);
        let [grid, block, cluster] = [all, block_len, cluster_len].map(|len| [len, 1, 1]);
        Self {
            module: Module::parse(&kernel(program, extra)).unwrap().into(),
            shape: Shape { grid, block, cluster, shared_bytes: 0, is_cooperative: false },
            bytes: PRIVATE + 8 * program.threads.len(),
        }
    }

    /// Runs these `seeds`, or up to the first race, and adds to the `outcomes`.
    pub fn run(&self, seeds: Range<u64>, outcomes: &mut HashSet<Outcome>) -> Option<Race> {
        let mut launch = self.launcher();
        let results = seeds.map(|seed| launch(&|| Box::new(Random::new(seed, 0))));
        results
            .map(|result| result.map(|outcome| outcomes.insert(outcome)))
            .find_map(|it| Some(*it.err()?))
    }

    /// Runs each execution, or up to the first race, and adds to the `outcomes`.
    pub fn search(&self, outcomes: &mut Vec<Outcome>) -> Option<Race> {
        let (mut launch, mut search) = (self.launcher(), Search::default());
        loop {
            match launch(&search.launch()) {
                Ok(outcome) => outcomes.extend((!search.is_redundant()).then_some(outcome)),
                Err(race) => return Some(*race),
            }
            if !search.advance().unwrap() {
                return None;
            }
        }
    }

    fn launcher(
        &self,
    ) -> impl FnMut(&dyn Fn() -> Box<dyn Scheduler>) -> Result<Outcome, Box<Race>> {
        let mut device = Device::new();
        let kernel = device.load(&self.module).unwrap().kernel("program").unwrap();
        let buffer = device.allocate(self.bytes).unwrap();
        move |scheduler| {
            device.fill(buffer, 0, self.bytes).unwrap();
            device.fill(buffer + RETURNED as u64, u8::MAX, 4 * MAX_LEN).unwrap();
            let outcome = device.launch(Launch {
                kernel: &kernel,
                shape: self.shape,
                arguments: &buffer.to_le_bytes(),
                settings: &Settings::DEFAULT,
                scheduler,
                tolerates: &|_| false,
                probe: None,
            });
            let bytes = device.read(buffer, COUNTER).unwrap();
            let word = |at: usize| u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap());
            let returned =
                array::from_fn(|at| Some(word(RETURNED + 4 * at)).filter(|&it| it != !0));
            if let Some(race) = outcome.result.err().iter().chain(&outcome.warnings).next() {
                let kind = race.kind();
                assert!(matches!(kind, FaultKind::DataRace | FaultKind::NarrowScope), "{race}");
                let [later, earlier] = [0, 1].map(|nth| race.labels()[nth].0.line as usize - 1);
                return Err(Box::new(Race { later, earlier: vec![earlier], returned }));
            }
            Ok(Outcome { returned, cells: array::from_fn(|cell| word(4 * cell)) })
        }
    }
}

/// The source line of an instruction is one more than its index.
fn kernel(program: &Program, extra: Extra) -> String {
    let watched = program.watched_cells().into_iter();
    let watch: String = watched
        .map(|cell| format!("ld.relaxed.gpu.u32 %dead, [%buffer+{}];\n", 4 * cell))
        .collect();
    let mut text = String::from(
        ".version 8.6\n.target sm_90\n.file 1 \"program.cu\"\n.entry program(.param .u64 buffer) {
        .reg .u64 %buffer; .reg .u32 %block, %local, %last, %dead, %step; .reg .pred %p;
        ld.param.u64 %buffer, [buffer]; mov.u32 %block, %ctaid.x; mov.u32 %local, %tid.x;
        mov.u32 %last, 0;\n",
    );
    for (thread, (block, local)) in program.threads.iter().enumerate() {
        text +=
            &format!("setp.eq.u32 %p, %block, {block}; setp.eq.and.u32 %p, %local, {local}, %p;");
        text += &format!("@%p bra thread{thread};\n");
    }
    text += &format!("setp.lt.u32 %p, %block, {}; @%p ret;\n", program.blocks);
    text += &format!("{watch}ld.relaxed.gpu.u32 %dead, [%buffer+{COUNTER}];\n{watch}ret;\n");
    for thread in 0..program.threads.len() {
        text += &format!("thread{thread}:\n");
        for (at, code) in program.code.iter().enumerate().filter(|(_, it)| it.thread == thread) {
            text += &unrelated_work(extra, thread);
            if code.guarded {
                text += &format!("setp.eq.u32 %p, %last, 0; @%p bra after{at};\n");
            }
            text += &format!(".loc 1 {} 1\n{};\n.loc 1 99 1\n", at + 1, instruction(code, at));
            if code.op.returns() {
                text += &format!("st.u32 [%buffer+{}], %last;\n", RETURNED + 4 * at);
            }
            text += &format!("after{at}:\n");
        }
        text += "ret;\n";
    }
    text + "}"
}

fn instruction(code: &Instruction, at: usize) -> String {
    let order = match code.order {
        Acquire => "acquire",
        Release => "release",
        AcqRel => "acq_rel",
        SeqCst => "sc",
        _ => "relaxed",
    };
    let scope = match code.scope {
        Scope::System => "sys",
        Scope::Device => "gpu",
        Scope::Cluster => "cluster",
        _ => "cta",
    };
    // Half of the instructions have their older spelling, if there is one.
    let how = match (at % 2, code.op, order, scope) {
        (0, Op::Fence, "sc", "gpu") => return "membar.gl".into(),
        (0, Op::Load | Op::Store, "relaxed", "sys") => ".volatile".into(),
        (0, Op::Swap | Op::FetchAdd | Op::StoreAdd, "relaxed", "gpu") => String::new(),
        _ => format!(".{order}.{scope}"),
    };
    let (cell, bit) = (format!("[%buffer+{}]", 4 * code.cell), 1 << at);
    match code.op {
        Op::Load => format!("ld{how}.u32 %last, {cell}"),
        Op::Store => format!("st{how}.u32 {cell}, {bit}"),
        Op::Swap => format!("atom{how}.exch.b32 %last, {cell}, {bit}"),
        Op::FetchAdd => format!("atom{how}.add.u32 %last, {cell}, {bit}"),
        Op::StoreAdd => format!("red{how}.add.u32 {cell}, {bit}"),
        Op::UnusedAdd => format!("atom{how}.add.u32 %dead, {cell}, {bit}"),
        Op::Exchange { expected, .. } => {
            format!("atom{how}.cas.b32 %last, {cell}, {expected}, {bit}")
        }
        Op::Read => format!("ld.global.u32 %last, {cell}"),
        Op::Write => format!("st.global.u32 {cell}, {bit}"),
        Op::Fence => format!("fence{how}"),
        Op::Barrier => "barrier.sync 0".into(),
    }
}

/// The same run of accesses as [`Bystanders::unrelated_work`](crate::bystanders::Bystanders).
fn unrelated_work(Extra { run, only_polls, .. }: Extra, thread: usize) -> String {
    if run == 0 {
        return String::new();
    }
    let (atomic, plain) = (PRIVATE + 8 * thread, PRIVATE + 8 * thread + 4);
    let others = format!(
        "st.relaxed.gpu.u32 [%buffer+{atomic}], %step; ld.relaxed.gpu.u32 %dead, [%buffer+{atomic}];
        red.add.u32 [%buffer+{COUNTER}], 1; st.u32 [%buffer+{plain}], %step;"
    );
    let (others, steps) = if only_polls { ("", 1) } else { (&*others, 5) };
    format!(
        "{{ mov.u32 %step, 0; again: ld.relaxed.gpu.u32 %dead, [%buffer+{CONSTANT}]; {others}
        add.u32 %step, %step, {steps}; setp.lt.u32 %p, %step, {run}; @%p bra again; }}\n"
    )
}
