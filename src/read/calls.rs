//! What the formats share that record when each call began and ended, and have no samples.

use crate::profile::{CategoryRole, Frame, FrameId, Profile, Samples, StackId, Thread, Time};

/// What an open frame does to the stack.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Call {
    Frame(FrameId),
    /// It stands for no code, so its time is its caller's.
    Placeholder,
    /// It says that its caller has left managed code. The frame is for a thread that has no caller.
    Unmanaged(FrameId),
}

impl Call {
    /// The frames that dotnet-trace makes up: the process and the thread above the methods, and the
    /// kind of sample below them.
    pub fn of_dotnet(name: &str, profile: &mut Profile) -> Option<Self> {
        let roots = ["Process ", "Process32 ", "Process64 ", "Thread ("];
        match name {
            "CPU_TIME" | "(Non-Activities)" | "(Activities)" | "Threads" => Some(Self::Placeholder),
            "UNMANAGED_CODE_TIME" | "BLOCKED_TIME" => {
                let category = profile.add_category("Native code or waiting", CategoryRole::Other);
                let frame =
                    Frame { category: Some(category), ..profile.label_frame("(native code)") };
                Some(Self::Unmanaged(profile.add_frame(frame)))
            }
            _ => roots.iter().any(|root| name.starts_with(root)).then_some(Self::Placeholder),
        }
    }

    pub fn under(self, callers: Option<StackId>, profile: &mut Profile) -> Option<StackId> {
        match (self, callers) {
            (Self::Placeholder, _) => callers,
            (Self::Frame(frame), _) | (Self::Unmanaged(frame), None) => {
                Some(profile.stacks.child(callers, frame))
            }
            (Self::Unmanaged(frame), Some(callers)) => {
                let category = profile.frames[frame].category;
                let caller = profile
                    .add_frame(Frame { category, ..profile.frames[profile.stacks.key(callers)] });
                Some(profile.stacks.child(profile.stacks.parent(callers), caller))
            }
        }
    }
}

/// A row counts at its start, so a call of a second would fill one bar of a chart and leave the next
/// ones empty. This cuts rows, which weigh the milliseconds that they last, on a grid finer than charts.
pub fn cut_long_rows(threads: &mut [Thread]) {
    const CELLS: i64 = 2000;
    const MOST_NEW_ROWS: f64 = 2e6;
    let rows = || threads.iter().flat_map(|thread| spans(&thread.samples));
    let (Some(first), Some(last)) = (rows().map(|it| it.0).min(), rows().map(|it| it.1).max())
    else {
        return;
    };
    let busy: f64 = rows().map(|(start, end)| (end - start).0 as f64).sum();
    let step = ((last - first).0 / CELLS).max((busy / MOST_NEW_ROWS) as i64);
    let step = Time(step).max(Time::MILLISECOND).round_up();
    for thread in threads.iter_mut().filter(|it| it.samples.times.len() == it.samples.len()) {
        let (whole, mut cut) = (&thread.samples, Samples::default());
        for (row, (mut start, end)) in spans(whole).enumerate() {
            let mut left = whole.weight(row);
            loop {
                let next = start + Time(step.0 - (start - first).0 % step.0);
                if next >= end {
                    break;
                }
                cut.push(whole.stacks[row], Some(start), (next - start).millis());
                (start, left) = (next, left - (next - start).millis());
            }
            cut.push(whole.stacks[row], Some(start), left);
        }
        thread.samples = cut;
    }
}

fn spans(samples: &Samples) -> impl Iterator<Item = (Time, Time)> {
    let length = |row| Time::from_millis(samples.weight(row)).unwrap_or_default();
    samples.times.iter().enumerate().map(move |(row, start)| (start, start + length(row)))
}
