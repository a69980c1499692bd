//! What the probes found, and how it reaches the crate.

use crate::choice::Choice;
use std::path::Path;
use std::{fs, io};

/// A probe's result. The crate's `Answer` has the same variants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Yes,
    No,
    Unknown,
}

/// One line of the report that `BUILD` displays.
pub struct Finding {
    pub compiler: &'static str,
    pub question: String,
    pub answer: Answer,
}

/// The architecture and PTX version that are emitted: 90 and 84 for sm_90 and PTX 8.4.
#[derive(Clone, Copy)]
pub struct Gpu {
    pub sm: u32,
    pub ptx: u32,
}

/// What is known of the target.
pub struct Facts {
    /// Whether the probes could run. If not, the answers come from Cargo's cfgs and rustc's
    /// version.
    pub asked: bool,
    pub gpu: Option<Gpu>,
    pub findings: Vec<Finding>,
    /// The cfgs to set. Each one names something that the target lacks.
    pub cfgs: Vec<String>,
}

impl Facts {
    pub fn new(asked: bool) -> Self {
        Self { asked, gpu: None, findings: Vec::new(), cfgs: Vec::new() }
    }

    /// Adds the findings about other compilers. They appear in the report, and do not affect the
    /// crate's code.
    #[cfg(feature = "cxx")]
    pub fn with(mut self, findings: Vec<Finding>) -> Self {
        self.findings.extend(findings);
        self
    }

    /// Records an answer about rustc.
    pub fn record(&mut self, question: &str, answer: Option<bool>) {
        let answer =
            answer.map_or(Answer::Unknown, |yes| if yes { Answer::Yes } else { Answer::No });
        self.findings.push(Finding { compiler: "rustc", question: question.into(), answer });
    }

    /// Records an answer. Unless it is yes, also sets the cfg that turns `feature` off.
    pub fn record_or_lack(&mut self, question: &str, answer: Option<bool>, feature: &str) {
        self.record(question, answer);
        if answer != Some(true) {
            self.cfgs.push(format!("device_atomic_no_{feature}"));
        }
    }
}

pub struct Report {
    pub target: String,
    pub choice: Choice,
    pub facts: Facts,
}

const KNOWN_CFGS: [&str; 6] = [
    r#"device_atomic_platform, values("amdgcn", "host", "nvptx", "sim")"#,
    r#"device_atomic_selected, values("intrinsic", "cas", "ptx", "amdgcn")"#,
    r#"device_atomic_no_load, device_atomic_no_exchange, device_atomic_no_arithmetic, values("8", "16", "32", "64", "ptr")"#,
    "device_atomic_no_pointer_arithmetic, device_atomic_no_space_intrinsics, device_atomic_no_core_ordering",
    "device_atomic_no_divergent_barrier, device_atomic_std, device_atomic_cpu",
    "device_atomic_wide_warp",
];

impl Report {
    /// Sets the crate's cfgs, and writes the value of its `BUILD`.
    pub fn emit(&self, out_dir: &Path) -> io::Result<()> {
        for cfg in KNOWN_CFGS {
            println!("cargo::rustc-check-cfg=cfg({cfg})");
        }
        println!(
            "cargo::rustc-cfg=device_atomic_selected={:?}",
            self.choice.backend.to_lowercase()
        );
        for cfg in &self.facts.cfgs {
            println!("cargo::rustc-cfg={cfg}");
        }
        if let Some(Gpu { sm, ptx }) = self.facts.gpu {
            println!("cargo::rustc-env=DEVICE_ATOMIC_SM={sm}");
            println!("cargo::rustc-env=DEVICE_ATOMIC_PTX={ptx}");
        }
        fs::write(out_dir.join("build_info.rs"), self.build_info())
    }

    fn build_info(&self) -> String {
        let Self { target, choice: Choice { backend, reason }, facts } = self;
        let source = if facts.asked {
            ""
        } else {
            "; rustc could not be asked, so its cfgs and version answer"
        };
        let reason = format!("{reason}{source}");
        let (sm, ptx) = facts.gpu.map(|gpu| (gpu.sm, gpu.ptx)).unzip();
        let probes = facts.findings.iter().map(|Finding { compiler, question, answer }| {
            format!("Probe {{ compiler: {compiler:?}, question: {question:?}, answer: Answer::{answer:?} }}")
        });
        let probes = probes.collect::<Vec<_>>().join(",\n");
        format!(
            "BuildInfo {{ backend: Backend::{backend}, reason: {reason:?}, target: {target:?}, \
             sm: {sm:?}, ptx: {ptx:?}, probes: &[\n{probes}\n] }}\n"
        )
    }
}
