//! The metrics beside the samples: allocations, and time on and off the CPU.

use rustc_hash::FxHashMap;

use super::meta::Meta;
use crate::profile::{
    Id, Metric, MetricId, Quantity, Recording, StackId, Thread, Time, Unit, Weights,
};
use crate::read::metrics;

/// In the order of their metrics, which follow that of the samples.
#[derive(Clone, Copy)]
enum Kind {
    JavaScript = 1,
    Native,
    Freed,
    Retained,
}

const NAMES: [&str; 4] =
    ["js-allocations", "native-allocations", "native-deallocations", "native-retained"];

pub struct Allocation {
    pub is_native: bool,
    pub stack: Option<StackId>,
    pub time: Time,
    /// Negative for memory that was freed.
    pub bytes: f64,
    pub address: Option<f64>,
}

pub fn add_allocations(thread: &mut Thread, mut allocations: Vec<Allocation>) {
    let mut add = |kind: Kind, it: &Allocation| {
        let samples = thread.samples_mut(MetricId::new(kind as usize));
        samples.push(it.stack, Some(it.time), it.bytes.abs());
    };
    allocations.sort_by_key(|allocation| allocation.time);
    let mut live = FxHashMap::default();
    for (row, allocation) in allocations.iter().enumerate() {
        let address = allocation.address.map(f64::to_bits);
        if !allocation.is_native {
            add(Kind::JavaScript, allocation);
        } else if allocation.bytes < 0.0 {
            add(Kind::Freed, allocation);
            live.remove(&address);
        } else {
            add(Kind::Native, allocation);
            live.insert(address, row);
        }
    }
    // Without addresses, nothing tells which allocation was freed.
    live.remove(&None);
    let mut retained = Vec::from_iter(live.into_values());
    retained.sort_unstable();
    retained.into_iter().for_each(|row| add(Kind::Retained, &allocations[row]));
}

/// `recording` has the metric of the samples, and `threads` are all of the file's.
pub fn declare(meta: &Meta, threads: &mut [Thread], recording: &mut Recording) {
    let sampled = recording.metric.clone();
    let mut all = vec![sampled.clone()];
    all.extend(NAMES.map(|name| Metric::new(name, Unit::new(name, Quantity::Bytes))));
    let main = metrics::first_sampled(all.len(), threads).unwrap_or(0);
    if let Some((unit, _)) = meta.cpu_unit() {
        let derived = |name: &str, weights| Metric {
            name: name.to_owned(),
            unit: unit.clone(),
            weights,
            ..sampled.clone()
        };
        all.push(derived("cpu-time", Weights::OnCpu));
        if unit.quantity == Quantity::Milliseconds {
            all.push(derived("off-cpu-time", Weights::OffCpu));
        }
    }
    metrics::declare(all, main, threads, recording);
}
