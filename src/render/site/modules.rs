//! Joins ES modules into one classic script, because browsers load no modules from `file://`.
//!
//! Each module keeps a scope of its own. Only `import { a, b } from "./x.js";` and `export` before
//! a declaration are understood, and ESLint allows no other forms.

use regex::Captures;

use crate::text::pattern;

/// Each module is given with its path without the extension, after those that it imports.
pub fn join(modules: &[(&str, &str)]) -> String {
    let import = pattern(r#"(?m)^import (\{[^}]*\}) from "[./a-z-]*?([a-z-]+)\.js";"#);
    let export = pattern(r"(?m)^export ((?:async |function|class|const|\*| )+ ([A-Za-z0-9_]+))");
    let variable =
        |path: &str| format!("${}", path.rsplit('/').next().unwrap_or(path).replace('-', "_"));
    let modules = modules.iter().map(|(path, text)| {
        let names = Vec::from_iter(export.captures_iter(text).map(|it| it.extract::<2>().1[1]));
        let bound = |it: &Captures| format!("const {} = {};", &it[1], variable(&it[2]));
        let body = export.replace_all(&import.replace_all(text, bound), "$1").into_owned();
        format!(
            "const {} = (() => {{\n{body}return {{{}}};\n}})();\n",
            variable(path),
            names.join(",")
        )
    });
    format!("(() => {{\n\"use strict\";\n{}}})();", String::from_iter(modules))
}

#[cfg(test)]
mod tests {
    #[test]
    fn imports_and_exports_become_bindings() {
        let first = "export const ONE = 1;\nexport async function constant() {}\n";
        let second = "import { ONE } from \"../views/first-one.js\";\n";
        let script = super::join(&[("views/first-one", first), ("second", second)]);
        assert!(script.contains("\nasync function constant() {}\nreturn {ONE,constant};"));
        assert!(script.contains("const { ONE } = $first_one;"), "{script}");
    }
}
