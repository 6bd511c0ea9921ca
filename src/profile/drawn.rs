//! Profiles drawn as text for unit tests, so that a reader can check the numbers by eye.
//!
//! `3x main:1 > walk:7` is three samples a millisecond apart, with each frame's line. A line
//! `thread NAME` starts another thread, again at 0 ms.

use crate::profile::{Frame, FunctionId, Position, Profile, Thread, Time};

pub fn drawn(drawing: &str) -> Profile {
    let mut profile = Profile::default();
    let source = Some(profile.add_source("main.c"));
    let mut thread = profile.threads.push(Thread { name: "main".into(), ..Thread::default() });
    for (count, rest) in drawing.lines().filter_map(|line| line.trim().split_once(' ')) {
        let Some(count) = count.strip_suffix('x') else {
            thread = profile.threads.push(Thread { name: rest.into(), ..Thread::default() });
            continue;
        };
        let mut stack = None;
        for frame in rest.split(" > ") {
            let (name, line) = frame.split_once(':').unwrap_or((frame, ""));
            let function =
                profile.add_named_function(name, Position::new(source, None, None), None);
            let position = Position::new(source, line.parse().ok(), None);
            let frame = profile.add_frame(Frame { position, ..Frame::of(function) });
            stack = Some(profile.stacks.child(stack, frame));
        }
        let samples = &mut profile.threads[thread].samples;
        for _ in 0..count.parse().unwrap() {
            samples.push(stack, Time::from_millis(samples.len() as f64), 1.0);
        }
    }
    profile.freeze_stacks();
    profile.classes = profile.functions.map(|_| Default::default());
    profile
}

pub fn named(profile: &Profile, name: &str) -> FunctionId {
    profile.functions.ids().find(|&id| profile.function_name(id) == name).unwrap()
}
