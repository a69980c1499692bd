//! A stand-in for the parts of `core` that the GPU probes need, for builds with no prebuilt `core`.

#[lang = "pointee_sized"]
pub trait PointeeSized {}

#[lang = "meta_sized"]
pub trait MetaSized: PointeeSized {}

#[lang = "sized"]
pub trait Sized: MetaSized {}

#[lang = "copy"]
pub trait Copy {}

impl<T> Copy for *const T {}

#[rustc_builtin_macro]
pub macro asm() {}
