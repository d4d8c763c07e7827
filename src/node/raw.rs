//! Copies a config out of JavaScript. napi-rs's own conversion would follow a cycle, or fill a huge sparse array.

use napi::{
    Error, JsString, JsValue, Result, Unknown, ValueType,
    bindgen_prelude::{Array, FromNapiValue, JsObjectValue, Object},
};
use serde_json::{Map, Value, json};

use crate::config::{
    Settings,
    value::{COMPUTED, MAX_ENTRIES, MAX_TEXT_BYTES},
};

const MAX_KEYS: usize = 64;
/// Above the parser's limit, because the entries of a `privateHosts` that is too long still apply.
const MAX_ITEMS: u32 = 65_536;

pub fn parse_strictly(config: Unknown) -> Result<Settings> {
    Settings::parse(&copy_config(config)?).require_valid().map_err(Error::from_reason)
}

/// A value that is too large or too deep becomes a small one that the parser refuses for the same reason.
pub fn copy_config(config: Unknown) -> Result<Value> {
    if config.get_type()? != ValueType::Object || config.is_array()? {
        return copy_setting(config);
    }
    let object = Object::from_unknown(config)?;
    // A Map or a class instance has no own keys, and would read as an empty config.
    let prototype = object.get_prototype()?;
    if prototype.get_type()? == ValueType::Object
        && Object::from_unknown(prototype)?.get_prototype()?.get_type()? != ValueType::Null
    {
        return Ok("an instance of a class".into());
    }
    let copy = |key: String| Ok((key.clone(), object.get::<Unknown>(&key)?.map_or(Ok(Value::Null), copy_setting)?));
    Object::keys(&object)?.into_iter().take(MAX_KEYS).map(copy).collect()
}

fn copy_setting(value: Unknown) -> Result<Value> {
    let create_too_long = || vec![Value::Null; MAX_ENTRIES + 1].into();
    let mut capacity = MAX_TEXT_BYTES;
    if !value.is_array()? {
        return Ok(copy_scalar(value, &mut capacity)?.unwrap_or_else(create_too_long));
    }
    let list = Array::from_unknown(value)?;
    if list.len() > MAX_ITEMS {
        return Ok(create_too_long());
    }
    let items = (0..list.len()).map(|index| {
        list.get::<Unknown>(index)?.map_or(Ok(Some(Value::Null)), |item| copy_scalar(item, &mut capacity))
    });
    Ok(items.collect::<Result<Option<Vec<_>>>>()?.map_or_else(create_too_long, Value::from))
}

/// Returns `None` for a string that exceeds the remaining `capacity`.
fn copy_scalar(value: Unknown, capacity: &mut usize) -> Result<Option<Value>> {
    Ok(Some(match value.get_type()? {
        ValueType::Undefined | ValueType::Null => Value::Null,
        ValueType::Boolean => bool::from_unknown(value)?.into(),
        ValueType::Number => match f64::from_unknown(value)? {
            integer if integer.fract() == 0.0 && integer.abs() < 1e15 => (integer as i64).into(),
            number if number.is_finite() => number.into(),
            number => number.to_string().into(),
        },
        ValueType::String => {
            let length = JsString::from_unknown(value)?.utf16_len()?;
            let Some(remaining) = capacity.checked_sub(length) else { return Ok(None) };
            *capacity = remaining;
            String::from_unknown(value)?.into()
        }
        _ if value.is_array()? => Value::Array(Vec::new()),
        ValueType::Object if Object::from_unknown(value)?.has_named_property(COMPUTED)? => json!({ COMPUTED: "" }),
        _ => Map::new().into(),
    }))
}
