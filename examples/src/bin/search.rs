//! `search` finds how far each vertex of a random graph is from the first.

use anyhow::{Result, ensure};
use device_atomic::prelude::*;
use examples::search::{UNREACHED, search};
use std::collections::VecDeque;

fn main() -> Result<()> {
    let graph = Graph::random(200_000);
    let executor = Executor::best()?;
    let distances = run(&executor, &graph)?;
    ensure!(distances == serial(&graph), "the result differs from the serial one");
    let reached = distances.iter().filter(|&&distance| distance != UNREACHED);
    let (count, farthest) = (reached.clone().count(), reached.max().unwrap_or(&0));
    println!("{count} of {} vertices are within {farthest} edges of the first", distances.len());
    println!("The result from {} equals the serial one.", executor.name());
    Ok(())
}

/// A directed graph in compressed rows.
pub(crate) struct Graph {
    starts: Vec<u32>,
    edges: Vec<u32>,
}

impl Graph {
    pub(crate) fn random(vertices: u32) -> Self {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut starts, mut edges) = (vec![0], Vec::new());
        for _ in 0..vertices {
            edges.extend((0..random.u32(1..6)).map(|_| random.u32(..vertices)));
            starts.push(edges.len() as u32);
        }
        Self { starts, edges }
    }

    fn first_distances(&self) -> Vec<u32> {
        let mut distances = vec![UNREACHED; self.starts.len() - 1];
        distances[0] = 0;
        distances
    }
}

pub(crate) fn run(executor: &Executor, graph: &Graph) -> Result<Vec<u32>> {
    let (starts, edges) = (executor.upload(&graph.starts)?, executor.upload(&graph.edges)?);
    let mut distances = executor.upload(&graph.first_distances())?;
    let mut frontier = executor.queue(distances.len(), &[0])?;
    let shape = Strided(distances.len());
    search::launch(executor, shape, &starts, &edges, &mut distances, &mut frontier)?;
    Ok(distances.to_vec()?)
}

pub(crate) fn serial(graph @ Graph { starts, edges }: &Graph) -> Vec<u32> {
    let (mut distances, mut frontier) = (graph.first_distances(), VecDeque::from([0]));
    while let Some(vertex) = frontier.pop_front() {
        for &next in &edges[starts[vertex] as usize..starts[vertex + 1] as usize] {
            if distances[next as usize] == UNREACHED {
                distances[next as usize] = distances[vertex] + 1;
                frontier.push_back(next as usize);
            }
        }
    }
    distances
}
