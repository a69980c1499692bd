//! Kernels that show whether orderings hold. Each has forms that are too weak, as controls.
//!
//! The build at opt-level 0 has none: its accesses are too far apart to be reordered.

pub mod handoff;
pub mod litmus;
pub mod lock;

/// Which threads share cells: a launch is cut into teams, and a team's threads take its seats in
/// turn. Threads on one seat share.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Seating {
    /// The threads in a team.
    pub team: u32,
    /// The seats of a team.
    pub seats: u32,
}

impl Seating {
    /// A thread's seat among those of all teams, and how many threads took it earlier.
    #[inline]
    pub fn place(self, thread: u32) -> (u32, u32) {
        let (team, member) = (thread / self.team, thread % self.team);
        (team * self.seats + member % self.seats, member / self.seats)
    }
}

/// Makes a kernel for each scope from a function that is generic over it.
#[cfg(all(target_arch = "nvptx64", not(debug_assertions)))]
macro_rules! at_every_scope {
    ($run:ident($job:ty): $($name:ident = $scope:ident),*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "ptx-kernel" fn $name(job: &$job) {
            // SAFETY: the host has laid out the job.
            unsafe { $run::<device_atomic::scope::$scope>(job) }
        }
    )*};
}

#[cfg(all(target_arch = "nvptx64", not(debug_assertions)))]
use at_every_scope;
