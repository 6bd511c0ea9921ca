//! A chunk's stack traces and methods.

use rustc_hash::FxHashMap;

use super::chunk::{Chunk, Value};
use crate::profile::{
    Frame, FunctionId, FunctionKind, Library, Position, Profile, StackId, Tier, java_file,
};
use crate::read::allowance::Allowance;
use crate::read::fault::Result;
use crate::read::labels::Mode;

/// What async-profiler writes as the signature of native code, and of the kernel's.
const NATIVE: &str = "()L;";
const KERNEL: &str = "(Lk;)L;";

#[derive(Clone, Copy)]
pub struct Trace {
    pub stack: Option<StackId>,
    pub is_truncated: bool,
}

pub struct Stacks {
    /// What "JIT compiled" means: C2 only to a recorder that has another word for C1.
    compiled: Tier,
    methods: FxHashMap<u64, Frame>,
    /// By key, and whether with tiers.
    traces: FxHashMap<(u64, bool), Trace>,
}

impl Stacks {
    pub fn new(chunk: &Chunk) -> Self {
        let tells_c1 = chunk.has_constant("jdk.types.FrameType", "C1 compiled");
        let compiled = if tells_c1 { Tier::C2 } else { Tier::Compiled };
        Self { compiled, methods: FxHashMap::default(), traces: FxHashMap::default() }
    }

    pub fn trace(
        &mut self,
        trace: Value,
        with_tiers: bool,
        allowance: &mut Allowance,
        profile: &mut Profile,
    ) -> Result<Trace> {
        if let Some(&known) = self.traces.get(&(trace.key, with_tiers)) {
            return Ok(known);
        }
        let (frames, mut stack, mut caller) = (trace.list("frames")?, None, None::<Frame>);
        for raw in frames.iter().rev() {
            let mut frame = self.method(raw.get("method")?, profile)?;
            frame.position = line_of(frame.function, *raw, profile)?;
            let tier = match &*raw.text("type")? {
                "Interpreted" => Some(Tier::Interpreter),
                "C1 compiled" => Some(Tier::C1),
                "JIT compiled" => Some(self.compiled),
                "Inlined" => {
                    frame.inline_depth = caller.map_or(0, |it| it.inline_depth.saturating_add(1));
                    let host = caller.and_then(|host| host.tier);
                    Some(host.filter(|&tier| tier != Tier::Interpreter).unwrap_or(self.compiled))
                }
                _ => None,
            };
            if with_tiers && profile.has_tiers(frame.function) {
                frame.tier = tier;
            }
            caller = Some(frame);
            let frame = profile.add_frame(frame);
            stack = Some(profile.stacks.child(stack, frame));
        }
        allowance.spend(frames.len(), profile)?;
        let known = Trace { stack, is_truncated: trace.number("truncated")? != 0 };
        self.traces.insert((trace.key, with_tiers), known);
        Ok(known)
    }

    /// A frame of the method, without a line or a tier.
    pub fn method(&mut self, method: Value, profile: &mut Profile) -> Result<Frame> {
        if let Some(&known) = self.methods.get(&method.key) {
            return Ok(known);
        }
        let (class, name) = (method.get("type")?.text("name")?, method.text("name")?);
        let signature = method.text("descriptor")?;
        let frame = if name.is_empty() {
            Frame::of(profile.unknown_function())
        } else if class.is_empty() || [NATIVE, KERNEL].contains(&&*signature) {
            let library = Library { name: class.to_string(), ..Library::default() };
            let library = (!class.is_empty()).then(|| profile.add_library(library));
            let category = (signature == KERNEL).then(|| Mode::Kernel.category(profile));
            let function = profile.add_named_function(&name, Position::default(), library);
            Frame { category, ..Frame::of(function) }
        } else {
            let name = format!("{}.{name}", class_name(&class));
            let source = java_file(&name).map(|path| profile.add_source(&path));
            Frame::of(profile.add_java_method(&name, source))
        };
        self.methods.insert(method.key, frame);
        Ok(frame)
    }
}

/// The `lineNumber` of a frame or an event, in the method's file.
pub fn line_of(method: FunctionId, holder: Value, profile: &Profile) -> Result<Position> {
    let (function, line) = (&profile.functions[method], holder.number("lineNumber")? as i32);
    let line = if function.kind == FunctionKind::Java { u32::try_from(line).ok() } else { None };
    Ok(Position::new(function.definition.source, line, None))
}

/// `java.lang.String[]` for `[Ljava/lang/String;`, and without the numbers that a class made at
/// run time has in one run only.
pub fn class_name(internal: &str) -> String {
    let element = internal.trim_start_matches('[');
    let dimensions = internal.len() - element.len();
    let element = match element {
        _ if dimensions == 0 => element,
        "Z" => "boolean",
        "B" => "byte",
        "C" => "char",
        "S" => "short",
        "I" => "int",
        "J" => "long",
        "F" => "float",
        "D" => "double",
        _ => element.strip_prefix('L').unwrap_or(element).trim_end_matches(';'),
    };
    let lambda = element.find("$$Lambda").map(|start| start + "$$Lambda".len());
    let is_number = |pair: &[u8]| b"+/.".contains(&pair[0]) && pair[1].is_ascii_digit();
    let number = || element.as_bytes().windows(2).position(is_number);
    let end = lambda.or_else(number).unwrap_or(element.len());
    element[..end].replace('/', ".") + &"[]".repeat(dimensions)
}

#[cfg(test)]
mod tests {
    #[test]
    fn classes_have_the_names_that_programmers_write() {
        for (internal, name) in [
            ("java/util/Map$Entry", "java.util.Map$Entry"),
            ("[[Ljava/lang/String;", "java.lang.String[][]"),
            ("[J", "long[]"),
            ("Mill$$Lambda$7+0x00007f3c.1915910607", "Mill$$Lambda"),
            ("java/lang/invoke/LambdaForm$MH/0x0000000801", "java.lang.invoke.LambdaForm$MH"),
            ("java/lang/invoke/LambdaForm$DMH/1831932724", "java.lang.invoke.LambdaForm$DMH"),
        ] {
            assert_eq!(super::class_name(internal), name);
        }
    }
}
