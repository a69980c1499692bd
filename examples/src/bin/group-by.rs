//! `group-by` finds the count, range and sum of the values of each key.

use anyhow::{Result, ensure};
use device_atomic::prelude::*;
use device_atomic::sync::Mutex;
use examples::group_by::{Bucket, Group, group_by};

fn main() -> Result<()> {
    let table = Table::random(200_000, 50_000);
    let executor = Executor::best()?;
    let groups = run(&executor, &table)?;
    ensure!(groups == serial(&table), "the result differs from the serial one");
    println!("{} rows have {} different keys", table.rows.len(), groups.len());
    println!("The result from {} equals the serial one.", executor.name());
    Ok(())
}

pub(crate) struct Table {
    /// Each is a key and a value.
    rows: Vec<[u32; 2]>,
    most_keys: u32,
}

impl Table {
    pub(crate) fn random(rows: usize, most_keys: u32) -> Self {
        let mut random = fastrand::Rng::with_seed(1);
        let rows = (0..rows).map(|_| [random.u32(..most_keys), random.u32(..)]).collect();
        Self { rows, most_keys }
    }
}

/// The groups, in the order of their keys.
pub(crate) fn run(executor: &Executor, table: &Table) -> Result<Vec<Group>> {
    let rows = executor.upload(&table.rows)?;
    // Zeros are unlocked mutexes, and empty buckets.
    let mut buckets = executor.zeros::<Mutex<Bucket>>(table.most_keys.div_ceil(4) as usize)?;
    group_by::launch(executor, Strided(rows.len()), &rows, &mut buckets)?;
    let groups = buckets.to_vec()?.into_iter().flat_map(Mutex::into_inner);
    let mut groups = Vec::from_iter(groups.filter(|group| group.count > 0));
    groups.sort_by_key(|group| group.key);
    Ok(groups)
}

pub(crate) fn serial(table: &Table) -> Vec<Group> {
    let mut rows = table.rows.clone();
    rows.sort_unstable();
    let group = |rows: &[[u32; 2]]| Group {
        key: rows[0][0],
        count: rows.len() as u32,
        range: [rows[0][1], rows[rows.len() - 1][1]],
        sum: rows.iter().map(|&[_, value]| u64::from(value)).sum(),
    };
    rows.chunk_by(|a, b| a[0] == b[0]).map(group).collect()
}
