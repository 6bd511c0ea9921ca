//! A function's name and the place of its definition, gathered from its DWARF entries.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use gimli::{
    AttributeValue, DebugInfoOffset, DebuggingInformationEntry, DwAt, Unit, UnitOffset, UnitRef,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::info::{CompiledFile, Declaration};
use super::rust_names::{BareNames, is_unnumbered_closure, number_closures};
use super::sections::{Reader, Sections};
use crate::binary::object::demangle::demangle;
use crate::files::paths;
use crate::source::Checksum;
use crate::text::decode_name;

/// How far references from one entry to another are followed, since they could be circular.
const MOST_HOPS: usize = 16;

/// A unit, told apart by the address of its section, since several files can be involved.
type UnitKey = (usize, usize);

#[derive(Default)]
pub struct Names<'a> {
    pub bare: BareNames,
    declarations: FxHashMap<(UnitKey, UnitOffset), Option<Arc<Declaration>>>,
    /// By the section and offset of the entry that inlined copies refer to.
    origins: FxHashMap<(usize, usize), Option<Arc<Declaration>>>,
    paths: FxHashMap<Box<str>, Arc<str>>,
    files: FxHashMap<Arc<str>, CompiledFile>,
    /// Units whose checksums are in `files`.
    noted_units: FxHashSet<UnitKey>,
    /// For each split unit, its skeleton, which has the table of files.
    skeletons: FxHashMap<UnitKey, Arc<Skeleton<'a>>>,
    /// For each section, where its units start.
    unit_starts: FxHashMap<usize, Vec<DebugInfoOffset>>,
    /// Units that entries of other units refer to, as after link-time optimisation.
    foreign_units: FxHashMap<UnitKey, Arc<Unit<Reader<'a>>>>,
    /// For each unit, the parent of each entry that can hold a function.
    parents: FxHashMap<UnitKey, FxHashMap<UnitOffset, UnitOffset>>,
}

pub struct Skeleton<'a> {
    pub dwarf: Arc<Sections<'a>>,
    pub unit: Unit<Reader<'a>>,
}

#[derive(Default)]
struct Found {
    linkage_name: Option<String>,
    name: Option<String>,
    file: Option<Arc<str>>,
    line: Option<u32>,
    /// For a Rust closure, its own name and those around it, innermost first.
    closure_names: Vec<String>,
}

impl<'a> Names<'a> {
    pub fn path(&mut self, path: &str) -> Arc<str> {
        if let Some(known) = self.paths.get(path) {
            return known.clone();
        }
        let normal: Arc<str> = paths::normalise(path).into();
        self.files.entry(normal.clone()).or_default();
        self.paths.insert(path.into(), normal.clone());
        normal
    }

    pub fn compiled_file(&self, path: &str) -> Option<CompiledFile> {
        self.files.get(path).cloned()
    }

    /// Learns the files of a unit that holds a sampled address.
    pub fn note_unit(
        &mut self,
        unit: UnitRef<Reader<'a>>,
        skeleton: impl FnOnce() -> Option<Skeleton<'a>>,
    ) {
        if !self.noted_units.insert(unit_key(unit)) {
            return;
        }
        let is_split = unit.dwarf.file_type == gimli::DwarfFileType::Dwo;
        let skeleton = is_split.then(skeleton).flatten().map(Arc::new);
        self.skeletons.extend(skeleton.clone().map(|skeleton| (unit_key(unit), skeleton)));
        let unit = skeleton.as_ref().map_or(unit, |outer| outer.unit.unit_ref(&outer.dwarf));
        let header = unit.line_program.as_ref().map(|program| program.header());
        let Some(header) = header.filter(|header| header.file_has_md5()) else { return };
        for (index, file) in header.file_names().iter().enumerate() {
            if let Some(path) = self.file(unit, index as u64)
                && *file.md5() != [0; 16]
            {
                self.files.entry(path).or_default().checksum = Some(Checksum::Md5(*file.md5()));
            }
        }
    }

    pub fn declaration(
        &mut self,
        unit: UnitRef<Reader<'a>>,
        entry: UnitOffset,
    ) -> Option<Arc<Declaration>> {
        let key = (unit_key(unit), entry);
        if let Some(known) = self.declarations.get(&key) {
            return known.clone();
        }
        // Each copy of an inlined function has an entry that only refers to the one that describes it.
        let origin = origin_key(unit, entry);
        let known = origin.and_then(|origin| self.origins.get(&origin).cloned());
        let declaration = known.unwrap_or_else(|| self.read_declaration(unit, entry));
        self.origins.extend(origin.map(|origin| (origin, declaration.clone())));
        self.declarations.insert(key, declaration.clone());
        declaration
    }

    fn read_declaration(
        &mut self,
        unit: UnitRef<Reader<'a>>,
        entry: UnitOffset,
    ) -> Option<Arc<Declaration>> {
        let mut found = Found::default();
        self.gather(unit, entry, &mut found, MOST_HOPS);
        let Found { linkage_name, name, file, line, closure_names } = found;
        let abbreviated = linkage_name.is_none() && line.is_none();
        let name = linkage_name.map(|it| number_closures(&demangle(&it), closure_names)).or(name);
        name.map(|name| Arc::new(Declaration { name, file, line, abbreviated }))
    }

    /// Fills what is still missing from an entry, then from the one that it is an instance of.
    fn gather(
        &mut self,
        unit: UnitRef<Reader<'a>>,
        offset: UnitOffset,
        found: &mut Found,
        hops: usize,
    ) -> Option<()> {
        let entry = unit.entry(offset).ok()?;
        let string = |name| string(unit, &entry, name);
        let number = |name| entry.attr(name)?.udata_value();
        if found.linkage_name.is_none() {
            found.linkage_name = string(gimli::DW_AT_linkage_name)
                .or_else(|| string(gimli::DW_AT_MIPS_linkage_name));
            if found.linkage_name.as_deref().is_some_and(is_unnumbered_closure) {
                found.closure_names = self.names_outwards(unit, offset);
            }
        }
        if found.file.is_none() {
            found.file = number(gimli::DW_AT_decl_file).and_then(|index| self.file(unit, index));
        }
        found.line =
            found.line.or(number(gimli::DW_AT_decl_line).and_then(|line| line.try_into().ok()));
        let origin = entry
            .attr_value(gimli::DW_AT_abstract_origin)
            .or(entry.attr_value(gimli::DW_AT_specification));
        match origin {
            _ if hops == 0 => None,
            Some(AttributeValue::UnitRef(origin)) => self.gather(unit, origin, found, hops - 1),
            Some(AttributeValue::DebugInfoRef(origin)) => {
                self.gather_from(unit.dwarf, origin, found, hops - 1)
            }
            Some(AttributeValue::DebugInfoRefSup(origin)) => {
                unit.dwarf.sup().and_then(|sup| self.gather_from(sup, origin, found, hops - 1))
            }
            _ => None,
        };
        if found.linkage_name.is_none() && found.name.is_none() {
            found.name = string(gimli::DW_AT_name).map(|name| self.qualify(unit, offset, name));
        }
        Some(())
    }

    fn gather_from(
        &mut self,
        dwarf: &Sections<'a>,
        offset: DebugInfoOffset,
        found: &mut Found,
        hops: usize,
    ) -> Option<()> {
        let starts = self.unit_starts.entry(section_key(dwarf)).or_insert_with(|| {
            let mut headers = dwarf.units();
            std::iter::from_fn(|| headers.next().ok()??.debug_info_offset()).collect()
        });
        let start = *starts[..starts.partition_point(|&start| start <= offset)].last()?;
        let key = (section_key(dwarf), start.0);
        let unit = match self.foreign_units.entry(key) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(place) => {
                let unit = dwarf.unit(dwarf.debug_info.header_from_offset(start).ok()?).ok()?;
                place.insert(Arc::new(unit)).clone()
            }
        };
        self.gather(unit.unit_ref(dwarf), offset.to_unit_offset(&unit.header)?, found, hops)
    }

    fn file(&mut self, unit: UnitRef<Reader<'a>>, index: u64) -> Option<Arc<str>> {
        let skeleton = self.skeletons.get(&unit_key(unit)).cloned();
        let unit = skeleton.as_ref().map_or(unit, |outer| outer.unit.unit_ref(&outer.dwarf));
        let header = unit.line_program.as_ref()?.header();
        if index == 0 && header.version() < 5 {
            return None;
        }
        let file = header.file(index)?;
        let directory = if file.directory_index() == 0 { None } else { file.directory(header) };
        let parts = [
            unit.comp_dir,
            directory.and_then(|value| unit.attr_string(value).ok()),
            unit.attr_string(file.path_name()).ok(),
        ];
        let path = parts
            .into_iter()
            .flatten()
            .fold(String::new(), |path, part| paths::join(&path, &part.to_string_lossy()));
        Some(self.path(&path))
    }

    fn names_outwards(&mut self, unit: UnitRef<Reader<'a>>, offset: UnitOffset) -> Vec<String> {
        let parents = self.parents.entry(unit_key(unit)).or_insert_with(|| scope_parents(unit));
        let scopes = std::iter::successors(Some(&offset), |scope| parents.get(scope));
        scopes.map_while(|&it| string(unit, &unit.entry(it).ok()?, gimli::DW_AT_name)).collect()
    }

    /// Adds the enclosing namespaces, classes and functions. GCC gives no linkage name to C++
    /// functions that are local to their file, and `operator()` alone says little.
    fn qualify(&mut self, unit: UnitRef<Reader>, offset: UnitOffset, mut name: String) -> String {
        if !is_cpp(unit) {
            return name;
        }
        let parents = self.parents.entry(unit_key(unit)).or_insert_with(|| scope_parents(unit));
        for scope in std::iter::successors(parents.get(&offset), |scope| parents.get(scope)) {
            let Ok(entry) = unit.entry(*scope) else { break };
            let own = match (string(unit, &entry, gimli::DW_AT_name), entry.tag()) {
                (Some(own), _) => own,
                (None, gimli::DW_TAG_namespace) => "(anonymous namespace)".into(),
                (None, gimli::DW_TAG_subprogram) => continue,
                (None, _) => {
                    let place = [gimli::DW_AT_decl_line, gimli::DW_AT_decl_column];
                    let function = unit.entry(offset).ok();
                    let number =
                        |name| entry.attr(name).or(function.as_ref()?.attr(name))?.udata_value();
                    let place: String =
                        place.into_iter().filter_map(number).map(|n| format!(":{n}")).collect();
                    format!("{{lambda{place}}}")
                }
            };
            name = format!("{own}::{name}");
        }
        name
    }
}

fn string<'a>(
    unit: UnitRef<Reader<'a>>,
    entry: &DebuggingInformationEntry<Reader<'a>>,
    name: DwAt,
) -> Option<String> {
    Some(decode_name(unit.attr_string(entry.attr_value(name)?).ok()?.slice()).into_owned())
}

/// Where the entry lies that an inlined copy refers to, if the copy adds nothing to its name or place.
fn origin_key(unit: UnitRef<Reader>, offset: UnitOffset) -> Option<(usize, usize)> {
    use gimli::constants::*;
    let entry = unit.entry(offset).ok().filter(|entry| entry.tag() == DW_TAG_inlined_subroutine)?;
    let own =
        [DW_AT_name, DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_decl_file, DW_AT_decl_line];
    if own.into_iter().any(|name| entry.attr(name).is_some()) {
        return None;
    }
    let origin = match entry.attr_value(DW_AT_abstract_origin)? {
        AttributeValue::UnitRef(origin) => unit.header.offset().0.checked_add(origin.0)?,
        AttributeValue::DebugInfoRef(origin) => origin.0,
        _ => return None,
    };
    Some((section_key(unit.dwarf), origin))
}

fn section_key(dwarf: &Sections) -> usize {
    gimli::Section::reader(&dwarf.debug_info).slice().as_ptr() as usize
}

fn unit_key(unit: UnitRef<Reader>) -> UnitKey {
    (section_key(unit.dwarf), unit.header.offset().0)
}

fn is_cpp(unit: UnitRef<Reader>) -> bool {
    let root = unit.entry(unit.header.root_offset()).ok();
    matches!(
        root.and_then(|root| root.attr_value(gimli::DW_AT_language)),
        Some(AttributeValue::Language(language))
            if language.static_string().is_some_and(|name| name.contains("C_plus_plus"))
    )
}

/// For each namespace, type and function of a unit, the one that encloses it.
fn scope_parents(unit: UnitRef<Reader>) -> FxHashMap<UnitOffset, UnitOffset> {
    use gimli::constants::*;
    let types = [DW_TAG_class_type, DW_TAG_structure_type, DW_TAG_union_type];
    let mut parents = FxHashMap::default();
    let Ok(mut entries) = unit.entries_raw(None) else { return parents };
    let mut open: Vec<(isize, UnitOffset)> = Vec::new();
    while !entries.is_empty() {
        let (depth, offset) = (entries.next_depth(), entries.next_offset());
        let Ok(abbreviation) = entries.read_abbreviation() else { break };
        let Some(abbreviation) = abbreviation else { continue };
        if entries.skip_attributes(abbreviation.attributes()).is_err() {
            break;
        }
        open.truncate(open.partition_point(|&(outer, _)| outer < depth));
        let tag = abbreviation.tag();
        if tag == DW_TAG_namespace || tag == DW_TAG_subprogram || types.contains(&tag) {
            parents.extend(open.last().map(|&(_, parent)| (offset, parent)));
            open.push((depth, offset));
        }
    }
    parents
}
