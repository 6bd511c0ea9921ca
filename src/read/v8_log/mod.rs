//! V8's own log, which `node --prof` writes.

mod code_map;
mod fields;
mod libraries;
mod positions;
mod sizes;

use self::code_map::CodeMap;
use self::fields::{Fields, parse_address};
use self::libraries::Libraries;
use self::positions::Site;
use super::Job;
use super::allowance::Allowance;
use super::fault::{Result, bail};
use super::limits;
use super::lines::for_each_line;
use crate::profile::{
    CategoryRole, Deopt, DeoptKind, DeoptSubject, Frame, Position, Profile, Recording, ScriptPlace,
    Thread, Time,
};

pub fn recognises(head: &[u8]) -> bool {
    head.trim_ascii_start().starts_with(b"v8-version,")
}

pub fn read(job: Job) -> Result<Recording> {
    let (thread, recording) = Default::default();
    let (code, allowance) =
        (CodeMap::new(Libraries::new(job.locator)), Allowance::new(job.input.size, job.profile));
    let mut log = Log { code, thread, recording, is_cut: false, allowance };
    log.recording.format = "V8 log".to_owned();
    log.recording.native_code_has_no_callers = true;
    for_each_line(job.input.text()?, |line| {
        sizes::check(line.text)?;
        let text = crate::text::decode_name(line.text);
        // `process.exit` leaves no closing line, so only half a line shows a cut.
        log.is_cut = !line.is_ended && line.text != b"profiler,end";
        match log.add(&Fields::new(text.trim_ascii()), job.profile) {
            // A process that is killed leaves half a line.
            Err(_) if !line.is_ended => Ok(()),
            added => added,
        }
    })?;
    let Log { code, mut thread, mut recording, is_cut, .. } = log;
    if is_cut {
        let warning = "The V8 log ends in the middle of a line: the process was killed, or the file is cut short.";
        recording.warnings.push(warning.to_owned());
    }
    if !code.has_positions {
        recording.warnings.push(
            "The V8 log has no source positions, so lines and inlined functions are unknown. Record \
             with `node --prof --log-deopt --log-source-code --log-source-position`."
                .to_owned(),
        );
    }
    thread.name = "JavaScript".to_owned();
    job.profile.threads.push(thread);
    Ok(recording)
}

struct Log<'a> {
    code: CodeMap<'a>,
    thread: Thread,
    recording: Recording,
    is_cut: bool,
    allowance: Allowance,
}

impl Log<'_> {
    fn add(&mut self, fields: &Fields, profile: &mut Profile) -> Result<()> {
        match fields.raw(0) {
            "tick" => self.tick(fields, profile)?,
            "code-creation" => self.code.create(fields, profile)?,
            "code-source-info" => self.code.add_source_info(fields)?,
            "code-move" => self.code.move_code(fields)?,
            "code-delete" => self.code.delete(fields)?,
            "sfi-move" => self.code.move_function(fields)?,
            "code-deopt" => self.deopt(fields, profile)?,
            "script-source" => self.code.add_script(fields, profile)?,
            "shared-library" => self.code.libraries.add(fields, profile)?,
            "v8-version" => {
                let version = [1, 2, 3, 4].map(|index| fields.raw(index)).join(".");
                self.recording.product = Some(format!("V8 {version}{}", fields.raw(5)));
            }
            "v8-platform" => {
                self.code.libraries.is_linux = fields.raw(1) == "linux";
                self.recording.platform = Some(fields.text(1));
            }
            "profiler" if fields.raw(1).trim_matches('"') == "begin" => {
                // Older versions give milliseconds, and the shortest interval is 50 µs.

                let interval = fields.number(2)? as f64;
                let millis = if interval < 50.0 { interval } else { interval / 1e3 };
                self.recording.interval =
                    Time::from_millis(millis).filter(|&time| time > Time::ZERO);
            }
            _ => {}
        }
        Ok(())
    }

    /// `tick,pc,time,is in callback,top of stack or callback,state,return addresses…`
    fn tick(&mut self, fields: &Fields, profile: &mut Profile) -> Result<()> {
        let (pc, top, state) = (fields.address(1)?, fields.address(4)?, fields.number(5)?);
        let mut callers = Vec::new();
        let mut previous = pc;
        for &field in fields.0.iter().skip(6).filter(|&&field| field != "overflow") {
            let offset =
                |digits| u64::from_str_radix(str::trim_start_matches(digits, "0x"), 16).ok();
            let address = match field.split_at_checked(1) {
                Some(("+", digits)) => offset(digits).map(|offset| previous.wrapping_add(offset)),
                Some(("-", digits)) => offset(digits).map(|offset| previous.wrapping_sub(offset)),
                _ => parse_address(field),
            };
            let Some(address) = address else { bail!("a `tick` has `{field}` for an address") };
            callers.push(address);
            previous = address;
        }
        let in_callback = fields.raw(3) == "1";
        // A function that has not set up its frame yet is visible only on top of the stack.
        if !in_callback && self.code.is_javascript(top) {
            callers.insert(0, top);
        }
        let mut frames = Vec::new();
        for &address in callers.iter().rev() {
            self.code.caller_frames_at(address, &mut frames, profile);
            limits::check_depth(frames.len())?;
        }
        let callers = frames.len();
        self.code.frames_at(if in_callback { top } else { pc }, &mut frames, profile);
        if frames.len() == callers {
            frames.push(Frame::of(profile.unknown_function()));
        }
        if let Some(leaf) = frames.last_mut() {
            classify(leaf, state, profile);
        }
        self.allowance.spend(frames.len(), profile)?;
        let frames: Vec<_> = frames.into_iter().map(|frame| profile.add_frame(frame)).collect();
        self.thread.samples.push(profile.stacks.extend(None, frames), Some(time(fields, 2)?), 1.0);
        Ok(())
    }

    /// `code-deopt,time,size,address,inlining,script offset,kind,<place>,reason`
    fn deopt(&mut self, fields: &Fields, profile: &mut Profile) -> Result<()> {
        let (time, reason) = (time(fields, 1)?, fields.text(8));
        let script_offset = u32::try_from(fields.number(5)?).ok();
        let site = Site {
            script_offset: script_offset.unwrap_or(0),
            inlining: fields.raw(4).parse().ok(),
        };
        let functions = self.code.functions_at(fields.address(3)?, site);
        let (Some(&(owner, _)), Some(&(function, mut position))) =
            (functions.first(), functions.last())
        else {
            return Ok(());
        };
        let written = fields.text(7);
        let written = written
            .strip_prefix('<')
            .and_then(|rest| ScriptPlace::parse_url(rest.split('>').next()?));
        if script_offset.is_none() || position.line.is_none() {
            let place = written.unwrap_or_default();
            position = Position::new(None, place.line, place.column);
        }
        let mut push = |kind, function, position| {
            self.thread.deopts.push(Deopt {
                time,
                kind,
                subject: DeoptSubject::Function(function),
                position,
            });
        };
        // Code that a changed dependency invalidates bails out lazily, if it is running at all.
        let (lazy, dependency) =
            (fields.raw(6).ends_with("lazy"), fields.raw(6) == "dependency-change");
        if !dependency {
            push(DeoptKind::Bailout(profile.strings.intern(&reason)), function, position);
        }
        // Leaving code for on-stack replacement keeps that code.
        if !lazy && !reason.contains("OSR") {
            push(DeoptKind::Invalidation, owner, Position::default());
        }
        Ok(())
    }
}

fn time(fields: &Fields, index: usize) -> Result<Time> {
    match Time::from_millis(fields.number(index)? as f64 / 1e3) {
        Some(time) => Ok(time),
        None => bail!("`{}` has an impossible time", fields.raw(0)),
    }
}

/// Gives the leaf the category of V8's state. Higher states are renumbered from version to version.
fn classify(leaf: &mut Frame, state: i64, profile: &mut Profile) {
    let (name, role) = match state {
        0 if leaf.tier.is_some() => ("JavaScript", CategoryRole::Other),
        0 => ("Builtins and runtime", CategoryRole::Other),
        1 => ("Garbage collection", CategoryRole::GarbageCollection),
        2 => ("Parsing", CategoryRole::Parsing),
        3 | 4 => ("Compilation", CategoryRole::Compilation),
        6 => ("External", CategoryRole::Other),
        8 => ("Idle", CategoryRole::Idle),
        _ => ("Other", CategoryRole::Other),
    };
    leaf.category = Some(profile.add_category(name, role));
}
