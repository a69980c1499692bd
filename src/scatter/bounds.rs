//! Checking an update's index, with a panic that names it on a GPU too.

use core::panic::Location;

/// Where the user called the scatter, if a closure keeps `track_caller` from passing that on.
pub type Caller = Option<&'static Location<'static>>;

#[inline(always)]
#[track_caller]
pub fn cell_at<C>(cells: &[C], index: usize, caller: Caller) -> &C {
    match cells.get(index) {
        Some(cell) => cell,
        None => out_of_bounds(index, cells.len(), caller),
    }
}

#[cfg(not(all(device_atomic_platform = "nvptx", feature = "kernel")))]
#[cold]
#[inline(never)]
#[track_caller]
fn out_of_bounds(index: usize, len: usize, caller: Caller) -> ! {
    match caller {
        Some(caller) => panic!(
            "index out of bounds: the len is {len} but the index is {index}, in the scatter at {caller}"
        ),
        None => panic!("index out of bounds: the len is {len} but the index is {index}"),
    }
}

/// An executor reports only a literal message, since formatting would cost every kernel registers.
/// So this writes the text by hand, and passes it on as if it were a literal.
#[cfg(all(device_atomic_platform = "nvptx", feature = "kernel"))]
#[cold]
#[inline(never)]
#[track_caller]
fn out_of_bounds(index: usize, len: usize, caller: Caller) -> ! {
    #[allow_internal_unstable(panic_internals)]
    macro_rules! panic_with {
        ($text:expr) => {
            core::panicking::panic($text)
        };
    }

    /// It is written from the end, and a long path loses its start.
    struct Text {
        bytes: [u8; 192],
        start: usize,
    }

    impl Text {
        #[inline(always)]
        fn push(&mut self, byte: u8) {
            if let Some(slot) = self.bytes.get_mut(self.start.wrapping_sub(1)) {
                (*slot, self.start) = (byte, self.start - 1);
            }
        }

        #[inline(never)]
        fn prepend(&mut self, words: &[u8], mut number: Option<usize>) {
            while let Some(rest) = number {
                self.push(b'0' + (rest % 10) as u8);
                number = Some(rest / 10).filter(|&rest| rest != 0);
            }
            // Only ASCII is kept, so that the text is valid wherever it is cut.
            words
                .iter()
                .rev()
                .for_each(|&byte| self.push(if byte.is_ascii() { byte } else { b'?' }));
        }
    }

    let mut text = Text { bytes: [0; 192], start: 192 };
    if let Some(caller) = caller {
        let file = caller.file().as_bytes();
        text.prepend(b":", Some(caller.line() as usize));
        text.prepend(file.get(file.len().saturating_sub(64)..).unwrap_or(file), None);
        text.prepend(b", in the scatter at ", None);
    }
    text.prepend(b" but the index is ", Some(index));
    text.prepend(b"index out of bounds: the len is ", Some(len));
    let bytes = text.bytes.get(text.start..).unwrap_or(&[]);
    // SAFETY: the bytes are ASCII. A GPU never unwinds, so this frame outlives every use of them.
    panic_with!(unsafe { &*(core::ptr::from_ref(bytes) as *const str) })
}
