//! What each of a sample's values measures, and how many samples it stands for.

use super::messages::{Tables, ValueType};
use crate::profile::{Counting, Quantity, Time, Unit};
use crate::read::fault::Result;

pub struct SampleType {
    pub name: String,
    pub unit: Unit,
    /// Turns a value into the unit.
    pub factor: f64,
}

pub struct SampleTypes {
    pub all: Vec<SampleType>,
    /// One sample was taken for so much of this unit.
    period: Option<(Unit, f64)>,
}

/// A type that counts samples, and one that seems to be that count times the period.
pub struct RepeatingCount {
    pub count: usize,
    amount: usize,
    /// In the amount's own numbers.
    period: f64,
}

impl RepeatingCount {
    pub fn holds_for(&self, values: &[i64]) -> bool {
        values[self.count] as f64 * self.period == values[self.amount] as f64
    }
}

impl SampleTypes {
    pub fn new(tables: &Tables) -> Result<Self> {
        let all = tables.sample_types.iter().map(|kind| SampleType::new(tables, kind));
        let period = match &tables.period_type {
            Some(kind) if tables.period > 0 => {
                let SampleType { unit, factor, .. } = SampleType::new(tables, kind)?;
                Some((unit, tables.period as f64 * factor))
            }
            _ => None,
        };
        Ok(Self { all: all.collect::<Result<_>>()?, period })
    }

    pub fn interval(&self) -> Option<Time> {
        match self.period {
            Some((Unit { quantity: Quantity::Nanoseconds, .. }, nanos)) => {
                Time::from_millis(nanos / 1e6)
            }
            _ => None,
        }
    }

    /// Go's CPU profiles have `samples` beside `cpu`, and Node's have `sample` beside `wall`.
    pub fn repeating_count(&self) -> Option<RepeatingCount> {
        let (unit, period) = self.period.as_ref()?;
        let count =
            self.all.iter().position(|kind| matches!(&*kind.unit.name, "samples" | "sample"))?;
        let amount =
            self.all.iter().position(|kind| kind.unit == *unit).filter(|&it| it != count)?;
        Some(RepeatingCount { count, amount, period: period / self.all[amount].factor })
    }

    /// `sums` has, for each type, the sum of its weights without their signs.
    pub fn counting(&self, index: usize, sums: &[f64]) -> Counting {
        match self.measure(index) {
            Some((measure, period)) if sums[measure] > 0.0 || sums[index] == 0.0 => {
                Counting::Sums { samples: sums[measure] / period, weight: sums[index] }
            }
            _ => Counting::Unknown,
        }
    }

    /// The type whose weights tell the number of a type's samples, and the weight of one in it.
    ///
    /// Types come in pairs, a count and then an amount: `alloc_objects` and `alloc_space`, or
    /// `contentions` and `delay`. The period is in the unit of only one of them.
    fn measure(&self, index: usize) -> Option<(usize, f64)> {
        let is_count = self.all[index].unit.quantity == Quantity::Count;
        let partner = if is_count { Some(index + 1) } else { index.checked_sub(1) };
        let find = |fits: &dyn Fn(&Unit) -> bool| {
            let mut pair = [Some(index), partner].into_iter().flatten();
            pair.find(|&at| self.all.get(at).is_some_and(|kind| fits(&kind.unit)))
        };
        if let Some(samples) = find(&Unit::counts_samples) {
            return Some((samples, 1.0));
        }
        let (unit, period) = self.period.as_ref()?;
        let measure = match unit.quantity {
            Quantity::Count => find(&|own| own == unit),
            // A period of one byte or nanosecond says that every event was recorded.
            _ if *period == 1.0 => find(&|own| own.quantity == Quantity::Count),
            quantity => find(&|own| own.quantity == quantity),
        };
        Some((measure?, *period))
    }
}

impl SampleType {
    fn new(tables: &Tables, kind: &ValueType) -> Result<Self> {
        let (name, unit) = (tables.string(kind.name)?.into_owned(), tables.string(kind.unit)?);
        let (spelling, kibi) = (unit.to_lowercase(), |power| 1024f64.powi(power));
        // The `s` of `ns` is no plural.
        let singular = spelling.strip_suffix('s').filter(|rest| rest.chars().count() > 1);
        let (quantity, factor) = match singular.unwrap_or(&spelling) {
            "nanosecond" | "ns" => (Quantity::Nanoseconds, 1.0),
            "microsecond" | "us" | "μs" | "µs" => (Quantity::Nanoseconds, 1e3),
            "millisecond" | "ms" => (Quantity::Nanoseconds, 1e6),
            "second" | "sec" | "s" => (Quantity::Nanoseconds, 1e9),
            "hour" | "hr" => (Quantity::Nanoseconds, 3600e9),
            "byte" | "b" => (Quantity::Bytes, 1.0),
            "kilobyte" | "kbyte" | "kb" => (Quantity::Bytes, kibi(1)),
            "megabyte" | "mbyte" | "mb" => (Quantity::Bytes, kibi(2)),
            "gigabyte" | "gbyte" | "gb" => (Quantity::Bytes, kibi(3)),
            "terabyte" | "tbyte" | "tb" => (Quantity::Bytes, kibi(4)),
            "count" | "" => (Quantity::Count, 1.0),
            _ if name == unit => (Quantity::Count, 1.0),
            _ => {
                let unit = Unit::new(&format!("{name} ({unit})"), Quantity::Count);
                return Ok(Self { name, unit, factor: 1.0 });
            }
        };
        Ok(Self { unit: Unit::new(&name, quantity), name, factor })
    }
}
