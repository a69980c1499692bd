//! Kernels that test whether orderings hold. Each also has forms that are too weak, as controls.
//!
//! The build at opt-level 0 omits them, because its accesses are too far apart to be reordered.

pub mod handoff;
pub mod litmus;
pub mod lock;

/// Decides which threads share cells. The launch is divided into teams of consecutive threads, and
/// a team's threads are dealt round-robin into groups. The threads of a group share cells.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Grouping {
    /// The number of threads in a team.
    pub team: u32,
    /// The number of groups in a team.
    pub groups: u32,
}

impl Grouping {
    /// The index of a thread's group in the whole launch, and the thread's rank in that group.
    #[inline]
    pub fn place(self, thread: u32) -> (u32, u32) {
        let (team, member) = (thread / self.team, thread % self.team);
        (team * self.groups + member % self.groups, member / self.groups)
    }
}

/// Makes a kernel for each scope from a function that is generic over it.
#[cfg(all(target_arch = "nvptx64", not(unoptimized)))]
macro_rules! at_every_scope {
    ($run:ident($job:ty): $($name:ident = $scope:ident),*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "ptx-kernel" fn $name(job: &$job) {
            // SAFETY: the host has laid out the job.
            unsafe { $run::<device_atomic::scope::$scope>(job) }
        }
    )*};
}

#[cfg(all(target_arch = "nvptx64", not(unoptimized)))]
use at_every_scope;
