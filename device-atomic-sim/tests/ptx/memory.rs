//! Each state space, and values of each width on their way through registers.

crate::case::cases! {
    variables_in_each_space: {
        items: ".file 1 \"spaces.cu\"
            .const .align 4 .s16 steps[2][2] = {{1, -2}, {3, 4}};
            .global .align 8 .u64 pointer = generic(steps)+2;
            .global .f32 scale = 0f40000000;
            .extern .shared .align 16 .b8 dynamic[];",
        body: ".local .align 8 .b8 frame[8];\n.loc 1 3 5
            ld.global.u64 %rd0, [pointer]; ld.s16 %r1, [%rd0]; ld.const.s16 %r2, [steps+6];
            .loc 1 9 1, function_name inner, inlined_at 1 3 5
            ld.global.nc.f32 %r3, [scale]; cvt.rzi.s32.f32 %r3, %r3;
            st.shared.v4.u32 [dynamic], {%r1, %r2, %r3, 0};
            cvta.shared.u64 %rd1, dynamic; isspacep.shared %p0, %rd1; @!%p0 trap;
            ld.v2.u64 {%rd2, %rd3}, [%rd1]; cvta.local.u64 %rd4, frame; st.u64 [%rd4], %rd2;
            cvta.to.local.u64 %rd4, %rd4; ld.local.v2.u32 {%r4, %r5}, [%rd4];
            cvt.u32.u64 %r6, %rd3; mad.lo.s32 %r4, %r5, %r6, %r4; st.global.u32 [%own], %r4;",
        result: |_| 6,
        controls: &[
            ["ld.s16 %r1, [%rd0]", "st.s16 [%rd0], %r1", "constant memory"],
            ["[steps+6]", "[steps+8]", "out of bounds"],
            ["[dynamic], {", "[dynamic+16], {", "spaces.cu:9"],
            ["st.u64 [%rd4]", "st.global.u64 [%rd4]", "another space"],
            ["st.u64 [%rd4], %rd2", "red.add.u64 [%rd4], %rd2", "on a thread's stack"],
        ],
    }

    atomics_of_each_width: {
        body: ".reg .b128 %wide<2>; .reg .b16 %h;
            mov.b128 %wide0, {1, 2}; atom.exch.b128 %wide1, [%out+16], %wide0;
            atom.cas.b16 %h, [%out+18], 0, 3; red.add.noftz.f16x2 [%out+32], 0x3c003c00;
            atom.global.v2.f32.add {%r1, %r2}, [%out+40], {1.0, 2.0};
            atom.acq_rel.cta.inc.u32 %r3, [%out+24], 9; atom.min.s64 %rd0, [%out+16], -1;
            mov.b64 {%r4, %r5}, %rd0; add.u32 %r4, %r4, %r3; st.global.u32 [%own], %r4;",
        result: |_| 0x30003,
        controls: &[["[%out+16], %wide0", "[%out+8], %wide0", "misaligned"]],
    }

    arithmetic_of_each_family: {
        body: ".reg .b16 %h<2>; .reg .f64 %d;
            add.cc.u32 %r1, -1, 2; addc.u32 %r2, 4, 0; div.s32 %r3, %r2, %r1; rem.u32 %r3, 17, %r3;
            bfi.b32 %r4, %r3, 1, 4, 8; bfe.u32 %r4, %r4, 0, 6; shf.l.wrap.b32 %r4, 0, %r4, 1;
            prmt.b32 %r4, %r4, 0, 0x4440; lop3.b32 %r4, %r4, 1, 0, 0xfc; popc.b32 %r5, %r4;
            cvt.rn.f64.u32 %d, %r5; fma.rz.f64 %d, %d, 2.0, 1.0; sqrt.rn.f64 %d, %d;
            cvt.rn.f16.f64 %h0, %d; mul.f16 %h1, %h0, %h0; cvt.f32.f16 %r6, %h1;
            max.f32 %r6, %r6, 0f3F800000; ex2.approx.f32 %r7, %r6; cvt.rni.u32.f32 %r6, %r6;
            setp.lt.and.s32 %p0|%p1, %r6, 0, 1; @%p0 trap; @!%p1 trap;
            dp4a.u32.u32 %r6, %r6, 2, %r4; st.global.u32 [%own], %r6;",
        result: |_| 2 * 7 + 67,
        controls: &[["fma.rz.f64", "fma.rz.f128", "cannot check the instruction"]],
    }
}
