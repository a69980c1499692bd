//! Finding the PTX in what a program loads: a fat binary, or plain text.

use device_atomic_sim::{FaultKind, Report};
use std::io::Read;

/// The first bytes of the record in which nvcc and Clang point to a fat binary.
pub const WRAPPER_MAGIC: [u8; 4] = 0x4662_43b1_u32.to_le_bytes();
pub const FAT_MAGIC: [u8; 4] = 0xba55_ed50_u32.to_le_bytes();
pub const ELF_MAGIC: [u8; 4] = *b"\x7fELF";
pub const FAT_HEADER: u64 = 16;

/// The generation of the simulated card.
pub const SM: u32 = 90;

const ENTRY_HEADER: u64 = 64;
const PTX: u64 = 1;
const ZSTD: u64 = 0x8000;
const LZ4: u64 = 0x2000;
const MOST_TEXT: u64 = 1 << 30;

/// Why an image cannot be run.
#[derive(Debug, PartialEq)]
pub enum Error {
    NoPtx,
    Malformed(&'static str),
}

impl From<Error> for Report {
    fn from(error: Error) -> Self {
        match error {
            Error::NoPtx => Self::new(FaultKind::Refused, "the program's kernels have no PTX")
                .note("the checker runs PTX, and cannot run a card's machine code")
                .help(
                    "compile with `-arch=sm_90` or `-gencode arch=compute_90,code=compute_90`, and \
                     without `-rdc=true` or `-dlto`",
                ),
            Error::Malformed(why) => {
                Self::new(FaultKind::Refused, format!("the fat binary is malformed: {why}"))
                    .help("build the program again, with CUDA 12 or 13")
            }
        }
    }
}

/// The length of the fat binary that starts with `header`.
pub fn fat_len(header: &[u8]) -> Result<u64, Error> {
    field(header, 6, 2)?.checked_add(field(header, 8, 8)?).ok_or(CUT_SHORT)
}

/// The PTX of `image`. Of several, it takes the one that the simulated card would.
pub fn ptx(image: &[u8]) -> Result<String, Error> {
    if image.starts_with(&ELF_MAGIC) {
        return Err(Error::NoPtx);
    }
    if !image.starts_with(&FAT_MAGIC) {
        return Ok(text(image));
    }
    let mut rest = part(image, field(image, 6, 2)?, field(image, 8, 8)?)?;
    let mut entries = Vec::new();
    while !rest.is_empty() {
        let header = part(rest, 0, field(rest, 4, 4)?.max(ENTRY_HEADER))?;
        let payload = part(rest, header.len() as u64, field(header, 8, 8)?)?;
        if field(header, 0, 2)? == PTX {
            entries.push((field(header, 28, 4)? as u32, header, payload));
        }
        rest = &rest[header.len() + payload.len()..];
    }
    // PTX for a later card is the last resort. It runs unless it reaches a newer instruction.
    let best = entries.into_iter().min_by_key(|&(sm, ..)| (sm > SM, sm.abs_diff(SM)));
    let (_, header, payload) = best.ok_or(Error::NoPtx)?;
    Ok(text(&decompress(header, payload)?))
}

fn decompress(header: &[u8], payload: &[u8]) -> Result<Vec<u8>, Error> {
    let flags = field(header, 40, 8)?;
    if flags & (ZSTD | LZ4) == 0 {
        return Ok(payload.to_vec());
    }
    let (packed, len) = (part(payload, 0, field(header, 16, 4)?)?, field(header, 56, 8)?);
    if len > MOST_TEXT {
        return Err(Error::Malformed("it claims more than 1 GiB of PTX"));
    }
    let bytes = if flags & ZSTD != 0 {
        let mut bytes = Vec::new();
        let decoder = ruzstd::decoding::StreamingDecoder::new(packed).ok();
        decoder
            .and_then(|decoder| decoder.take(len + 1).read_to_end(&mut bytes).ok())
            .map(|_| bytes)
    } else {
        lz4_flex::block::decompress(packed, len as usize).ok()
    };
    bytes.filter(|bytes| bytes.len() as u64 == len).ok_or(CORRUPT)
}

const CUT_SHORT: Error = Error::Malformed("it is cut short");
const CORRUPT: Error = Error::Malformed("its PTX does not decompress");

/// The text before the zeros that pad it.
fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}

fn part(bytes: &[u8], start: u64, len: u64) -> Result<&[u8], Error> {
    bytes.get(start as usize..).and_then(|rest| rest.get(..len as usize)).ok_or(CUT_SHORT)
}

fn field(bytes: &[u8], start: u64, len: u64) -> Result<u64, Error> {
    Ok(part(bytes, start, len)?.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use fastrand::Rng;
    use ruzstd::encoding::{CompressionLevel, compress_to_vec};

    const CUBIN: u64 = 2;

    fn entry(kind: u64, sm: u32, flags: u64, text: &str) -> Vec<u8> {
        let mut payload = match flags {
            ZSTD => compress_to_vec(text.as_bytes(), CompressionLevel::Fastest),
            LZ4 => lz4_flex::block::compress(text.as_bytes()),
            _ => text.into(),
        };
        let packed = payload.len() as u64;
        payload.resize(payload.len().next_multiple_of(8), 0);
        let (padded, len) = (payload.len() as u64, text.len() as u64);
        let header = [kind | 72 << 32, padded, packed, u64::from(sm) << 32, 0, flags, 0, len, 0];
        [header.map(u64::to_le_bytes).as_flattened(), &payload].concat()
    }

    fn fat(entries: &[Vec<u8>]) -> Vec<u8> {
        let body = entries.concat();
        [&FAT_MAGIC[..], &[1, 0, 16, 0], &body.len().to_le_bytes(), &body].concat()
    }

    /// A fat binary with a cubin and one text, and that text.
    fn sample(rng: &mut Rng) -> (Vec<u8>, String) {
        let line = |_| format!("add.u32 %r{}, %r{}, 1;\n", rng.u8(..), rng.u8(..9));
        let text: String = (0..40).map(line).collect();
        let flags = [0, ZSTD, LZ4][rng.usize(..3)];
        let mut entries = [entry(CUBIN, 90, 0, "code"), entry(PTX, rng.u32(50..130), flags, &text)];
        rng.shuffle(&mut entries);
        (fat(&entries), text)
    }

    #[test]
    fn the_text_comes_back_under_each_compression() {
        for seed in 0..100 {
            let (image, text) = sample(&mut Rng::with_seed(seed));
            assert_eq!(fat_len(&image), Ok(image.len() as u64));
            assert_eq!(ptx(&image), Ok(text), "seed {seed}");
        }
    }

    #[test]
    fn the_newest_ptx_that_the_card_runs_is_chosen() {
        let choose = |sms: &[u32]| {
            let entries: Vec<_> =
                sms.iter().map(|&sm| entry(PTX, sm, 0, &sm.to_string())).collect();
            ptx(&fat(&entries)).unwrap()
        };
        assert_eq!(choose(&[70, 100, 86, 75]), "86");
        assert_eq!(choose(&[120, 100]), "100");
    }

    #[test]
    fn machine_code_alone_is_refused() {
        assert_eq!(ptx(&fat(&[entry(CUBIN, 90, 0, "code")])), Err(Error::NoPtx));
        assert_eq!(ptx(b"\x7fELF and more"), Err(Error::NoPtx));
    }

    #[test]
    fn every_truncation_is_an_error() {
        let (image, _) = sample(&mut Rng::with_seed(1));
        for len in FAT_MAGIC.len()..image.len() {
            assert_eq!(ptx(&image[..len]), Err(CUT_SHORT), "{len} bytes");
        }
    }

    /// Damages each of `samples` fat binaries in 100 ways.
    fn fuzz(samples: u64) {
        let mut refused = 0;
        for seed in 0..samples {
            let mut rng = Rng::with_seed(seed);
            let (intact, _) = sample(&mut rng);
            for _ in 0..100 {
                let mut image = intact.clone();
                for _ in 0..rng.usize(1..4) {
                    let start = rng.usize(4..image.len());
                    let byte = [0, 0xff, rng.u8(..), image[start] ^ 1 << rng.u8(..8)];
                    let end = image.len().min(start + [1, 1, 4, 8][rng.usize(..4)]);
                    image[start..end].fill(byte[rng.usize(..4)]);
                }
                refused += u64::from(ptx(&image).is_err());
            }
        }
        assert!(refused > 10 * samples, "the damage missed the headers");
    }

    #[test]
    fn damage_gives_an_error_and_no_panic() {
        fuzz(50);
    }

    #[test]
    #[ignore = "it is slow"]
    fn slow_fuzz() {
        fuzz(20_000);
    }
}
