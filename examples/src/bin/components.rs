//! `components` labels the connected components of a random graph.

use anyhow::{Result, ensure};
use device_atomic::prelude::*;
use examples::components::{join_edges, label_vertices};

fn main() -> Result<()> {
    let graph = Graph::random(500_000);

    let executor = Executor::best()?;
    let labels = run(&executor, &graph)?;
    ensure!(labels == serial(&graph), "the result differs from the serial one");
    let components = (0..).zip(&labels).filter(|&(vertex, &label)| vertex == label).count();
    println!("{} vertices and as many edges form {components} components", graph.vertices);
    println!("The result from {} equals the serial one.", executor.name());
    Ok(())
}

pub(crate) struct Graph {
    pub vertices: u32,
    pub edges: Vec<[u32; 2]>,
}

impl Graph {
    /// One edge for each vertex, which gives one giant component and many small ones.
    pub(crate) fn random(vertices: u32) -> Self {
        let mut random = fastrand::Rng::with_seed(1);
        let edges = (0..vertices).map(|_| [(); 2].map(|()| random.u32(..vertices))).collect();
        Self { vertices, edges }
    }
}

/// Labels each vertex with the lowest vertex of its component.
pub(crate) fn run(executor: &Executor, graph: &Graph) -> Result<Vec<u32>> {
    let edges = executor.upload(&graph.edges)?;
    let mut parents = executor.upload(&Vec::from_iter(0..graph.vertices))?;
    join_edges::launch(executor, Strided(edges.len()), &edges, &mut parents)?;
    label_vertices::launch(executor, Strided(parents.len()), &mut parents)?;
    Ok(parents.to_vec()?)
}

/// A different algorithm: it passes the lower label along each edge until no label changes.
pub(crate) fn serial(graph: &Graph) -> Vec<u32> {
    let mut labels = Vec::from_iter(0..graph.vertices);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for [a, b] in graph.edges.iter().map(|edge| edge.map(|end| end as usize)) {
            changed |= labels[a] != labels[b];
            let lower = labels[a].min(labels[b]);
            (labels[a], labels[b]) = (lower, lower);
        }
    }
    labels
}
