//! Barriers of every kind, asynchronous copies, clusters and a warp's collectives.

crate::case::cases! {
    mbarrier_with_a_state: {
        items: ".shared .align 8 .b64 gate;",
        body: "setp.eq.u32 %p0, %t, 0; @%p0 mbarrier.init.shared.b64 [gate], 4; bar.sync 0;
            st.shared.u32 [%slot], %t;
            mbarrier.arrive.shared.b64 %rd0, [gate];
            wait: mbarrier.test_wait.shared.b64 %p1, [gate], %rd0; @!%p1 bra wait;
            xor.b32 %r1, %slot, 4; ld.shared.u32 %r2, [%r1]; st.global.u32 [%own], %r2;",
        threads: 4,
        result: |thread| thread ^ 1,
        controls: &[
            ["[gate], 4", "[gate], 5", "wait"],
            ["@!%p1 bra wait;", "", "error"],
            ["arrive.shared", "arrive.relaxed.cta.shared", "data race"],
            ["bar.sync 0;", "", "error"],
        ],
    }

    mbarrier_with_phases_and_transactions: {
        items: ".shared .align 8 .b64 gate;",
        body: "setp.eq.u32 %p0, %t, 0; @%p0 mbarrier.init.shared.b64 [gate], 2; bar.sync 0;
            @%p0 mbarrier.arrive.expect_tx.shared.b64 _, [gate], 8;
            @%p0 mbarrier.complete_tx.relaxed.cta.shared.b64 [gate], 8;
            @!%p0 mbarrier.arrive_drop.shared.b64 _, [gate];
            @!%p0 ret;
            first: mbarrier.try_wait.parity.shared.b64 %p1, [gate], 0; @!%p1 bra first;
            mbarrier.arrive.noComplete.shared.b64 %rd0, [gate], 0;
            mbarrier.pending_count.b64 %r1, %rd0;
            mbarrier.arrive.shared.b64 _, [gate];
            second: mbarrier.try_wait.parity.shared.b64 %p1, [gate], 1; @!%p1 bra second;
            mbarrier.inval.shared.b64 [gate]; st.global.u32 [%own], %r1;",
        threads: 2,
        result: |thread| 1 - thread,
        controls: &[["b64 [gate], 8", "b64 [gate], 4", "wait"], ["arrive_drop", "arrive", "wait"]],
    }

    asynchronous_copies: {
        body: "mad.wide.u32 %rd0, %t, 4, %in;
            cp.async.ca.shared.global [%slot], [%rd0+40], 4; cp.async.commit_group;
            cp.async.ca.shared.global [%slot+128], [%rd0], 4, 0; cp.async.commit_group;
            cp.async.wait_group 1; bar.sync 0;
            xor.b32 %r1, %slot, 4; ld.shared.u32 %r2, [%r1];
            cp.async.wait_all; ld.shared.u32 %r3, [%slot+128];
            add.u32 %r2, %r2, %r3; st.global.u32 [%own], %r2;",
        threads: 4,
        result: |thread| 10 + (thread ^ 1),
        controls: &[
            ["wait_group 1", "wait_group 2", "cp.async"],
            ["cp.async.wait_all;", "", "before it is waited for"],
            ["bar.sync 0;", "", "data race"],
            ["[%rd0+40]", "[%rd0+1020]", "out of bounds"],
        ],
    }

    copies_that_arrive_at_an_mbarrier: {
        items: ".shared .align 8 .b64 gate;",
        body: "setp.eq.u32 %p0, %t, 0; @%p0 mbarrier.init.shared.b64 [gate], 1; bar.sync 0;
            @%p0 cp.async.cg.shared.global [tile], [%in+16], 16;
            @%p0 cp.async.mbarrier.arrive.noinc.shared.b64 [gate];
            wait: mbarrier.test_wait.parity.shared.b64 %p1, [gate], 0; @!%p1 bra wait;
            ld.shared.u32 %r1, [%slot]; st.global.u32 [%own], %r1;",
        threads: 4,
        result: |thread| 4 + thread,
        controls: &[[".noinc", "", "wait"], ["[%in+16]", "[%in+8]", "misaligned"]],
    }

    clusters: {
        body: "add.u32 %r1, %b, 7; st.shared.u32 [%slot], %r1;
            barrier.cluster.arrive.release; barrier.cluster.wait.acquire;
            mov.u32 %r2, %cluster_ctarank; xor.b32 %r2, %r2, 1;
            mapa.shared::cluster.u32 %r3, %slot, %r2; ld.shared::cluster.u32 %r4, [%r3];
            cvt.u64.u32 %rd0, %slot; cvta.shared.u64 %rd0, %rd0; mapa.u64 %rd1, %rd0, %r2;
            ld.u32 %r5, [%rd1]; getctarank.u64 %r6, %rd1;
            mad.lo.u32 %r4, %r5, 10, %r4; mad.lo.u32 %r4, %r6, 100, %r4; st.global.u32 [%own], %r4;
            barrier.cluster.arrive.relaxed; barrier.cluster.wait;",
        blocks: 2,
        threads: 2,
        result: |thread| [188, 77][thread as usize / 2],
        controls: &[
            ["arrive.release", "arrive.relaxed", "data race"],
            ["barrier.cluster.arrive.relaxed; barrier.cluster.wait;", "", "block that has ended"],
            ["%r2, %r2, 1", "%r2, %r2, 2", "another's shared memory"],
            ["ld.shared::cluster", "ld.shared", "another's shared memory"],
        ],
    }

    named_barriers: {
        body: "setp.ge.u32 %p0, %t, 64; @%p0 bra last;
            setp.ge.u32 %p0, %t, 32; @%p0 bra consumer;
            st.shared.u32 [%slot], %t; bar.arrive 1, 64; bra last;
            consumer: bar.sync 1, 64; ld.shared.u32 %r1, [%slot+-128]; st.global.u32 [%own], %r1;
            last: setp.lt.u32 %p1, %t, 70; bar.red.popc.u32 %r2, 2, %p1;
            bar.red.and.pred %p2, 2, %p1; bar.red.or.pred %p3, 2, !%p1;
            @%p2 trap; @!%p3 trap; red.global.add.u32 [%own], %r2;",
        threads: 96,
        result: |thread| if thread / 32 == 1 { thread + 38 } else { 70 },
        controls: &[
            ["bar.sync 1, 64", "bar.sync 1, 32", "error"],
            ["bar.arrive 1", "bar.arrive 3", "barrier"],
            ["bar.arrive 1", "bar.arrive 16", "no such barrier"],
            ["%t, 32;", "%t, 16;", "barrier"],
        ],
    }

    shuffles: {
        body: "shfl.sync.up.b32 %r1|%p1, %t, 3, 0x1000, -1;
            shfl.sync.down.b32 %r2, %t, 5, 0x181f, -1;
            shfl.sync.bfly.b32 %r3, %t, 9, 31, -1;
            shfl.sync.idx.b32 %r4, %t, 6, 0x1c1f, -1;
            selp.u32 %r5, 128, 0, %p1; or.b32 %r1, %r1, %r5;
            mad.lo.u32 %r1, %r2, 0x100, %r1; mad.lo.u32 %r1, %r3, 0x10000, %r1;
            mad.lo.u32 %r1, %r4, 0x1000000, %r1; st.global.u32 [%own], %r1;",
        threads: 32,
        result: |lane| {
            let up = if lane % 16 >= 3 { 128 + lane - 3 } else { lane };
            let down = if lane % 8 < 3 { lane + 5 } else { lane };
            u32::from_le_bytes([up, down, lane ^ 9, lane / 4 * 4 + 2].map(|part| part as u8))
        },
        controls: &[
            ["9, 31, -1", "9, 31, 0xffff", "mask"],
            ["shfl.sync.bfly", "setp.eq.u32 %p0, %t, 9; @%p0 exit; shfl.sync.bfly", "takes no part"],
        ],
    }

    votes_and_reductions: {
        body: "and.b32 %r1, %t, 3; setp.eq.u32 %p0, %r1, 0;
            vote.sync.ballot.b32 %r2, %p0, 0xff; vote.sync.any.pred %p1, %p0, 0xff; @!%p1 trap;
            vote.sync.all.pred %p1, %p0, 0xff; @%p1 trap; vote.sync.uni.pred %p1, %p0, 0xff; @%p1 trap;
            match.all.sync.b32 %r3|%p1, %r1, 0xff; @%p1 trap;
            activemask.b32 %r3; shr.u32 %r3, %r3, %t; and.b32 %r3, %r3, 1;
            setp.eq.u32 %p1, %r3, 0; @%p1 trap;
            match.any.sync.b32 %r3, %r1, 0xff; redux.sync.add.u32 %r4, %t, 0xff;
            elect.sync %r5|%p2, 0xff; @%p2 st.shared.u32 [tile], %r4; bar.warp.sync 0xff;
            ld.shared.u32 %r4, [tile];
            mad.lo.u32 %r2, %r3, 0x100, %r2; mad.lo.u32 %r2, %r4, 0x10000, %r2;
            st.global.u32 [%own], %r2;",
        threads: 8,
        result: |lane| 28 << 16 | 0x1100 << (lane % 4) | 0x11,
        controls: &[
            ["bar.warp.sync 0xff;", "", "data race"],
            ["redux", "@%p0 redux", "redux.sync"],
        ],
    }
}
