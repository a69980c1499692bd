//! C's `printf`, with the arguments in a kernel's memory.

use super::library::Arguments;
use crate::Report;

/// A width or a precision is cut to this.
const MAX_FIELD: usize = 1 << 12;

/// The flags, the width and the precision of one conversion.
#[derive(Default)]
struct Field {
    flags: Vec<u8>,
    width: usize,
    precision: Option<usize>,
}

/// The text, and the number of conversions.
pub fn format(
    mut format: &[u8],
    arguments: &mut Arguments<'_, '_, '_>,
) -> Result<(Vec<u8>, u64), Report> {
    let (mut text, mut count) = (Vec::new(), 0);
    loop {
        text.extend(take(&mut format, |byte| byte != b'%'));
        let Some((_, rest)) = format.split_first() else { return Ok((text, count)) };
        format = rest;
        let mut field = Field {
            flags: take(&mut format, |byte| b"-+ #0".contains(&byte)).into(),
            ..Field::default()
        };
        let width = number(&mut format, arguments)?;
        field.flags.extend((width < 0).then_some(b'-'));
        field.width = (width.unsigned_abs() as usize).min(MAX_FIELD);
        if !take(&mut format, |byte| byte == b'.').is_empty() {
            field.precision =
                usize::try_from(number(&mut format, arguments)?).ok().map(|it| it.min(MAX_FIELD));
        }
        let bits = match take(&mut format, |byte| b"hlzjtL".contains(&byte)) {
            [] => 32,
            b"h" => 16,
            b"hh" => 8,
            _ => 64,
        };
        let Some((&kind, rest)) = format.split_first() else { return Ok((text, count)) };
        (format, count) = (rest, count + u64::from(kind != b'%'));
        text.extend(match kind {
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' => {
                field.integer(kind, arguments.take(bits.max(32) / 8)?, bits)
            }
            b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => {
                field.float(kind, f64::from_bits(arguments.take(8)?))
            }
            b'p' => field.pad("0x", format!("{:x}", arguments.take(8)?).into(), false),
            b'c' => field.pad("", vec![arguments.take(4)? as u8], false),
            b's' => {
                let mut string = arguments.string()?;
                string.truncate(field.precision.unwrap_or(usize::MAX));
                field.pad("", string, false)
            }
            b'%' => vec![b'%'],
            other => vec![b'%', other],
        });
    }
}

fn take<'a>(text: &mut &'a [u8], is_wanted: impl Fn(u8) -> bool) -> &'a [u8] {
    let taken;
    (taken, *text) = text.split_at(text.iter().take_while(|&&byte| is_wanted(byte)).count());
    taken
}

fn number(format: &mut &[u8], arguments: &mut Arguments<'_, '_, '_>) -> Result<i32, Report> {
    if !take(format, |byte| byte == b'*').is_empty() {
        return arguments.take(4).map(|value| value as i32);
    }
    let digits = take(format, |byte| byte.is_ascii_digit()).iter();
    Ok(digits
        .fold(0_i32, |value, digit| value.saturating_mul(10).saturating_add((digit - b'0').into())))
}

impl Field {
    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        let signs = [(is_negative, "-"), (self.has(b'+'), "+"), (self.has(b' '), " ")];
        signs.into_iter().find(|sign| sign.0).map_or("", |sign| sign.1)
    }

    fn integer(&self, kind: u8, value: u64, bits: usize) -> Vec<u8> {
        let (signed, value) =
            ((value << (64 - bits)) as i64 >> (64 - bits), value & u64::MAX >> (64 - bits));
        let (least, prefix) =
            (
                self.precision.unwrap_or(1),
                |text| if self.has(b'#') && value != 0 { text } else { "" },
            );
        let (prefix, mut digits) = match kind {
            b'd' | b'i' => (self.sign(signed < 0), format!("{:0least$}", signed.unsigned_abs())),
            b'u' => ("", format!("{value:0least$}")),
            b'o' => ("", format!("{value:0least$o}")),
            b'x' => (prefix("0x"), format!("{value:0least$x}")),
            _ => (prefix("0X"), format!("{value:0least$X}")),
        };
        if value == 0 && least == 0 {
            digits.clear();
        }
        if kind == b'o' && self.has(b'#') && !digits.starts_with('0') {
            digits.insert(0, '0');
        }
        self.pad(prefix, digits.into(), self.precision.is_none())
    }

    fn float(&self, kind: u8, value: f64) -> Vec<u8> {
        let (size, precision) = (value.abs(), self.precision.unwrap_or(6));
        // Rust writes `1.5e3` where C writes `1.5e+03`.
        let scientific = |precision: usize| {
            let text = format!("{size:.precision$e}");
            let (digits, exponent) = text.split_once('e').unwrap_or_default();
            (digits.to_owned(), exponent.parse::<i32>().unwrap_or(0))
        };
        let with_exponent = |(digits, exponent): (String, i32)| format!("{digits}e{exponent:+03}");
        let trim = |digits: String| match digits.contains('.') && !self.has(b'#') {
            true => digits.trim_end_matches('0').trim_end_matches('.').to_owned(),
            false => digits,
        };
        let mut text = match kind.to_ascii_lowercase() {
            _ if !value.is_finite() => size.to_string().to_lowercase(),
            b'f' => format!("{size:.precision$}"),
            b'e' => with_exponent(scientific(precision)),
            b'g' => match scientific(precision.max(1) - 1) {
                (_, exponent) if (-4..precision.max(1) as i32).contains(&exponent) => {
                    trim(format!("{size:.*}", (precision.max(1) as i32 - 1 - exponent) as usize))
                }
                (digits, exponent) => with_exponent((trim(digits), exponent)),
            },
            _ => self.hexadecimal(size),
        };
        let mut prefix = self.sign(value.is_sign_negative()).to_owned();
        if value.is_finite() {
            let is_hexadecimal = kind.eq_ignore_ascii_case(&b'a');
            prefix += if is_hexadecimal { "0x" } else { "" };
            if self.has(b'#') && !text.contains('.') {
                text.insert(text.find(['e', 'p']).unwrap_or(text.len()), '.');
            }
        }
        if kind.is_ascii_uppercase() {
            prefix.make_ascii_uppercase();
            text.make_ascii_uppercase();
        }
        self.pad(&prefix, text.into(), value.is_finite())
    }

    /// `%a` without its `0x`. A precision rounds it to the nearest, and a tie to even.
    fn hexadecimal(&self, size: f64) -> String {
        let (biased, fraction) = (size.to_bits() >> 52, size.to_bits() & ((1 << 52) - 1));
        let exponent = if size == 0.0 { 0 } else { biased.max(1) as i64 - 1023 };
        let digits = self.precision.unwrap_or(13 - fraction.trailing_zeros().min(52) as usize / 4);
        let unit = 1_u64 << (52 - 4 * digits.min(13));
        let units = ((biased.min(1) << 52 | fraction) as f64 / unit as f64).round_ties_even();
        let all = format!("{:014x}", units as u64 * unit);
        let point = if digits == 0 { "" } else { "." };
        format!("{}{point}{:0<digits$.digits$}p{exponent:+}", &all[..1], &all[1..])
    }

    fn pad(&self, prefix: &str, body: Vec<u8>, takes_zeros: bool) -> Vec<u8> {
        let (prefix, room) =
            (prefix.as_bytes().to_vec(), self.width.saturating_sub(prefix.len() + body.len()));
        match (self.has(b'-'), self.has(b'0') && takes_zeros) {
            (true, _) => [prefix, body, vec![b' '; room]],
            (false, true) => [prefix, vec![b'0'; room], body],
            (false, false) => [vec![b' '; room], prefix, body],
        }
        .concat()
    }
}
