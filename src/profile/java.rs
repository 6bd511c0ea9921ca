//! What the name of a Java method tells.

use super::{Function, FunctionId, FunctionKind, Position, Profile, SourceId};

/// The file that javac expects a method in: `com/acme/Mill.java` for `com.acme.Mill$Stone.grind`.
/// `None` for a name that is not shaped like a method's, and for a class that the JVM made up.
pub fn java_file(method: &str) -> Option<String> {
    let is_identifier = |word: &str| {
        word.starts_with(|first: char| !first.is_ascii_digit())
            && word.chars().all(|it| it.is_alphanumeric() || "_$".contains(it))
    };
    let (class, member) = method.split('(').next()?.rsplit_once('.')?;
    let outer = class.split('$').next()?;
    let is_capitalised = outer.rsplit(['.', '/']).next()?.starts_with(char::is_uppercase);
    let is_method = is_identifier(member) || ["<init>", "<clinit>"].contains(&member);
    let is_written = !class.contains("$$") && outer.split(['.', '/']).all(is_identifier);
    (is_capitalised && is_method && is_written).then(|| outer.replace('.', "/") + ".java")
}

impl Profile {
    pub fn add_java_method(&mut self, name: &str, source: Option<SourceId>) -> FunctionId {
        let (name, kind) = (self.strings.intern(name), FunctionKind::Java);
        let definition = Position::new(source, None, None);
        self.add_function(Function { name, kind, definition, library: None, generated: None })
    }
}

#[cfg(test)]
mod tests {
    use super::java_file;

    #[test]
    fn a_method_lies_in_the_file_of_its_outermost_class() {
        for (method, file) in [
            ("Mill.grind", Some("Mill.java")),
            ("com.acme.Mill$Stone.<init>", Some("com/acme/Mill.java")),
            ("com/acme/Mill.lambda$main$0(Ljava/lang/String;)V", Some("com/acme/Mill.java")),
            ("com.acme.Mill$$Lambda.run", None),
            ("net/http.serve", None),
            ("Mill::grind", None),
        ] {
            assert_eq!(java_file(method).as_deref(), file, "{method}");
        }
    }
}
