//! Takes out of finished listings what the user does not want published.

use std::sync::Arc;

use super::{Block, Listings, Target};
use crate::binary::Declaration;

impl Listings {
    /// `--no-source`. Line numbers and their counts stay.
    pub(super) fn remove_source(&mut self) {
        self.hot_lines.fill(None);
        for file in self.functions.iter_mut().flat_map(|function| &mut function.files) {
            let blocks = file
                .blocks
                .drain(..)
                .flat_map(|block| if let Block::Open(lines) = block { lines } else { Vec::new() });
            let lines = blocks
                .filter(|line| line.is_sampled)
                .map(|line| super::Line { excerpts: Vec::new(), ..line })
                .collect();
            file.blocks = vec![Block::Open(lines)];
            file.provenance = Err("It is left out by --no-source.".to_owned());
            file.doubts.clear();
        }
    }

    /// `--no-assembly`.
    pub(super) fn remove_assembly(&mut self) {
        self.assembly.symbols.clear();
        for function in &mut self.functions {
            if !std::mem::take(&mut function.symbols).is_empty() || function.no_assembly.is_some() {
                function.no_assembly = Some("Assembly is left out by --no-assembly.".to_owned());
            }
            function.code.clear();
        }
    }

    /// Changes every sentence, path and name that the listings hold, but not the quoted code.
    pub fn rewrite_text(&mut self, change: impl Fn(&str) -> String) {
        let mut texts: Vec<&mut String> = self
            .warnings
            .iter_mut()
            .chain(self.libraries.iter_mut().map(|library| &mut library.text))
            .collect();
        for function in &mut self.functions {
            texts.extend(function.no_assembly.iter_mut().chain(&mut function.no_lines));
            for file in &mut function.files {
                let (Ok(provenance) | Err(provenance)) = &mut file.provenance;
                texts.extend(file.doubts.iter_mut().chain([provenance]));
            }
        }
        for instruction in self.assembly.symbols.values_mut().flatten() {
            if let Some(Target::Symbol { name, .. }) = &mut instruction.target {
                texts.push(name);
            }
            // Only the last part of a scope's path is ever shown, but a lambda's name can hold a whole one.
            for declaration in instruction
                .scopes
                .iter_mut()
                .flat_map(|scope| &mut scope.function)
                .filter(|declaration| declaration.name.contains(['/', '\\']))
            {
                *declaration = Arc::new(Declaration {
                    name: change(&declaration.name),
                    file: None,
                    ..**declaration
                });
            }
        }
        texts.into_iter().for_each(|text| *text = change(text));
    }
}
