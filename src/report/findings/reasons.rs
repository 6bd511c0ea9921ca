//! What the engines' reasons for a deoptimisation mean, and what usually mends them.
//!
//! The names are those of V8's `deoptimize-reason.h`, SpiderMonkey's `IonTypes.h` and HotSpot's
//! `deoptimization.hpp`. A name that ends in `*` stands for all that start so.

const REASONS: &[(&[&str], &str)] = &[
    // V8
    (
        &["wrong map", "wrong instance type", "ShapeGuard", "StubFoldingGuardMultipleShapes"],
        "An object had another shape than those seen here before; give such objects the same properties in the same order.",
    ),
    (
        &[
            "deprecated map",
            "instance migration failed",
            "dependent map was deprecated",
            "dependent field representation changed",
            "dependent field type changed",
        ],
        "A property came to hold another kind of value, such as a fraction after integers; initialise it with the kind that it will hold.",
    ),
    (
        &["Insufficient type feedback*", "First use of catch block", "FirstExecution", "unreached"],
        "This code had not run before the function was optimised; that is harmless unless it recurs, when rare paths are better in functions of their own.",
    ),
    (
        &["wrong call target", "wrong feedback cell"],
        "The call reached another function than the one it was optimised for; create callbacks once, or give each its own call site.",
    ),
    (
        &[
            "not a Smi",
            "not int32",
            "not unsigned int32",
            "lost precision*",
            "minus zero",
            "NaN",
            "NonInt32Input",
            "PrecisionLoss",
            "DoubleOutput",
        ],
        "A value that had always been a small integer was something else, such as a fraction, −0 or undefined; keep it to one kind of number.",
    ),
    (
        &["overflow", "Overflow", "OverflowInvalidate", "EagerTruncation"],
        "Integer arithmetic left the range that was assumed; use Math.imul or | 0 if it should wrap, and otherwise expect this once.",
    ),
    (
        &["not an array index", "wrong name"],
        "A computed key differed in kind or name from those seen here before; use a Map for keys that vary.",
    ),
    (
        &["Smi", "not a *", "SpeculativePhi", "UnboxFolding"],
        "A value had another type than it always had here; keep each variable, property and argument to one type.",
    ),
    (
        &["out of bounds", "BoundsCheck", "HoistBoundsCheck", "range_check"],
        "An index lay outside its array, or a check made ahead of the loop said that it might; keep indexes below the length.",
    ),
    (
        &["hole", "Hole"],
        "An array had no element at this index; fill arrays in order, and do not delete from them.",
    ),
    (
        &["division by zero", "div0_check"],
        "An integer was divided by zero; test the divisor first.",
    ),
    (
        &[
            "wrong value",
            "value mismatch",
            "Storing to a constant field",
            "dependent field type constness changed",
            "dependent property cell changed",
            "dependent script context slot property changed",
            "dependent context cell state changed",
            "const tracking let constness invalidated",
        ],
        "A variable or property that was compiled in as a constant got another value; assign it before the hot code runs.",
    ),
    (
        &["dependent prototype chain changed", "dependent initial map changed"],
        "A prototype that the code relied on was changed; finish classes and prototypes before the hot code runs.",
    ),
    (
        &["dependent allocation site tenuring changed"],
        "The collector changed its mind on how long objects from here live; that needs no mending unless it recurs.",
    ),
    (
        &["dependent allocation site transition changed"],
        "An array literal came to hold another kind of element; keep each array to one kind.",
    ),
    (
        &["code dependencies"],
        "Something that the code took for fixed was changed elsewhere, such as a prototype, a global or a property’s type; set those up before the hot code runs.",
    ),
    (
        &["weak objects", "embedded weak objects cleared"],
        "An object or shape that was compiled into the code was collected; reuse classes and closures instead of making them anew.",
    ),
    (
        &["prepare for on stack replacement (OSR)", "exit from OSR'd inner loop"],
        "A running loop moved between tiers; the code is kept, and nothing needs mending.",
    ),
    (
        &["(unknown)", "OnStackInvalidation"],
        "Typically a call returned into code that had been thrown away meanwhile; look at the event before this one.",
    ),
    // SpiderMonkey
    (
        &["TranspiledCacheIR"],
        "A type, shape or callee differed from those that this operation had seen; keep its operands to one type and shape.",
    ),
    (
        &["LICM", "InstructionReordering", "predicate", "profile_predicate"],
        "A check that the compiler had moved earlier, as out of a loop, failed; the engine becomes more careful by itself if that recurs.",
    ),
    (
        &["TypePolicy"],
        "A value could not be converted to the type that the operation needs; look for an operand of the wrong type.",
    ),
    (
        &["TooManyArguments"],
        "A spread or apply passed more arguments than optimised code can take; pass the array itself.",
    ),
    (
        &["UninitializedLexical"],
        "A check that a let or const is initialised failed; declare it before the code that uses it runs.",
    ),
    (
        &["Finally"],
        "An exception passed through a finally block; keep exceptions off the hot path.",
    ),
    (
        &["Inevitable"],
        "The optimiser made no code for this path, so it always leaves here; move the path out of the hot function.",
    ),
    // HotSpot
    (
        &["unstable_if", "unstable_fused_if"],
        "A branch that had never been taken was taken; that is harmless unless it recurs, and a warm-up with realistic input avoids it.",
    ),
    (
        &["class_check", "speculate_class_check", "bimorphic*"],
        "An object had another class than those seen here before; keep a hot call or cast to one or two classes.",
    ),
    (
        &["array_check"],
        "An object was stored into an array whose class the compiler had guessed wrongly, as when generic code gets an Integer[] for an Object[]; that is harmless unless it recurs.",
    ),
    (
        &["null_check", "speculate_null_check"],
        "A reference that had never been null was null; keep nulls off the hot path.",
    ),
    (
        &["null_assert*", "speculate_null_assert"],
        "A value that had always been null was not; that is harmless unless it recurs.",
    ),
    (
        &["unloaded", "uninitialized"],
        "The code reached a class that was not yet loaded or initialised when it was compiled; use the class during warm-up.",
    ),
    (
        &["loop_limit_check"],
        "A loop’s counter could overflow at its limit; keep the limit clear of the largest int, and compare with <.",
    ),
    (
        &["intrinsic*"],
        "A method that the compiler replaces with its own code got an operand which that does not handle; check the arguments.",
    ),
];

pub fn explanation(reason: &str) -> Option<&'static str> {
    // SpiderMonkey adds the bytecode operation: `FirstExecution at JumpTarget`.
    let kind = [" at ", " after "].iter().find_map(|word| reason.split_once(word));
    let kind = kind.map_or(reason, |(kind, _)| kind);
    let fits =
        |name: &&str| name.strip_suffix('*').map_or(kind == *name, |it| kind.starts_with(it));
    REASONS.iter().find(|(names, _)| names.iter().any(fits)).map(|&(_, sentence)| sentence)
}

#[cfg(test)]
mod tests {
    use super::explanation;

    #[test]
    fn each_engines_words_are_understood() {
        for (reason, words) in [
            ("FirstExecution at JumpTarget", "had not run"),
            ("Insufficient type feedback for call", "had not run"),
            ("not a Smi", "small integer"),
            ("not a String", "another type"),
            ("array_check", "stored into an array"),
            ("dependent context cell state changed", "compiled in as a constant"),
            ("bimorphic_or_optimized_type_check", "another class"),
        ] {
            assert!(explanation(reason).unwrap().contains(words), "{reason}");
        }
        assert_eq!(explanation("wrong enum indices"), None);
    }
}
