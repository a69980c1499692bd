//! What the model calls a race and working CUDA does all the same, beside the faults that resemble it.

crate::case::cases! {
    many_threads_store_one_value: {
        body: "st.global.u32 [%out], 1;",
        threads: 4,
        result: |thread| (thread == 0).into(),
        warning: Some("both write 1"),
        controls: &[["[%out], 1", "[%out], %t", "data race"]],
    }

    a_load_guards_an_atomic: {
        body: "ld.global.u32 %r1, [%out]; setp.gt.u32 %p0, %t, %r1;
            @%p0 atom.global.max.u32 %r2, [%out], %t;",
        threads: 4,
        result: |thread| if thread == 0 { 3 } else { 0 },
        warning: Some("only guards or feeds an atomic"),
        controls: &[
            ["atom.global.max.u32 %r2, [%out]", "st.global.u32 [%out]", "data race"],
            ["setp.gt", "st.global.u32 [%own+16], %r1; setp.gt", "data race"],
        ],
    }

    a_load_feeds_a_compare_exchange: {
        body: "ld.global.u32 %r1, [%out];
            retry: add.u32 %r2, %r1, 2; atom.global.cas.b32 %r3, [%out], %r1, %r2;
            setp.ne.u32 %p0, %r3, %r1; mov.u32 %r1, %r3; @%p0 bra retry;",
        threads: 4,
        result: |thread| if thread == 0 { 8 } else { 0 },
        warning: Some("only guards or feeds an atomic"),
        controls: &[["retry:", "red.global.add.u32 [%out+16], %r1; retry:", "data race"]],
    }

    unwritten_and_racy_values_are_not_used: {
        body: "setp.lt.u32 %p0, %t, 3; @%p0 st.shared.u32 [%slot], %t;
            ld.shared.u32 %r1, [%slot]; selp.u32 %r1, %r1, 9, %p0;
            xor.b32 %r2, %slot, 4; ld.shared.u32 %r3, [%r2]; and.b32 %r3, %r3, 0;
            or.b32 %r1, %r1, %r3; st.global.u32 [%own], %r1;",
        threads: 4,
        result: |thread| if thread < 3 { thread } else { 9 },
        controls: &[
            ["%r1, 9, %p0", "%r1, %r1, %p0", "before it is written"],
            ["%r3, %r3, 0", "%r3, %r3, 1", "data race"],
            ["selp", "setp.eq.u32 %p1, %r1, 5; @%p1 trap; selp", "decides a branch"],
        ],
    }

    frozen_bytes_count_as_written: {
        body: ".reg .b32 %frozen; ld.shared.u32 %frozen, [tile]; mov.u32 %r1, %frozen;
            red.shared.add.u32 [tile], 3; ld.shared.u32 %r2, [tile];
            sub.u32 %r2, %r2, %r1; st.global.u32 [%own], %r2;",
        result: |_| 3,
        controls: &[["%frozen, [tile]; mov.u32 %r1, %frozen", "%r1, [tile]", "before it is written"]],
    }

    a_window_is_subtracted_before_it_is_added: {
        body: "cvta.shared.u64 %rd0, 0; cvt.u64.u32 %rd1, %slot; sub.s64 %rd1, %rd1, %rd0;
            cvta.shared.u64 %rd1, %rd1; st.shared.u32 [%rd1], 4;
            ld.shared.u32 %r1, [%slot]; st.global.u32 [%own], %r1;",
        blocks: 2,
        result: |_| 4,
        controls: &[["[%rd1], 4", "[%rd1+4], 4", "before it is written"]],
    }

    padding_is_only_copied: {
        body: "st.shared.u8 [tile], 5; ld.shared.u32 %r1, [tile]; st.global.u32 [%out+4], %r1;
            ld.global.u8 %r2, [%out+4]; st.global.u32 [%own], %r2;",
        result: |_| 5,
        controls: &[["u8 %r2, [%out+4]", "u8 %r2, [%out+5]; add.u32 %r2, %r2, 1", "before it is written"]],
    }

    a_volatile_flag_needs_fences: {
        body: "setp.eq.u32 %p0, %b, 1; @%p0 bra wait;
            st.global.u32 [%out], 6; membar.gl; st.volatile.global.u32 [%out+64], 1; ret;
            wait: nanosleep.u32 20; ld.volatile.global.u32 %r1, [%out+64];
            setp.eq.u32 %p1, %r1, 0; @%p1 bra wait;
            fence.acq_rel.gpu; ld.global.u32 %r2, [%out]; st.global.u32 [%own], %r2;",
        blocks: 2,
        result: |_| 6,
        controls: &[
            ["fence.acq_rel.gpu;", "", "data race"],
            ["membar.gl", "membar.cta", "data race"],
            ["[%out+64], 1", "[%out+64], 0", "wait"],
        ],
    }
}
