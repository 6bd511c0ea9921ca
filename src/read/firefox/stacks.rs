//! Stack tables and sample tables, which the processed and Gecko formats treat alike.

use crate::profile::{FrameId, Profile, Samples, StackId, Time, Times};
use crate::read::column::Column;
use crate::read::fault::{Result, bail};
use crate::read::limits;

/// Whether a frame's address is where the sample struck or where a call will return to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Leaf = 0,
    Caller = 1,
}

/// The parent column of a stack table.
#[derive(Clone, Copy)]
pub enum Parents<'a> {
    Indexes(Column<'a>),
    /// How many rows back the parent lies; 0 for a root.
    Offsets(Column<'a>),
}

impl Parents<'_> {
    #[inline(always)]
    pub fn of(self, row: usize, rows: usize) -> Result<Option<usize>> {
        let (Parents::Indexes(column) | Parents::Offsets(column)) = self;
        if row >= column.cells.len() {
            column.whole(rows)?;
        }
        if let Parents::Offsets(_) = self {
            let offset = column.index(row, row + 1)?;
            return Ok((offset > 0).then(|| row - offset));
        }
        let parent = column.optional_index(row, rows)?;
        if parent.is_some_and(|parent| parent >= row) {
            bail!(
                "{} makes a cycle among stacks: a parent must precede its child",
                column.quote(row)
            );
        }
        Ok(parent)
    }
}

/// Copies the stacks that samples reach into the profile. Other rows may hold anything.
pub struct StackImport<'a> {
    parents: Parents<'a>,
    rows: usize,
    /// Whether return addresses still have to be stepped back into their calls.
    roles_differ: bool,
    callers: Vec<Option<StackId>>,
    pending: Vec<usize>,
}

impl<'a> StackImport<'a> {
    pub fn new(parents: Parents<'a>, rows: usize, roles_differ: bool) -> Result<Self> {
        if rows > limits::ROWS {
            bail!("stackTable passes the limit on rows ({})", limits::ROWS);
        }
        Ok(Self { parents, rows, roles_differ, callers: vec![None; rows], pending: Vec::new() })
    }

    /// The rows that the samples reach and that are still to be copied, in order. None if they
    /// are too few to be worth a sweep over the whole table.
    ///
    /// A walk up from each sample jumps about in the columns, and waits for memory at every step.
    pub fn reached_by(&self, samples: Column) -> Result<Vec<usize>> {
        if self.roles_differ || samples.cells.len() < self.rows / 8 {
            return Ok(Vec::new());
        }
        let mut is_reached = vec![false; self.rows];
        for sample in 0..samples.cells.len() {
            if let Some(row) = samples.optional_index(sample, self.rows)? {
                is_reached[row] = true;
            }
        }
        let mut rows = Vec::with_capacity(self.rows);
        for row in (0..self.rows).rev() {
            if is_reached[row] && self.callers[row].is_none() {
                rows.push(row);
                if let Some(parent) = self.parent(row)? {
                    is_reached[parent] = true;
                }
            }
        }
        rows.reverse();
        Ok(rows)
    }

    /// Copies what `reached_by` gave, with the frame of each.
    pub fn copy(
        &mut self,
        rows: &[usize],
        frames: &[FrameId],
        profile: &mut Profile,
    ) -> Result<()> {
        for (&row, &frame) in rows.iter().zip(frames) {
            let parent = self.parent(row)?.and_then(|parent| self.callers[parent]);
            self.callers[row] = Some(profile.stacks.child(parent, frame));
        }
        Ok(())
    }

    /// The stack of each sample. `frame` gives the frame of a row of the stack table.
    pub fn stacks(
        &mut self,
        samples: Column,
        profile: &mut Profile,
        mut frame: impl FnMut(usize, Role, &mut Profile) -> Result<FrameId>,
    ) -> Result<Vec<Option<StackId>>> {
        let mut stacks = Vec::with_capacity(samples.cells.len());
        for sample in 0..samples.cells.len() {
            stacks.push(match samples.optional_index(sample, self.rows)? {
                Some(row) if self.roles_differ => {
                    let parent = self.path(self.parent(row)?, profile, &mut frame)?;
                    let leaf = frame(row, Role::Leaf, profile)?;
                    Some(profile.stacks.child(parent, leaf))
                }
                Some(row) if self.callers[row].is_some() => self.callers[row],
                row => self.path(row, profile, &mut frame)?,
            });
        }
        Ok(stacks)
    }

    fn path(
        &mut self,
        mut next: Option<usize>,
        profile: &mut Profile,
        frame: &mut impl FnMut(usize, Role, &mut Profile) -> Result<FrameId>,
    ) -> Result<Option<StackId>> {
        while let Some(row) = next.filter(|&row| self.callers[row].is_none()) {
            self.pending.push(row);
            next = self.parent(row)?;
        }
        let mut stack = next.and_then(|row| self.callers[row]);
        while let Some(row) = self.pending.pop() {
            let frame = frame(row, Role::Caller, profile)?;
            stack = Some(profile.stacks.child(stack, frame));
            self.callers[row] = stack;
        }
        Ok(stack)
    }

    #[inline(always)]
    fn parent(&self, row: usize) -> Result<Option<usize>> {
        self.parents.of(row, self.rows)
    }
}

/// The columns of a sample table besides the stacks.
pub struct SampleColumns<'a> {
    pub times: Column<'a>,
    pub times_are_deltas: bool,
    pub weights: Column<'a>,
    pub cpu: Column<'a>,
    /// Turns CPU deltas into their unit; none if the profile names no unit.
    pub cpu_factor: Option<f64>,
    /// From the process's clock to the profile's.
    pub time_offset: Time,
}

impl SampleColumns<'_> {
    pub fn samples(&self, stacks: Vec<Option<StackId>>) -> Result<Samples> {
        let rows = 0..stacks.len();
        let column = self.times.whole(stacks.len())?;
        let mut times = Times::with_capacity(stacks.len());
        let mut clock = self.time_offset;
        for row in rows.clone() {
            let time = clock + column.time(row)?;
            times.push(time);
            if self.times_are_deltas {
                clock = time;
            }
        }
        let mut weights = Vec::new();
        if !self.weights.cells.is_empty() {
            let column = self.weights.whole(stacks.len())?;
            weights = rows.clone().map(|row| column.weight(row)).collect::<Result<_>>()?;
            if weights.iter().all(|&weight| weight == 1.0) {
                weights = Vec::new();
            }
        }
        let mut cpu = Vec::new();
        if let Some(factor) = self.cpu_factor
            && !self.cpu.cells.is_empty()
        {
            let used = |row| {
                Some(self.cpu.cell(row).0).filter(|used| (0.0..=limits::WEIGHT).contains(used))
            };
            cpu = rows.map(|row| used(row).map_or(f64::NAN, |used| used * factor)).collect();
        }
        Ok(Samples { stacks, times, weights, cpu, labels: Vec::new() })
    }
}
