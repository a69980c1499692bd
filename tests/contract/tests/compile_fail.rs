//! Programs that must not compile, each beside its messages. `cargo xtask bless` rewrites those.

#[test]
fn misuse_is_refused() {
    let programs = trybuild::TestCases::new();
    programs.compile_fail("refused/*.rs");
    // This also makes trybuild build the others in full, which some of the errors need.
    programs.pass("accepted.rs");
}
