//! `printf` against what C's prints.

use crate::case::Case;
use device_atomic_sim::{Report, Settings};

#[derive(Clone, Copy)]
enum Value {
    Int(i32),
    Long(i64),
    Double(f64),
    /// The string "words".
    Text,
}

use Value::*;

#[rustfmt::skip]
const KNOWN: &[(&str, &[Value], &str)] = &[
    ("plain 100%%\n", &[], "plain 100%\n"),
    ("%d %i %u", &[Int(-5), Int(i32::MIN), Int(-1)], "-5 -2147483648 4294967295"),
    ("%5d|%-5d|%05d|%+d|% d", &[Int(42), Int(42), Int(-42), Int(42), Int(42)], "   42|42   |-0042|+42| 42"),
    ("%.3d|%6.3d|%.0d|", &[Int(7), Int(-7), Int(0)], "007|  -007||"),
    ("%x %#X %#o %#x %#.3o", &[Int(255), Int(255), Int(8), Int(0), Int(8)], "ff 0XFF 010 0 010"),
    ("%hhd %hu %lld %zx", &[Int(0x1ff), Int(-1), Long(i64::MIN), Long(1 << 40)], "-1 65535 -9223372036854775808 10000000000"),
    ("%c %ld", &[Int(65), Long(-2)], "A -2"),
    ("%*d|%*d|%.*f", &[Int(4), Int(1), Int(-4), Int(2), Int(1), Double(2.25)], "   1|2   |2.2"),
    ("%f %.0f %#.0f %08.2f", &[Double(1.5), Double(2.5), Double(3.0), Double(-1.256)], "1.500000 2 3. -0001.26"),
    ("%e %.2E %#.0e", &[Double(1500.0), Double(1e-100), Double(2.0)], "1.500000e+03 1.00E-100 2.e+00"),
    ("%g %g %g %g %g", &[Double(1e5), Double(1e6), Double(1e-4), Double(1.5e-5), Double(0.0)], "100000 1e+06 0.0001 1.5e-05 0"),
    ("%.3g %#g %G", &[Double(999.9), Double(1.0), Double(1e-10)], "1e+03 1.00000 1E-10"),
    ("%f %F %05f %f", &[Double(f64::INFINITY), Double(f64::NAN), Double(f64::NEG_INFINITY), Double(-0.0)], "inf NAN  -inf -0.000000"),
    ("%a %A %a", &[Double(1.0), Double(-0.75), Double(0.0)], "0x1p+0 -0X1.8P-1 0x0p+0"),
    ("%.1a %.0a %.15a %08a", &[Double(1.1), Double(1.5), Double(1.0), Double(1.0)], "0x1.2p+0 0x2p+0 0x1.000000000000000p+0 0x001p+0"),
    ("%s|%7s|%-7s|%.2s|%s", &[Text, Text, Text, Text, Long(0)], "words|  words|words  |wo|(null)"),
    ("%p", &[Long(0xbeef)], "0xbeef"),
];

/// What a kernel prints that has the `values` in a buffer on its stack, as a compiler puts them.
fn print(format: &str, values: &[Value]) -> Result<String, Report> {
    let (mut stores, mut end) = (String::new(), 0_usize);
    for value in values {
        let (size, operand) = match *value {
            Int(value) => (4, value.to_string()),
            Long(value) => (8, format!("{value:#x}")),
            Double(value) => (8, format!("{:#x}", value.to_bits())),
            Text => (8, "%rd1".into()),
        };
        end = end.next_multiple_of(size) + size;
        stores += &format!("st.local.b{} [values+{}], {operand};", 8 * size, end - size);
    }
    let array = |text: &str| {
        format!("{:?}", [text.as_bytes(), &[0]].concat()).replace('[', "{").replace(']', "}")
    };
    let items = &format!(
        ".extern .func (.param .b32 count) vprintf(.param .b64 format, .param .b64 values);
        .global .b8 format[] = {}; .global .b8 text[] = {};",
        array(format),
        array("words")
    );
    let body = &format!(
        ".local .align 8 .b8 values[64]; .param .b64 first; .param .b64 second; .param .b32 count;
        cvta.global.u64 %rd0, format; cvta.global.u64 %rd1, text; cvta.local.u64 %rd2, values;
        {stores} st.param.b64 [first], %rd0; st.param.b64 [second], %rd2;
        call (count), vprintf, (first, second);"
    );
    let case = Case { items, body, ..Case::ONE_THREAD };
    let (outcome, _) = case.run(&case.text(), &Settings::DEFAULT, 0)?;
    Ok(String::from_utf8(outcome.output).unwrap())
}

#[test]
fn it_prints_what_c_does() {
    let printed =
        KNOWN.iter().map(|&(format, values, text)| (print(format, values).unwrap(), text));
    let wrong: Vec<_> = printed.filter(|(found, expected)| found != expected).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_wild_string_is_a_fault() {
    assert!(print("%s", &[Long(12)]).unwrap_err().title().contains("outside every allocation"));
}
