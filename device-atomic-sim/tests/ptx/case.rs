//! A correct kernel, and the small changes that make it faulty.

use device_atomic_sim::ptx::{Device, Launch, Module, Outcome};
use device_atomic_sim::{Report, Settings, Shape, schedule::Random};

const SEEDS: u64 = 24;

/// The words in each of the two buffers.
const WORDS: u32 = 256;

/// A kernel's body starts with these registers set:
///
/// | Register | Value |
/// |---|---|
/// | `%t`, `%b` | the thread's and the block's number |
/// | `%in` | the address of the words 0, 1, 2 and so on |
/// | `%out`, `%own` | the address of zeroed words, and of this thread's |
/// | `%tile`, `%slot` | the address of 64 shared words, and of this thread's |
#[derive(Clone, Copy)]
pub struct Case<'a> {
    /// What comes before the entry point.
    pub items: &'a str,
    pub body: &'a str,
    /// The grid is one cluster.
    pub blocks: u32,
    pub threads: u32,
    /// What each thread's word of `%out` ends with.
    pub result: fn(u32) -> u32,
    /// Words from the one warning that it gets.
    pub warning: Option<&'a str>,
    /// Some of its text, what replaces that, and words from the report that this must lead to.
    pub controls: &'a [[&'a str; 3]],
}

impl Case<'_> {
    pub const ONE_THREAD: Self = Self {
        items: "",
        body: "",
        blocks: 1,
        threads: 1,
        result: |_| 0,
        warning: None,
        controls: &[],
    };

    pub fn text(&self) -> String {
        let Self { items, body, .. } = self;
        format!(
            ".version 8.4\n.target sm_90\n.address_size 64\n{items}
            .visible .entry kernel(.param .u64 input, .param .u64 output) {{
            .reg .b32 %t, %b, %tile, %slot, %r<12>; .reg .b64 %in, %out, %own, %rd<8>;
            .reg .pred %p<4>; .shared .align 16 .b32 tile[64];
            ld.param.u64 %in, [input]; ld.param.u64 %out, [output];
            mov.u32 %t, %tid.x; mov.u32 %b, %ctaid.x; mov.u32 %r0, %ntid.x;
            mad.lo.u32 %r0, %b, %r0, %t; mad.wide.u32 %own, %r0, 4, %out;
            mov.u32 %tile, tile; mad.lo.u32 %slot, %t, 4, %tile;
            {body}\nret;\n}}"
        )
    }

    /// Runs `text` in this case's shape. Returns how that went, and the threads' words.
    pub fn run(
        &self,
        text: &str,
        settings: &Settings,
        seed: u64,
    ) -> Result<(Outcome, Vec<u32>), Report> {
        let mut device = Device::new();
        let module = device.load(&Module::parse(text)?.into())?;
        let missing = || Report::new(device_atomic_sim::FaultKind::Refused, "there is no kernel");
        let [input, output] = [(); 2].map(|()| device.allocate(4 * WORDS as usize).unwrap());
        device.write(input, &Vec::from_iter((0..WORDS).flat_map(u32::to_le_bytes)))?;
        device.fill(output, 0, 4 * WORDS as usize)?;
        let (grid, block) = ([self.blocks, 1, 1], [self.threads, 1, 1]);
        let outcome = device.launch(Launch {
            kernel: &module.kernel("kernel").ok_or_else(missing)?,
            shape: Shape { grid, block, cluster: grid, shared_bytes: 16, is_cooperative: false },
            arguments: [input, output].map(u64::to_le_bytes).as_flattened(),
            settings,
            scheduler: &|| Box::new(Random::new(seed, 0)),
            tolerates: &|_| false,
            probe: None,
        });
        outcome.result.clone()?;
        let bytes = device.read(output, 4 * (self.blocks * self.threads) as usize)?;
        let words = bytes.chunks(4).map(|word| u32::from_le_bytes(word.try_into().unwrap()));
        Ok((outcome, words.collect()))
    }

    /// The kernel must be right in every schedule, and each control must be reported in some.
    #[track_caller]
    pub fn check(&self) {
        let (text, mut is_warned) = (self.text(), false);
        let settings = Settings { steps: Some(100_000), ..Settings::DEFAULT };
        for seed in 0..SEEDS {
            let (outcome, words) = self.run(&text, &settings, seed).unwrap();
            let expected: Vec<_> = (0..self.blocks * self.threads).map(self.result).collect();
            assert_eq!(words, expected, "with the seed {seed}");
            assert!(outcome.warnings.len() <= 1, "{:?}", outcome.warnings);
            for warning in outcome.warnings {
                assert!(
                    self.warning.is_some_and(|it| warning.to_string().contains(it)),
                    "{warning}"
                );
                is_warned = true;
            }
        }
        assert_eq!(is_warned, self.warning.is_some(), "the warning is missing");
        for [from, to, words] in self.controls {
            assert!(text.contains(from), "the kernel has no `{from}`");
            let faulty = text.replacen(from, to, 1);
            let report = (0..SEEDS).find_map(|seed| self.run(&faulty, &settings, seed).err());
            let Some(report) = report else { panic!("`{to}` in place of `{from}` is missed") };
            assert!(
                report.to_string().contains(words),
                "`{to}` in place of `{from}` gives\n{report}"
            );
        }
    }
}

/// Makes a test of each case, and lists them all as `CASES`.
macro_rules! cases {
    ($($name:ident: { $($field:ident: $value:expr,)* })*) => {
        pub const CASES: &[$crate::case::Case<'static>] = &[$($name::CASE),*];
        $(mod $name {
            use $crate::case::Case;

            pub const CASE: Case<'static> = Case { $($field: $value,)* ..Case::ONE_THREAD };

            #[test]
            fn passes_and_its_controls_fail() {
                CASE.check();
            }
        })*
    };
}

pub(crate) use cases;
