//! A plan as JSON, in any version that a release has written.

use crate::fields::Json;
use crate::{FORMAT_VERSION, Malformed, Plan, verify, version1};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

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
fn parse(text: &str) -> Result<Value, LoadError> {
    let mut reader = serde_json::Deserializer::from_str(text);
    reader.disable_recursion_limit();
    let parsed = Value::deserialize(&mut reader).and_then(|parsed| reader.end().map(|()| parsed));
    parsed.map_err(|error| LoadError::Damaged(error.to_string()))
}

fn read<T: DeserializeOwned>(json: &Value) -> Result<T, LoadError> {
    T::deserialize(Json(json)).map_err(|misfit| LoadError::Damaged(misfit.to_string()))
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
        let json = &parse(json)?;
        let plan = match read::<Header>(json)?.format_version {
            1 => version1::translate(read(json)?)?,
            version if version > FORMAT_VERSION => return Err(LoadError::Newer(version)),
            _ => read(json)?,
        };
        verify(&plan)?;
        Ok(plan)
    }
}
