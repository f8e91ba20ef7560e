//! A plan as JSON, in any version that a release has written.

use crate::{FORMAT_VERSION, Malformed, Plan, verify, version1};
use serde::Deserialize;
use serde::de::DeserializeOwned;

/// Why a stored plan cannot be run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    #[error(
        "The plan has format version {0}, and this runtime reads up to {FORMAT_VERSION}. Update the runtime."
    )]
    Newer(u32),
    #[error("The plan is damaged ({0}). Build it again.")]
    Damaged(String),
}

impl From<Malformed> for LoadError {
    fn from(malformed: Malformed) -> Self {
        Self::Damaged(malformed.0)
    }
}

/// Blocks nest as deeply as the program does, which may be past serde_json's usual limit.
fn parse<T: DeserializeOwned>(json: &str) -> Result<T, LoadError> {
    let mut reader = serde_json::Deserializer::from_str(json);
    reader.disable_recursion_limit();
    let parsed = T::deserialize(&mut reader).and_then(|parsed| reader.end().map(|()| parsed));
    parsed.map_err(|error| LoadError::Damaged(error.to_string()))
}

impl Plan {
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    pub fn from_json(json: &str) -> Result<Self, LoadError> {
        #[derive(Deserialize)]
        struct Header {
            format_version: u32,
        }
        let plan = match parse::<Header>(json)?.format_version {
            1 => version1::translate(parse(json)?)?,
            version if version > FORMAT_VERSION => return Err(LoadError::Newer(version)),
            _ => parse(json)?,
        };
        verify(&plan)?;
        Ok(plan)
    }
}
