//! Calls, jumps, and what the checker does not know.

crate::case::cases! {
    structs_as_parameters: {
        items: ".func (.param .align 8 .b8 result[16]) swap(.param .align 8 .b8 pair[16]) {
                .reg .b32 %small; .reg .b64 %large;
                ld.param.u8 %small, [pair]; ld.param.u64 %large, [pair+8];
                st.param.u64 [result], %large; st.param.u32 [result+8], %small; ret;
            }",
        body: "{ .param .align 8 .b8 argument[16]; .param .align 8 .b8 answer[16];
            st.param.u8 [argument], 0x105; st.param.u64 [argument+8], 30;
            call.uni (answer), swap, (argument);
            ld.param.v2.u32 {%r1, %r2}, [answer]; ld.param.u32 %r3, [answer+8]; }
            add.u32 %r1, %r1, %r2; mad.lo.u32 %r1, %r3, 100, %r1; st.global.u32 [%own], %r1;",
        result: |_| 530,
        controls: &[
            ["[pair+8]", "[pair+4]", "misaligned"],
            ["st.param.u8 [argument], 0x105", "ld.shared.u8 %r1, [tile]; st.param.u8 [argument], %r1", "before it is written"],
        ],
    }

    a_trap_gives_the_panic_and_its_message: {
        items: ".global .align 8 .b8 device_atomic_panic_record_1[8];
            .global .align 8 .b8 record[1072];
            .func handler() { trap; }
            .func _ZN4core9panicking18panic_bounds_check17h0123456789abcdefE() { call.uni handler; ret; }",
        body: "mov.u64 %rd0, record; st.global.v2.u32 [record+1064], {2, 0x0a4f};
            add.u32 %r1, %t, 1; st.global.u32 [%own], %r1; ret;",
        result: |_| 1,
        controls: &[
            ["%r1; ret;", "%r1; call.uni handler;", "the kernel traps"],
            ["%r1; ret;", "%r1; call.uni _ZN4core9panicking18panic_bounds_check17h0123456789abcdefE;", "panics: index out of bounds"],
            ["%r1; ret;", "%r1; st.global.u64 [device_atomic_panic_record_1], %rd0; trap;", "the kernel panics: O\\n"],
        ],
    }

    indirect_calls_and_jumps: {
        items: ".func (.param .b32 y) twice(.param .b32 x) {
                .reg .b32 %x; ld.param.b32 %x, [x]; shl.b32 %x, %x, 1; st.param.b32 [y], %x; ret;
            }
            .func (.param .b32 y) square(.param .b32 x) {
                .reg .b32 %x; ld.param.b32 %x, [x]; mul.lo.u32 %x, %x, %x; st.param.b32 [y], %x; ret;
            }
            .global .align 8 .u64 table[2] = {twice, square};",
        body: "mov.u64 %rd0, table; mad.wide.u32 %rd0, %t, 8, %rd0; ld.global.u64 %rd1, [%rd0];
            { .param .b32 x; .param .b32 y; st.param.b32 [x], 5;
            signature: .callprototype (.param .b32 _) _ (.param .b32 _);
            call (y), %rd1, (x), signature; ld.param.b32 %r1, [y]; }
            arms: .branchtargets long, short; brx.idx %t, arms;
            long: add.u32 %r1, %r1, 100;
            short: st.global.u32 [%own], %r1;",
        threads: 2,
        result: |thread| [110, 25][thread as usize],
        controls: &[
            ["{twice, square}", "{twice, 0}", "not a function's"],
            ["long, short", "long", "leaves its table"],
        ],
    }

    recursion: {
        items: ".func (.param .b32 sum) total(.param .b32 n) {
                .reg .b32 %n, %sum; .reg .pred %done; .local .align 4 .b8 kept[256];
                ld.param.b32 %n, [n]; st.local.b32 [kept+252], %n;
                mov.b32 %sum, 0; setp.eq.u32 %done, %n, 0; @%done bra end;
                { .param .b32 less; .param .b32 rest; sub.u32 %n, %n, 1; st.param.b32 [less], %n;
                call (rest), total, (less); ld.param.b32 %sum, [rest]; }
                end: ld.local.b32 %n, [kept+252]; add.u32 %sum, %sum, %n; st.param.b32 [sum], %sum; ret;
            }",
        body: "{ .param .b32 n; .param .b32 sum; st.param.b32 [n], 20;
            call (sum), total, (n); ld.param.b32 %r1, [sum]; } st.global.u32 [%own], %r1;",
        result: |_| 210,
        controls: &[
            ["@%done bra end;", "", "run out of stack"],
            ["st.local.b32 [kept+252]", "st.local.b32 [kept+4096]", "out of bounds"],
        ],
    }

    unknown_things_that_are_not_reached: {
        items: ".extern .func elsewhere();",
        body: "setp.eq.u32 %p0, %t, 1; setp.eq.u32 %p1, %t, 2;
            @%p0 wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%r1, %r2, %r3, %r4}, %rd0, %rd1, 1, 1, 1, 0, 0;
            @%p0 tex.1d.v4.s32.s32 {%r1, %r2, %r3, %r4}, [%rd0, {%r5}];
            @%p1 call elsewhere, ();
            st.global.u32 [%own], 1;",
        result: |_| 1,
        controls: &[
            ["@%p0 wgmma", "wgmma", "cannot check the instruction `wgmma.mma_async"],
            ["@%p0 tex", "tex", "cannot check the instruction `tex.1d"],
            ["%t, 2", "%t, 0", "cannot check a call of `elsewhere`"],
        ],
    }

    the_drivers_functions: {
        items: ".extern .func (.param .b64 block) malloc(.param .b64 size);
            .extern .func free(.param .b64 block);
            .extern .func __assertfail(.param .b64 message, .param .b64 file);
            .extern .func (.param .b32 count) vprintf(.param .b64 format, .param .b64 values);
            .global .align 1 .b8 text[10] = {37, 42, 100, 37, 46, 50, 102, 37, 115};",
        body: ".param .b64 first; .param .b64 second; .param .b64 block; .param .b32 count;
            st.param.b64 [first], 24; call (block), malloc, (first); ld.param.b64 %rd0, [block];
            mov.u64 %rd1, text; st.v2.u32 [%rd0], {4, 7};
            st.f64 [%rd0+8], 0d3FF8000000000000; st.u64 [%rd0+16], %rd1;
            st.param.b64 [first], %rd1; st.param.b64 [second], %rd0;
            call (count), vprintf, (first, second); ld.param.b32 %r1, [count];
            setp.ne.u32 %p0, %r1, 3; @%p0 call __assertfail, (first, first);
            call free, (second); st.global.u32 [%own], %r1;",
        result: |_| 3,
        controls: &[
            ["%r1, 3", "%r1, 2", "assertion failed: %*d%.2f%s"],
            ["call free, (second);", "call free, (second); call free, (second);", "freed twice"],
            ["[%own], %r1", "[%rd0], %r1", "after it is freed"],
            ["st.u64 [%rd0+16], %rd1;", "", "before it is written"],
        ],
    }
}
