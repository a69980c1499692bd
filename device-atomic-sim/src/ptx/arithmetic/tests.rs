//! What a card cannot show. `arithmetic-tests`, in `tests/gpu`, holds the results to a card's.

use super::*;

fn run(mnemonic: &str, a: u64, b: u64, sources: usize) -> u64 {
    (operation(mnemonic, sources).expect(mnemonic).formula)(a, b, 0, 0)
}

#[test]
fn refuses_what_it_does_not_understand() {
    let unknown = "add add. add.u32. add.u8 add.b32 add.u32.u32 add.sat.u32 add.new.s32 mul.s32 \
        mul.wide.s64 div.f32 add.rz.f16 add.ftz.f64 add.rn.rz.f32 add.ftz.ftz.f32 min.xorsign.f32 \
        setp.s32 setp.ltu.s32 setp.lo.s32 setp.lt.b32 shl.u32 vadd.u32.u32.u32.sat add.é32";
    for mnemonic in unknown.split_whitespace().chain([""]) {
        assert!(operation(mnemonic, 2).is_none(), "{mnemonic}");
    }
    for mnemonic in ["cvt.f32.s32", "cvt.s32.f32", "cvt.f16.f32", "sqrt.f32", "mov.b128"] {
        assert!(operation(mnemonic, 1).is_none(), "{mnemonic}");
    }
    for mnemonic in ["atom.cas.b32", "atom.exch.b32", "atom.min.f32", "atom.new.add.u32", "add.u32"]
    {
        assert!(reduction(mnemonic, true).is_none(), "{mnemonic}");
    }
}

#[test]
fn counts_sources_and_results() {
    let counts = |mnemonic| Vec::from_iter((0..6).filter(|&n| operation(mnemonic, n).is_some()));
    assert_eq!(counts("min.f32"), [2]);
    assert_eq!(counts("setp.lt.or.s32"), [3]);
    assert_eq!(counts("madc.hi.u32"), [4]);
    assert!(second_result("addc.cc.u32", 3).is_some());
    assert!(second_result("addc.u32", 3).is_none());
    assert!(second_result("set.lt.u32.u32", 2).is_none());
}

#[test]
fn knows_which_are_bitwise() {
    let is_bitwise = |mnemonic, sources| operation(mnemonic, sources).unwrap().is_bitwise;
    assert!(is_bitwise("mov.f32", 1) && is_bitwise("cvt.s64.s8", 1) && is_bitwise("prmt.b32", 3));
    assert!(!is_bitwise("cvt.sat.u8.s32", 1) && !is_bitwise("popc.b32", 1));
    assert!(!is_bitwise("add.u32", 2) && !is_bitwise("cvt.f64.f32", 1));
}

#[test]
fn a_literal_takes_the_type_of_the_source() {
    let bits = |mnemonic| float_literal(mnemonic, 1.5);
    assert_eq!(["add.f32", "mov.b32", "cvt.rn.f16.f32", "st.v2.f32"].map(bits), [0x3fc0_0000; 4]);
    assert_eq!(["cvt.rzi.s32.f64", "slct.f64.s32"].map(bits), [1.5f64.to_bits(); 2]);
    assert_eq!(["add.f16", "add.bf16", "add.f16x2"].map(bits), [0x3e00, 0x3fc0, 0x3e00_3e00]);
}

#[test]
fn approximations_are_close() {
    let expected = [
        ("rcp", 0.25),
        ("sqrt", 2.0),
        ("rsqrt", 0.5),
        ("lg2", 2.0),
        ("ex2", 16.0),
        ("sin", -0.7568),
    ];
    for (name, value) in expected.into_iter().chain([("cos", -0.6536), ("tanh", 0.9993)]) {
        let result = run(&format!("{name}.approx.f32"), 4f32.to_bits().into(), 0, 1);
        assert!((f32::from_bits(result as u32) - value).abs() < 1e-4, "{name}");
    }
    let largest = f32::MAX.to_bits().into();
    assert_eq!(run("div.full.f32", largest, largest, 2), Format::F32.one);
    assert_eq!(run("div.approx.f32", largest, largest, 2), 0);
    assert_eq!(run("ex2.approx.f16x2", 0x4000_0000, 0, 1), 0x4400_3c00);
}

/// Mnemonics made of real words in any order, with every bit of each operand set or clear.
#[test]
fn nothing_panics() {
    let split = |words: &'static str| Vec::from_iter(words.split_whitespace());
    let opcodes = split(
        "add subc mul mad madc mul24 div rem abs min fma sqrt rcp shl shr shf bfe bfi bfind fns \
        bmsk szext prmt dp2a set setp slct cvt cvt cvt cvt vadd vshl vmad vavrg4 atom redux",
    );
    let types = split("pred b32 b64 b128 u8 s16 u32 s32 s64 s16x2 f16 bf16x2 f32 f64 tf32 e4m3x2");
    let modifiers = split("rn rm rzi rna ftz sat relu satfinite lo hi wide cc clamp lt add approx");
    let (mut state, mut known) = (1u64, 0);
    let mut below = |limit: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % limit
    };
    for _ in 0..40_000 {
        let mut words = vec![opcodes[below(opcodes.len())]];
        for (list, count) in [(&modifiers, below(3)), (&types, 1 + below(2))] {
            words.extend((0..count).map(|_| list[below(list.len())]));
        }
        let mnemonic = words.join(".");
        let mut operand = || [0, 1, 1 << 31, 1 << 63, u64::MAX >> 1, u64::MAX][below(6)];
        float_literal(&mnemonic, f64::from_bits(operand()));
        reduction(&mnemonic, true).map(|reduce| reduce(operand(), operand()));
        for decoded in (1..=4).filter_map(|sources| decode(&mnemonic, sources)) {
            known += 1;
            for formula in decoded.second.iter().chain([&decoded.formula]).cycle().take(32) {
                formula(operand(), operand(), operand(), operand());
            }
        }
    }
    assert!(known > 500, "only {known} mnemonics were run");
}
