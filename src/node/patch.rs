//! `Patch`: the content of one `cordis.patch.yml`. JavaScript reads and writes the file.

use napi::{Either, Error, Result, Unknown};
use napi_derive::napi;
use serde_json::{Map, Value};

use super::{convert::Data, guard::Guard, raw};
use crate::{
    config::{
        FileError,
        profile::{self, edit::Edit},
    },
    diagnostics::{
        form::{Field, list_fields},
        save::Save,
    },
};

#[napi]
pub struct Patch {
    file: profile::Patch,
}

#[napi(catch_unwind)]
pub fn parse_patch(path: String, bytes: &[u8]) -> Either<Patch, Data<FileError>> {
    profile::Patch::parse(&path, bytes).map_or_else(|error| Either::B(Data(error)), |file| Either::A(Patch { file }))
}

#[napi]
impl Patch {
    #[napi(catch_unwind)]
    pub fn get_config(&self) -> Option<Value> {
        self.file.config().map(|config| if config.is_null() { Map::new().into() } else { config.clone() })
    }

    #[napi(catch_unwind)]
    pub fn list_errors(&self) -> Data<Vec<FileError>> {
        Data(self.file.errors.clone())
    }

    #[napi(catch_unwind)]
    pub fn is_disabled(&self) -> Option<bool> {
        self.file.is_disabled()
    }

    #[napi(catch_unwind)]
    pub fn get_setting(&self, id: String, key: String) -> Option<&str> {
        self.file.get_setting(&id, &key)
    }

    #[napi(catch_unwind)]
    pub fn list_names(&self) -> Vec<&str> {
        self.file.names().collect()
    }

    #[napi(catch_unwind)]
    pub fn list_fields(&self, inherited: Unknown) -> Result<Data<Vec<Field>>> {
        Ok(Data(list_fields(&self.get_stored(inherited)?)))
    }

    #[napi(catch_unwind)]
    pub fn edit(&self, inherited: Unknown, edits: Data<Vec<Edit>>, guard: Option<&Guard>) -> Result<Data<Save>> {
        let state = guard.map(Guard::state).transpose()?;
        let fake_addresses = state.map_or_default(|state| state.context().detector.list_fake_addresses());
        Save::create(&self.file, &self.get_stored(inherited)?, &edits.0, &fake_addresses)
            .map(Data)
            .map_err(Error::from_reason)
    }

    fn get_stored(&self, inherited: Unknown) -> Result<Value> {
        self.get_config().map_or_else(|| raw::copy_config(inherited), Ok)
    }
}
