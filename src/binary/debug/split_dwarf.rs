//! Finds the units that `-gsplit-dwarf` moved into `.dwo` files or a `.dwp` package.

use std::path::Path;
use std::sync::Arc;

use addr2line::{LookupContinuation, LookupResult, SplitDwarfLoad};
use gimli::{DwarfPackage, DwoId, UnitHeader};
use rustc_hash::FxHashMap;

use super::dwarf::{Reader, Storage};
use super::dwarf_names::Skeleton;
use crate::binary::object::code::{endian, map};
use crate::files::paths;
use crate::guard::contain::{Failure, contain};
use crate::text::decode_name;

type Dwarf<'a> = gimli::Dwarf<Reader<'a>>;

pub struct SplitUnits<'a> {
    parent: Arc<Dwarf<'a>>,
    packages: Option<Vec<DwarfPackage<Reader<'a>>>>,
    skeletons: Option<FxHashMap<DwoId, UnitHeader<Reader<'a>>>>,
    pub problems: Vec<String>,
}

impl<'a> SplitUnits<'a> {
    pub fn new(parent: Arc<Dwarf<'a>>) -> Self {
        Self { parent, packages: None, skeletons: None, problems: Vec::new() }
    }

    /// Carries a lookup to its end, loading each unit that it asks for.
    pub fn complete<L: LookupContinuation<Buf = Reader<'a>>>(
        &mut self,
        storage: &'a Storage,
        mut lookup: LookupResult<L>,
    ) -> L::Output {
        loop {
            match lookup {
                LookupResult::Output(output) => return output,
                LookupResult::Load { load, continuation } => {
                    lookup = continuation.resume(self.load(storage, &load).map(Arc::new));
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

    fn load(
        &mut self,
        storage: &'a Storage,
        load: &SplitDwarfLoad<Reader<'a>>,
    ) -> Option<Dwarf<'a>> {
        let packages = self.packages.get_or_insert_with(|| {
            let paths = storage.nearby().packages();
            paths.iter().filter_map(|path| contain(|| package(storage, path)).ok()).collect()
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
        for path in storage.nearby().candidates(&recorded) {
            match contain(|| unit(storage, &path, load)) {
                Ok(dwarf) => return Some(dwarf),
                Err(cause) => problem = format!("{} is unusable ({cause})", path.display()),
            }
        }
        self.problems.push(problem);
        None
    }
}

fn open<'a>(storage: &'a Storage, path: &Path) -> Result<object::File<'a>, Failure> {
    let file: &'a [u8] = storage.split_files.alloc(map(path)?);
    Ok(object::File::parse(file)?)
}

fn package<'a>(storage: &'a Storage, path: &Path) -> Result<DwarfPackage<Reader<'a>>, Failure> {
    let file = open(storage, path)?;
    let empty = Reader::new(&[], endian(&file));
    DwarfPackage::load(|id| storage.section(&file, id, id.dwo_name()), empty)
}

fn unit<'a>(
    storage: &'a Storage,
    path: &Path,
    load: &SplitDwarfLoad<Reader<'a>>,
) -> Result<Dwarf<'a>, Failure> {
    let file = open(storage, path)?;
    let mut dwarf = Dwarf::load(|id| storage.section(&file, id, id.dwo_name()))?;
    dwarf.make_dwo(&load.parent);
    let header = dwarf.units().next()?.ok_or("it has no unit")?;
    if dwarf.unit(header)?.dwo_id != Some(load.dwo_id) {
        return Err("it is of another build".into());
    }
    Ok(dwarf)
}
