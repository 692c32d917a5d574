//! Enums whose variants have public names.

/// Declares a field-less enum whose variants have one public name each, for JSON, URLs and flags.
macro_rules! named_enum {
    ($(#[$meta:meta])* $name:ident, $what:literal { $($(#[$inner:meta])* $variant:ident = $text:literal),+ $(,)? }) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
        $(#[$meta])*
        pub enum $name { $($(#[$inner])* #[serde(rename = $text)] $variant),+ }

        impl $name {
            pub const ALL: [Self; [$($text),+].len()] = [$(Self::$variant),+];

            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $text),+ }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.write_str(self.name())
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::names::UnknownName;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                match text {
                    $($text => Ok(Self::$variant),)+
                    _ => Err($crate::names::UnknownName { text: text.chars().take(40).collect(), what: $what, names: &[$($text),+] }),
                }
            }
        }
    };
}
pub(crate) use named_enum;

/// A word that names no mode, period, event type or the like.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{text:?} is not {what}; use {}", names.join(", "))]
pub struct UnknownName {
    pub(crate) text: String,
    pub(crate) what: &'static str,
    pub(crate) names: &'static [&'static str],
}
