//! Finds the units that `-gsplit-dwarf` moved into `.dwo` files or a `.dwp` package.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use addr2line::{LookupContinuation, LookupResult, SplitDwarfLoad};
use elsa::sync::FrozenVec;
use gimli::{DwarfPackage, DwoId, SectionId, UnitHeader};
use object::Object;
use rustc_hash::FxHashMap;

use super::dwarf_names::Skeleton;
use super::nearby::Nearby;
use super::sections::{self, Reader, Sections};
use crate::binary::object::code::{Mapped, endian, map};
use crate::files::paths;
use crate::guard::contain::{Failure, contain};
use crate::text::decode_name;

type Load<'a> = SplitDwarfLoad<Reader<'a>>;

/// Keeps what the split units borrow from.
pub struct SplitFiles {
    nearby: Nearby,
    mapped: FrozenVec<Mapped>,
    inflated: FrozenVec<Vec<u8>>,
}

pub struct SplitUnits<'a> {
    parent: Arc<Sections<'a>>,
    files: &'a SplitFiles,
    packages: Option<Vec<DwarfPackage<Reader<'a>>>>,
    skeletons: Option<FxHashMap<DwoId, UnitHeader<Reader<'a>>>>,
    pub problems: Vec<String>,
}

impl<'a> SplitUnits<'a> {
    pub fn new(parent: Arc<Sections<'a>>, files: &'a SplitFiles) -> Self {
        Self { parent, files, packages: None, skeletons: None, problems: Vec::new() }
    }

    /// Carries a lookup to its end, loading each unit that it asks for.
    pub fn complete<L: LookupContinuation<Buf = Reader<'a>>>(
        &mut self,

        mut lookup: LookupResult<L>,
    ) -> L::Output {
        loop {
            match lookup {
                LookupResult::Output(output) => return output,
                LookupResult::Load { load, continuation } => {
                    lookup = continuation.resume(self.load(&load).map(Arc::new));
                }
            }
        }
    }

    pub fn skeleton(&mut self, id: DwoId) -> Option<Skeleton<'a>> {
        let dwarf = self.parent.clone();
        let skeletons = self.skeletons.get_or_insert_with(|| {
            let mut headers = dwarf.units();
            std::iter::from_fn(|| headers.next().ok()?)
                .filter_map(|header| Some((dwarf.unit(header).ok()?.dwo_id?, header)))
                .collect()
        });
        Some(Skeleton { unit: dwarf.unit(*skeletons.get(&id)?).ok()?, dwarf })
    }

    fn load(&mut self, load: &Load<'a>) -> Option<Sections<'a>> {
        let packages = self.packages.get_or_insert_with(|| {
            let paths = self.files.nearby.packages();
            paths.iter().filter_map(|path| contain(|| self.files.package(path)).ok()).collect()
        });
        let packaged =
            packages.iter().find_map(|package| package.find_cu(load.dwo_id, &load.parent).ok()?);
        if packaged.is_some() {
            return packaged;
        }
        let [folder, name] = [load.comp_dir, load.path]
            .map(|text| decode_name(text.map_or(&[], |text| text.slice())));
        let recorded = paths::join(&folder, &name);
        let mut problem = format!("the split DWARF in {recorded} was not found");
        for path in self.files.nearby.candidates(&recorded) {
            match contain(|| self.files.unit(&path, load)) {
                Ok(dwarf) => return Some(dwarf),
                Err(cause) => problem = format!("{} is unusable ({cause})", path.display()),
            }
        }
        self.problems.push(problem);
        None
    }
}

impl SplitFiles {
    pub fn new(nearby: Nearby) -> Self {
        Self { nearby, mapped: FrozenVec::new(), inflated: FrozenVec::new() }
    }

    fn open(&self, path: &Path) -> Result<object::File<'_>, Failure> {
        Ok(object::File::parse(&self.mapped.push_get(map(path)?)[..])?)
    }

    fn section<'a>(
        &'a self,
        file: &object::File<'a>,
        id: SectionId,
    ) -> Result<Reader<'a>, Failure> {
        let section = id.dwo_name().and_then(|name| file.section_by_name(name));
        let data = match section.as_ref().map(sections::content).transpose()?.unwrap_or_default() {
            Cow::Borrowed(data) => data,
            Cow::Owned(data) => self.inflated.push_get(data),
        };
        Ok(Reader::new(data, endian(file)))
    }

    fn package(&self, path: &Path) -> Result<DwarfPackage<Reader<'_>>, Failure> {
        let file = self.open(path)?;
        DwarfPackage::load(|id| self.section(&file, id), Reader::new(&[], endian(&file)))
    }

    fn unit<'a>(&'a self, path: &Path, load: &Load<'a>) -> Result<Sections<'a>, Failure> {
        let file = self.open(path)?;
        let mut dwarf = Sections::load(|id| self.section(&file, id))?;
        dwarf.make_dwo(&load.parent);
        let header = dwarf.units().next()?.ok_or("it has no unit")?;
        if dwarf.unit(header)?.dwo_id != Some(load.dwo_id) {
            return Err("it is of another build".into());
        }
        Ok(dwarf)
    }
}
