//! The trait of a kernel's parameter types.

use crate::abi::{Copied, Plain, Raw};
#[cfg(device_atomic_cpu)]
use crate::executor::{Error, Launch};
use crate::launch::Item;

/// The mode of a [`Parameter`] that a kernel takes as `T`.
#[derive(Debug)]
pub enum ByValue {}

/// The mode of a [`Parameter`] that a kernel takes as `&T`.
#[derive(Debug)]
pub enum ByReference {}

/// A type that a [`#[kernel]`](macro@crate::kernel) can take.
///
/// The host turns the launch's [`Argument`](Self::Argument) into a [`Raw`](Self::Raw) value, and
/// each thread turns that into the parameter. A library builds its own parameter types from the
/// built-in ones:
///
/// ```
/// use device_atomic::kernel::{ByReference, Pair, Parameter};
/// use device_atomic::prelude::*;
///
/// /// A graph in compressed rows, as a kernel sees it.
/// pub struct Graph<'a> {
///     starts: &'a [u32],
///     edges: &'a [u32],
/// }
///
/// type Words = [u32];
/// type RawWords = <Words as Parameter<ByReference>>::Raw;
///
/// // SAFETY: both fields are sent and received as `&[u32]` parameters.
/// unsafe impl Parameter for Graph<'_> {
///     type Raw = Pair<RawWords, RawWords>;
///     type Received<'a> = Graph<'a>;
///     #[cfg(not(any(target_arch = "nvptx64", target_arch = "amdgpu")))]
///     type Argument<'a> = &'a [Buffer<u32>; 2];
///
///     #[cfg(not(any(target_arch = "nvptx64", target_arch = "amdgpu")))]
///     fn send(
///         [starts, edges]: Self::Argument<'_>,
///         launch: &mut executor::Launch,
///     ) -> Result<Self::Raw, executor::Error> {
///         Ok(Pair(Words::send(starts, launch)?, Words::send(edges, launch)?))
///     }
///
///     unsafe fn receive(Pair(starts, edges): Self::Raw, item: &Item) -> Graph<'_> {
///         // SAFETY: the caller's promise covers both halves.
///         unsafe { Graph { starts: Words::receive(starts, item), edges: Words::receive(edges, item) } }
///     }
/// }
///
/// #[kernel]
/// fn first_neighbours(graph: Graph, out: Output<u32>) {
///     for (node, slot) in out {
///         *slot = graph.edges[graph.starts[node] as usize];
///     }
/// }
///
/// let executor = Executor::cpu();
/// let graph = [executor.upload(&[0, 2])?, executor.upload(&[1, 0, 0])?];
/// let mut out = executor.zeros(2)?;
/// first_neighbours::launch(&executor, Strided(2), &graph, &mut out)?;
/// assert_eq!(out.to_vec()?, [1, 0]);
/// # Ok::<(), executor::Error>(())
/// ```
///
/// # Safety
///
/// - All the threads of a launch receive the same raw value at once, and safe code must not be able
///   to race through what they get.
/// - `Argument<'a>` must borrow each buffer that `send` uses for `'a`: exclusively, if a kernel can
///   write it.
/// - `Received<'a>` must give no access to a buffer after `'a`.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}` in this way",
    label = "this cannot cross to a GPU",
    note = "by value, take a number, a `bool`, an array, a struct that derives `bytemuck::Pod`, or `Output<T>`",
    note = "by reference, take a slice of such values, or cells, sums, locks, queues or an `AppendBuffer`",
    note = "a pointer, a reference inside a struct or a `Vec` leads to the host's memory; put the data in a `Buffer`"
)]
pub unsafe trait Parameter<Mode = ByValue> {
    /// What crosses to the device.
    type Raw: Raw;

    /// What a thread makes of that. By value it is `Self`, and by reference it is `Self` or `&Self`.
    type Received<'a>;

    /// What the launch takes. Only on hosts.
    #[cfg(device_atomic_cpu)]
    type Argument<'a>;

    /// Checks `argument`, and gives its raw form. Only on hosts.
    ///
    /// # Errors
    ///
    /// If the argument does not suit this launch, which then does not run.
    #[cfg(device_atomic_cpu)]
    fn send(argument: Self::Argument<'_>, launch: &mut Launch<'_>) -> Result<Self::Raw, Error>;

    /// Makes the parameter for one thread.
    ///
    /// # Safety
    ///
    /// `raw` must be what `send` gave for the running launch, and `item` the calling thread of that
    /// launch. The thread may receive `raw` only once, and `'a` must end before the thread does.
    unsafe fn receive<'a>(raw: Self::Raw, item: &'a Item) -> Self::Received<'a>;
}

// SAFETY: each thread gets a copy of its own.
#[diagnostic::do_not_recommend]
unsafe impl<T: Plain> Parameter for T {
    type Raw = Copied<T>;
    type Received<'a> = T;
    #[cfg(device_atomic_cpu)]
    type Argument<'a> = T;

    #[cfg(device_atomic_cpu)]
    #[inline]
    fn send(value: T, _: &mut Launch<'_>) -> Result<Copied<T>, Error> {
        Ok(Copied(value))
    }

    #[inline(always)]
    unsafe fn receive(raw: Copied<T>, _: &Item) -> T {
        raw.0
    }
}
