//! A chunk's metadata: the fields of each type of event and constant.

use std::borrow::Cow;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::bytes::{Bytes, Text, check_nesting};
use crate::read::allowance::Allowance;
use crate::read::fault::{Result, bail};
use crate::read::limits;

#[derive(Default)]
pub struct Types(FxHashMap<u64, Type>);

pub struct Type {
    pub name: Rc<str>,
    pub encoding: Encoding,
    pub fields: Vec<Field>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Number,
    /// So many bytes.
    Fixed(usize),
    Text,
    Fields,
}

pub struct Field {
    pub name: Rc<str>,
    pub type_id: u64,
    /// It holds a key in its type's pool of constants.
    pub is_pooled: bool,
    pub is_array: bool,
}

struct Parser<'a> {
    body: Bytes<'a>,
    strings: Vec<Rc<str>>,
    types: Types,
}

impl Types {
    pub fn parse(mut body: Bytes, allowance: Allowance) -> Result<Self> {
        let [_start, _duration, _id] = [body.number()?, body.number()?, body.number()?];
        let count = body.count()?;
        allowance.check_rows(count)?;
        let strings = (0..count).map(|_| {
            let text = if let Text::Own(text) = body.text()? { text } else { Cow::default() };
            // Only descriptions are long, and those are never used.
            Ok(Rc::from(crate::text::abridged(&text, 200)))
        });
        let strings = strings.collect::<Result<_>>()?;
        let mut parser = Parser { body, strings, types: Self::default() };
        parser.element(0)?;
        Ok(parser.types)
    }

    pub fn get(&self, id: u64) -> Result<&Type> {
        match self.0.get(&id) {
            Some(found) => Ok(found),
            None => bail!("it refers to type {id}, which its metadata lacks"),
        }
    }

    pub fn name(&self, id: u64) -> &str {
        self.0.get(&id).map_or("", |found| &found.name)
    }

    /// Every value takes at least a byte, so this takes time in proportion to what it skips.
    pub fn skip(&self, type_id: u64, bytes: &mut Bytes, depth: usize) -> Result<()> {
        let Type { encoding, fields, name } = self.get(type_id)?;
        match encoding {
            Encoding::Number => bytes.number().map(drop),
            Encoding::Fixed(size) => bytes.take(*size).map(drop),
            Encoding::Text => bytes.skip_text(),
            Encoding::Fields if fields.is_empty() => bail!("its type {name} has no fields"),
            Encoding::Fields => {
                check_nesting(depth)?;
                fields.iter().try_for_each(|field| self.skip_field(field, bytes, depth + 1))
            }
        }
    }

    pub fn skip_field(&self, field: &Field, bytes: &mut Bytes, depth: usize) -> Result<()> {
        let count = if field.is_array { bytes.count()? } else { 1 };
        (0..count).try_for_each(|_| self.skip_item(field, bytes, depth))
    }

    pub fn skip_item(&self, field: &Field, bytes: &mut Bytes, depth: usize) -> Result<()> {
        if field.is_pooled {
            bytes.number().map(drop)
        } else {
            self.skip(field.type_id, bytes, depth)
        }
    }
}

impl Parser<'_> {
    fn string(&mut self) -> Result<Rc<str>> {
        let index = self.body.number()?;
        match usize::try_from(index).ok().and_then(|at| self.strings.get(at)) {
            Some(text) => Ok(text.clone()),
            None => bail!("it refers to string {index}, but has {} strings", self.strings.len()),
        }
    }

    /// Reads an element with all below it, and returns it if it is a field.
    fn element(&mut self, depth: usize) -> Result<Option<Field>> {
        check_nesting(depth)?;
        let tag = self.string()?;
        let (mut name, mut id, mut is_pooled, mut is_array) = (None, None, false, false);
        for _ in 0..self.body.count()? {
            let (key, value) = (self.string()?, self.string()?);
            match (&*tag, &*key) {
                (_, "name") => name = Some(value),
                ("class", "id") | ("field", "class") => id = value.parse().ok(),
                (_, "constantPool") => is_pooled = &*value == "true",
                (_, "dimension") => is_array = &*value != "0",
                _ => {}
            }
        }
        let mut fields = Vec::new();
        for _ in 0..self.body.count()? {
            fields.extend(self.element(depth + 1)?);
            if fields.len() > limits::JFR_FIELDS {
                bail!("a type passes the limit on fields ({})", limits::JFR_FIELDS);
            }
        }
        match (&*tag, name.zip(id)) {
            ("field", Some((name, type_id))) => {
                return Ok(Some(Field { name, type_id, is_pooled, is_array }));
            }
            ("class", Some((name, id))) => {
                let encoding = match &*name {
                    "boolean" | "byte" => Encoding::Fixed(1),
                    "float" => Encoding::Fixed(4),
                    "double" => Encoding::Fixed(8),
                    "char" | "short" | "int" | "long" => Encoding::Number,
                    "java.lang.String" => Encoding::Text,
                    _ => Encoding::Fields,
                };
                self.types.0.insert(id, Type { name, encoding, fields });
            }
            ("field" | "class", None) => bail!("a {tag} has no name or no type"),
            _ => {}
        }
        Ok(None)
    }
}
