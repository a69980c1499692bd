//! Each misuse of the header gives one error, which names the fix.

use crate::header::{compile, unconfigured};

const PREAMBLE: &str = "
    #include <device_atomic.hpp>
    using namespace device_atomic;
    struct Large { long long x[3]; };
    struct Odd { char x[3]; };
    struct Padded { char tag; int x; };
    struct PaddedReal { float x; short tag; };
    struct Owner { int x; Owner(); Owner(const Owner&); ~Owner(); };
    struct Wide { long long x[2]; };
    enum class Colour { red };
    template <class T> T& any();
    template <class T> DEVICE_ATOMIC_FN void use() {
        const ref<T> cell(any<T>());
        cell.store(cell.load());
        cell.compare_exchange_strong(any<T>(), cell.exchange(any<T>()));
        cell.contended().update([](T old) { return old; });
    }";

/// Compiles all the `mistakes` at once. There must be as many errors, with these words.
#[track_caller]
fn assert_one_error_each(compiler: &str, flags: &[&str], mistakes: &[(&str, &str)]) {
    let functions = mistakes.iter().enumerate().map(|(index, (statement, _))| {
        format!("\nDEVICE_ATOMIC_FN void mistake{index}() {{ {statement}; }}")
    });
    let code = PREAMBLE.to_owned() + &functions.collect::<String>();
    let flags = [&["-fsyntax-only", "-std=c++14", "-w"], flags].concat();
    let log =
        compile(compiler, &flags, &unconfigured(), &code).expect_err("it compiled").to_string();
    let mut errors: Vec<_> = log.lines().filter(|line| line.contains(" error: ")).collect();
    for (statement, words) in mistakes {
        let found = errors.iter().position(|error| error.contains(words));
        errors.remove(found.unwrap_or_else(|| panic!("{compiler} took `{statement}`:\n{log}")));
    }
    assert!(errors.is_empty(), "{compiler} also said {errors:#?}");
}

#[test]
fn a_type_or_an_operation_that_cannot_work() {
    let mistakes = [
        ("use<Large>()", "larger than 16 bytes"),
        ("use<Odd>()", "not 1, 2, 4, 8 or 16 bytes"),
        ("use<Padded>()", "Fill each gap"),
        ("use<PaddedReal>()", "Fill each gap"),
        ("use<long double>()", "Fill each gap"),
        ("use<Owner>()", "not trivially copyable"),
        ("struct Big { char x[32]; }; atomic<Big> cell{}; cell.load()", "larger than 16 bytes"),
        ("ref<const int>{any<int>()}.store(1)", "can only load"),
        ("ref<const long>{any<long>()}.contended().store_add(1)", "can only load"),
        ("ref<const Wide>{any<Wide>()}.load()", "which writes"),
        ("ref<const int>{0}", "deleted"),
        ("ref<int>{any<int>()} = ref<int>{any<int>()}", "deleted"),
        ("ref<int, scope::block, memory_order::acquire>{any<int>()}", "default order"),
        ("any<ref<int>>().fetch_add_flushing(1)", "for floats only"),
        ("any<ref<short>>().fetch_div(1)", "for floats only"),
        ("contended_span<int>(nullptr, 0).store_add(0, 1)", "for floats only"),
        ("++any<ref<float>>()", "++ and -- are for"),
        ("any<ref<bool>>().fetch_add(true)", "for numbers and pointers only"),
        ("any<ref<Colour>>().contended().store_max(Colour::red)", "for numbers and pointers only"),
        ("any<ref<int*>>().fetch_neg()", "for numbers only"),
        ("any<ref<int>>().fetch_inc(1)", "for unsigned integers only"),
        ("any<ref<int>>().fetch_byte_add(1)", "for pointers only"),
        ("any<ref<void*>>().fetch_add(1)", "pointer to void or a function"),
        ("any<ref<void (*)()>>()++", "pointer to void or a function"),
        ("any<ref<float>>().fetch_or(1)", "bitwise operations are for"),
        ("any<ref<bool>>().bit_set(0)", "bit_set, bit_clear and bit_toggle are for"),
    ];
    assert_one_error_each("g++", &[], &mistakes);
    assert_one_error_each("clang++-19", &["-ferror-limit=0"], &mistakes);
}

#[test]
fn an_operation_that_the_target_lacks() {
    let (wide, wait) = (("use<Wide>()", "-arch=sm_90"), ("any<ref<int>>().wait(0)", "-arch=sm_70"));
    assert_one_error_each("clang++-19", &["--target=i686-linux-gnu", "-ffreestanding"], &[wide]);
    let cuda =
        ["-xcuda", "-nocudainc", "-nocudalib", "--cuda-device-only", "--cuda-gpu-arch=sm_60"];
    assert_one_error_each("clang++-19", &cuda, &[wide, wait]);
}
