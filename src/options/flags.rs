//! Options as the flags that give them, for the command that a report shows.

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::lookup::{PathMap, Server, SourceHost};
use super::values::TimeRange;

/// The heading of the flags that decide which samples count.
pub const SELECTION: &str = "Selection";

pub struct Flag {
    /// Without its dashes.
    pub name: String,
    pub value: Option<String>,
    pub selects: bool,
}

/// In the order of their declaration, and once for each value.
pub fn of<T: clap::Args + Serialize + Default>(options: &T) -> Vec<Flag> {
    let fields =
        |options: &T| serde_json::to_value(options).expect("options have only string keys");
    let (given, defaults) = (fields(options), fields(&T::default()));
    let mut flags = Vec::new();
    for argument in T::augment_args(clap::Command::default()).get_arguments() {
        let field = argument.get_id().as_str();
        let values = match &given[field] {
            value if *value == defaults[field] => &[],
            Value::Array(values) => &values[..],
            value => std::slice::from_ref(value),
        };
        flags.extend(values.iter().map(|value| Flag {
            name: argument.get_long().unwrap_or_default().to_owned(),
            value: value.as_str().map(str::to_owned),
            selects: argument.get_help_heading() == Some(SELECTION),
        }));
    }
    flags
}

macro_rules! serialize_as_flag_value {
    ($($type:ty: |$it:ident| $text:expr),* $(,)?) => {$(
        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let $it = self;
                serializer.collect_str(&$text)
            }
        }
    )*};
}
serialize_as_flag_value! {
    TimeRange: |range| range,
    Server: |server| server,
    PathMap: |map| format!("{}={}", map.from, map.to.display()),
    SourceHost: |host| format!("{}={}", host.name, host.server),
}
