//! `two-crates` launches a library's kernels, and then shows the error from a kernel's panic.
//!
//! This package has no build script. The library's own script has built the kernels into the library.

use device_atomic::prelude::*;
use examples::components::{join_edges, label_vertices};

fn main() -> Result<(), executor::Error> {
    let executor = Executor::best()?;
    let edges = executor.upload(&[[0, 2], [4, 2], [3, 1]])?;
    let mut parents = executor.upload(&[0, 1, 2, 3, 4])?;
    join_edges::launch(&executor, Strided(edges.len()), &edges, &mut parents)?;
    label_vertices::launch(&executor, Strided(parents.len()), &mut parents)?;
    assert_eq!(parents.to_vec()?, [0, 1, 0, 1, 0]);
    println!("The result from {} is the expected one.", executor.name());

    // This comes last, because a GPU takes no more work from a program after a kernel has panicked.
    println!("The next launch is meant to fail, because there is no vertex 5.");
    let edges = executor.upload(&[[0, 5]])?;
    let launched = join_edges::launch(&executor, Strided(1), &edges, &mut parents);
    let error = launched.and_then(|()| executor.synchronize()).expect_err("the kernel panics");
    println!("{error}");
    assert!(error.to_string().contains("components.rs"));
    Ok(())
}
