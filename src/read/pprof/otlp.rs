//! Tells OpenTelemetry's messages from pprof's, whose outermost fields have the same numbers.

use prost::encoding::{WireType, decode_key, decode_varint};

/// Resources with their scopes in field 1, and tables in field 2. pprof has only numbers inside its
/// field 1, and only three fields inside its field 2.
pub fn recognises(head: &[u8]) -> bool {
    const STRING_TABLE: u32 = 5;
    let has_resource_fields = |resource| fields(resource).all(|(number, _)| number <= 3);
    let has_scope = |resource| nested(resource, 2).any(|scope| nested(scope, 2).next().is_some());
    // Text can be read as fields too, but has no bytes as low as short lengths are.
    head.iter().any(|byte| (1..b'\t').contains(byte))
        && fields(head).all(|(number, content)| number <= 2 && content.is_some())
        && (nested(head, 1).any(|resource| has_resource_fields(resource) && has_scope(resource))
            || nested(head, 2).any(|tables| nested(tables, STRING_TABLE).next().is_some()))
}

fn nested(message: &[u8], wanted: u32) -> impl Iterator<Item = &[u8]> {
    fields(message).filter_map(move |(number, content)| content.filter(|_| number == wanted))
}

/// Each field's number and, unless it is a number itself, as much of its content as is there.
fn fields(mut rest: &[u8]) -> impl Iterator<Item = (u32, Option<&[u8]>)> {
    std::iter::from_fn(move || {
        let (number, wire_type) = decode_key(&mut rest).ok()?;
        let length = match wire_type {
            WireType::LengthDelimited => decode_varint(&mut rest).ok()?,
            WireType::Varint => decode_varint(&mut rest).map(|_| 0).ok()?,
            WireType::SixtyFourBit => 8,
            WireType::ThirtyTwoBit => 4,
            WireType::StartGroup | WireType::EndGroup => return None,
        };
        let content = rest.split_off(..length.min(rest.len() as u64) as usize)?;
        Some((number, (wire_type == WireType::LengthDelimited).then_some(content)))
    })
}
