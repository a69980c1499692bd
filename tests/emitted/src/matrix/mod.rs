//! Operation x type x ordering x scope x space, for each GPU generation.
//!
//! Each case is a kernel. It is assembled and disassembled, and its PTX is run in the
//! [`machine`](crate::machine) against the expected instructions and values.

mod expected;
pub mod reference;
mod sample;
mod verify;

use crate::case::{Case, Method, Op, Type};
use crate::machine::Module;
use crate::scratch;
use anyhow::{Result, ensure};
use sample::Sample;
use xtask::cuda::QUICKLY;
use xtask::ptx::Build;

/// Set this variable to check the whole product on every optimized target, in place of a sample.
const FULL: &str = "DEVICE_ATOMIC_FULL_MATRIX";

/// One way to build the kernels.
#[derive(Clone, Copy, Debug)]
struct Target {
    sm: u32,
    cas: bool,
    debug: bool,
    /// Whether to test an address's space in asm, as when the compiler does not allow LLVM's tests.
    asm_space_tests: bool,
}

impl Target {
    const fn new(sm: u32) -> Self {
        Self { sm, cas: false, debug: false, asm_space_tests: false }
    }

    fn build(self) -> Build {
        // 128-bit atomics need PTX 8.4, which later generations have by default.
        let build = if self.sm == 90 { Build::sm(90).ptx(84) } else { Build::sm(self.sm) };
        let build = if self.cas { build.backend("cas") } else { build };
        let build = if self.asm_space_tests { build.without("space_intrinsics") } else { build };
        if self.debug { build.debug() } else { build }
    }

    fn supports(self, method: Method) -> bool {
        match method.ty.cell().bits {
            128 => self.sm >= 90,
            32 | 64 if method.op != Op::Wait => true,
            _ => self.sm >= 70,
        }
    }

    fn cases(self, sample: Sample) -> Vec<Case> {
        let methods = Method::all().into_iter().filter(|&method| self.supports(method));
        let is_full = std::env::var_os(FULL).is_some() && !self.debug;
        let sample = if is_full { Sample::Everything } else { sample };
        sample.of(methods.collect(), &mut fastrand::Rng::with_seed(self.sm.into()))
    }

    fn check(self, sample: Sample) -> Result<()> {
        let cases = self.cases(sample);
        let mut failures = Vec::new();
        // The compilers slow down on larger files.
        for batch in cases.chunks(3000) {
            let source: String = batch.iter().map(|&case| kernel(case)).collect();
            let file = scratch::compile("matrix", self.build(), &source)?;
            // ptxas takes a minute over unoptimized code, and the GPU tests assemble some.
            if !self.debug {
                let assembled = scratch::machine_code_with(&file, self.sm, &[QUICKLY])?;
                let lost = batch.iter().find(|case| !assembled.contains_key(&case.to_string()));
                ensure!(lost.is_none(), "{lost:?} was not assembled");
            }
            let module = Module::read(&file)?;
            for &case in batch {
                let failure = verify::verify(&module, case, self).err();
                failures.extend(failure.map(|error| format!("{case}: {error:#}")));
            }
            let first = failures[..failures.len().min(10)].join("\n");
            ensure!(
                failures.is_empty(),
                "{} kernels are wrong in {}:\n{first}",
                failures.len(),
                file.display()
            );
        }
        println!("{}: {} cases", self.build(), cases.len());
        Ok(())
    }
}

/// The cell's address is loaded from memory, so that the compiler cannot tell its space.
fn kernel(case: Case) -> String {
    let (Type(ty), Case { scope, space, .. }) = (case.method.ty, case);
    let parameters = format!("&cell: &&DeviceAtomic<{ty}, {scope}, {space}>, io: &mut [{ty}; 4]");
    scratch::kernel(&case.to_string(), &parameters, &case.statements(&case.call()))
}

#[test]
fn sm_60() -> Result<()> {
    Target::new(60).check(Sample::Orderings)
}

#[test]
fn sm_70() -> Result<()> {
    Target::new(70).check(Sample::Methods)
}

#[test]
fn sm_80() -> Result<()> {
    Target::new(80).check(Sample::Methods)
}

#[test]
fn sm_90() -> Result<()> {
    Target::new(90).check(Sample::Orderings)
}

#[test]
fn sm_100() -> Result<()> {
    Target::new(100).check(Sample::Methods)
}

#[test]
fn sm_120() -> Result<()> {
    Target::new(120).check(Sample::Methods)
}

#[test]
fn sm_90_on_cas() -> Result<()> {
    Target { cas: true, ..Target::new(90) }.check(Sample::Methods)
}

#[test]
fn sm_90_with_space_tests_in_asm() -> Result<()> {
    Target { asm_space_tests: true, ..Target::new(90) }.check(Sample::Types(&["u32", "f32"]))
}

/// Nothing is inlined here, so this also covers a stack cell that is passed to another function.
#[test]
fn sm_90_unoptimized() -> Result<()> {
    Target { debug: true, ..Target::new(90) }.check(Sample::Types(&["u32", "i8", "f32"]))
}

/// ptxas accepts this fence for any GPU, so only the disassembler can show that it is illegal.
#[test]
fn an_illegal_instruction_is_noticed() -> Result<()> {
    let file = xtask::target_dir().join("emitted/illegal.ptx");
    let header = ".version 7.0\n.target sm_80\n.address_size 64\n";
    xtask::shell()?
        .write_file(&file, format!("{header}.entry k() {{ fence.acquire.gpu; ret; }}"))?;
    let error =
        scratch::machine_code_with(&file, 80, &[QUICKLY]).expect_err("sm_80 has no such fence");
    ensure!(error.to_string().contains("Illegal instruction"), error);
    Ok(())
}
