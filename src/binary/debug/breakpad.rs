//! Breakpad's text format for symbols, with its inline records.

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;

use super::info::{DebugInfo, Declaration, Scope, Scopes};
use crate::binary::object::demangle::demangle;
use crate::binary::object::identity::{Identity, Scheme};
use crate::binary::object::part::Part;
use crate::binary::object::symbols::RawSymbol;
use crate::files::paths;
use crate::guard::contain::{Failure, lock};
use crate::profile::Address;
use crate::text::decode_name;

/// How far the last `PUBLIC` record reaches, since nothing says where it ends.
const LAST_PUBLIC_SIZE: u64 = 1;
/// Each level takes memory, whether or not it has records.
const DEEPEST_INLINE: u64 = 1000;

/// An index of the file. A function's records are parsed when it is first asked for.
pub struct Breakpad {
    part: Part,
    /// Where the name of each `FILE` and each `INLINE_ORIGIN` starts.
    files: FxHashMap<u64, usize>,
    origins: FxHashMap<u64, usize>,
    /// The addresses of each `FUNC`, and where its name starts. Sorted.
    functions: Vec<(Range<u64>, usize)>,
    bodies: Mutex<FxHashMap<usize, Body>>,
    first_bad_record: OnceLock<String>,
}

/// The call's place, and the number of the callee's `INLINE_ORIGIN`.
type InlinedCall = (Place, u64);

#[derive(Default)]
struct Body {
    /// Sorted.
    lines: Vec<(Range<u64>, Place)>,
    /// For each depth, sorted.
    inlined: Vec<Vec<(Range<u64>, InlinedCall)>>,
}

#[derive(Clone, Copy)]
struct Place {
    file: Option<u64>,
    line: u64,
}

/// The unread part of a record.
struct Fields<'a>(&'a [u8]);

impl Fields<'_> {
    fn skip(&mut self, word: &str) -> bool {
        self.0.strip_prefix(word.as_bytes()).map(|rest| self.0 = rest).is_some()
    }

    fn number(&mut self, radix: u32) -> Option<u64> {
        let end = self.0.iter().position(|&byte| byte == b' ').unwrap_or(self.0.len());
        let number = u64::from_str_radix(str::from_utf8(&self.0[..end]).ok()?, radix).ok()?;
        self.0 = self.0.get(end + 1..).unwrap_or_default();
        Some(number)
    }

    fn extent(&mut self) -> Option<Range<u64>> {
        let start = self.number(16)?;
        Some(start..start.checked_add(self.number(16)?)?)
    }
}

/// Each line from an offset on, without its line end, and the offset at which it ends.
fn records(data: &[u8], mut offset: usize) -> impl Iterator<Item = (&[u8], usize)> {
    std::iter::from_fn(move || {
        let rest = data.get(offset..).filter(|rest| !rest.is_empty())?;
        let line = &rest[..memchr::memchr(b'\n', rest).unwrap_or(rest.len())];
        let (start, record) = (offset, line.trim_ascii_end());
        offset += line.len() + 1;
        Some((record, start + record.len()))
    })
}

pub fn identity(data: &[u8]) -> Result<Identity, Failure> {
    let field = |start: &str, index| {
        let mut header = records(data, 0).take(8);
        let (record, _) = header.find(|(record, _)| record.starts_with(start.as_bytes()))?;
        Some(decode_name(record.split(|&byte| byte == b' ').nth(index)?).into_owned())
    };
    let breakpad_id = Some(field("MODULE ", 3).ok_or("its MODULE record has no id")?);
    Ok(Identity { breakpad_id, code_id: field("INFO CODE_ID ", 2), scheme: Scheme::Breakpad })
}

fn containing<T>(sorted: &[(Range<u64>, T)], address: u64) -> Option<&(Range<u64>, T)> {
    let before = sorted.partition_point(|(range, _)| range.start <= address);
    sorted[..before].last().filter(|(range, _)| range.contains(&address))
}

impl Breakpad {
    /// Adds the file's functions to `symbols`. `None` if it has no lines.
    pub fn open(part: &Part, symbols: &mut Vec<RawSymbol>) -> Option<Self> {
        let (files, origins, functions, bodies, first_bad_record) = Default::default();
        let mut index =
            Self { part: part.clone(), files, origins, functions, bodies, first_bad_record };
        let first = symbols.len();
        for (record, end) in records(part.data(), 0) {
            if index.add(Fields(record), end, symbols).is_none() {
                index.note_bad(record);
            }
        }
        let own = &mut symbols[first..];
        let limit = own.iter().map(|symbol| symbol.start.0).max()?.saturating_add(LAST_PUBLIC_SIZE);
        own.iter_mut().for_each(|symbol| symbol.limit = Address(limit));
        index.functions.sort_by_key(|(range, _)| range.start);
        (!index.files.is_empty() || index.first_bad_record.get().is_some()).then_some(index)
    }

    fn add(&mut self, mut fields: Fields, end: usize, symbols: &mut Vec<RawSymbol>) -> Option<()> {
        let symbol = |extent: &Range<u64>, name: &[u8]| RawSymbol {
            name: decode_name(name).into(),
            ..RawSymbol::unnamed(Address(extent.start), extent.end - extent.start)
        };
        // Most records are lines, which start with a lower-case hex digit.
        if !fields.0.first().is_some_and(u8::is_ascii_uppercase) {
            return Some(());
        } else if fields.skip("FILE ") {
            self.files.insert(fields.number(10)?, end - fields.0.len());
        } else if fields.skip("INLINE_ORIGIN ") {
            self.origins.insert(fields.number(10)?, end - fields.0.len());
        } else if fields.skip("FUNC ") {
            fields.skip("m ");
            let (extent, _parameters) = (fields.extent()?, fields.number(16)?);
            symbols.push(symbol(&extent, fields.0));
            self.functions.push((extent, end - fields.0.len()));
        } else if fields.skip("PUBLIC ") {
            fields.skip("m ");
            let (start, _parameters) = (fields.number(16)?, fields.number(16)?);
            symbols.push(symbol(&(start..start), fields.0));
        } else if fields.skip("STACK CFI INIT ") {
            symbols.push(symbol(&fields.extent()?, b""));
        }
        Some(())
    }

    fn note_bad(&self, record: &[u8]) {
        self.first_bad_record.get_or_init(|| decode_name(&record[..record.len().min(40)]).into());
    }

    fn text(&self, offset: usize) -> Option<String> {
        let line = self.part.data()[offset..].split(|&byte| byte == b'\n').next()?.trim_ascii_end();
        (!line.is_empty()).then(|| decode_name(line).into_owned())
    }

    fn path(&self, place: Option<Place>) -> Option<Arc<str>> {
        let path = self.text(*self.files.get(&place?.file?)?)?;
        // The parts of `hg:repository:path:revision` are no folders.
        Some(if paths::is_absolute(&path) { paths::normalise(&path) } else { path }.into())
    }

    fn body(&self, name: usize) -> Body {
        let mut body = Body::default();
        for (record, _) in records(self.part.data(), name).skip(1) {
            let mut fields = Fields(record);
            let parsed = if fields.skip("INLINE ") {
                body.add_inlined(fields)
            } else if [&b"INLINE_ORIGIN "[..], b"FILE "].iter().any(|word| record.starts_with(word))
            {
                continue;
            } else if record.first().is_none_or(u8::is_ascii_uppercase) {
                break;
            } else {
                body.add_line(fields)
            };
            if parsed.is_none() {
                self.note_bad(record);
            }
        }
        body.lines.sort_by_key(|(range, _)| range.start);
        body.inlined.iter_mut().for_each(|level| level.sort_by_key(|(range, _)| range.start));
        body
    }
}

impl Body {
    fn add_line(&mut self, mut fields: Fields) -> Option<()> {
        let (extent, line) = (fields.extent()?, fields.number(10)?);
        self.lines.push((extent, Place { line, file: Some(fields.number(10)?) }));
        Some(())
    }

    fn add_inlined(&mut self, mut fields: Fields) -> Option<()> {
        // The first form of the record had no file, and so an odd number of fields.
        let has_file = fields.0.split(|&byte| byte == b' ').count().is_multiple_of(2);
        let depth = fields.number(10).filter(|&depth| depth < DEEPEST_INLINE)? as usize;
        let line = fields.number(10)?;
        let place = Place { line, file: if has_file { Some(fields.number(10)?) } else { None } };
        let origin = fields.number(10)?;
        self.inlined.resize_with(self.inlined.len().max(depth + 1), Vec::new);
        while !fields.0.is_empty() {
            self.inlined[depth].push((fields.extent()?, (place, origin)));
        }
        Some(())
    }

    /// The place in each function at an address, outermost first, and the origin of the next.
    fn stack(&self, address: u64) -> Vec<(Option<Place>, Option<u64>)> {
        let calls = self.inlined.iter().map_while(|level| containing(level, address));
        let innermost = containing(&self.lines, address).map(|&(_, place)| place);
        calls
            .map(|&(_, (call, origin))| (Some(call), Some(origin)))
            .chain([(innermost, None)])
            .collect()
    }
}

impl DebugInfo for Breakpad {
    fn scopes(&self, address: Address) -> Scopes {
        let Some((extent, name)) = containing(&self.functions, address.0) else {
            return Scopes::default();
        };
        let mut bodies = lock(&self.bodies);
        let body = bodies.entry(*name).or_insert_with(|| self.body(*name));
        // The format does not say where a function is defined; its first instruction comes closest.
        let (mut name, mut entry) = (self.text(*name), body.stack(extent.start)[0].0);
        let line = |place: Option<Place>| place?.line.try_into().ok().filter(|&line| line > 0);
        let scopes = body.stack(address.0).into_iter().map(|(place, callee)| {
            let function = name.take().map(|name| Declaration {
                name: demangle(&name),
                file: self.path(entry.or(place)),
                line: line(entry.take()),
                abbreviated: false,
            });
            name = callee.and_then(|origin| self.text(*self.origins.get(&origin)?));
            let (file, line) = (self.path(place), line(place));
            Scope { function: function.map(Arc::new), file, line, column: None }
        });
        scopes.collect()
    }

    fn problems(&self) -> Vec<String> {
        let path = self.part.path.display();
        let problem = |record| format!("{path} has broken records, such as `{record}`");
        Vec::from_iter(self.first_bad_record.get().map(problem))
    }
}
