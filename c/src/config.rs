//! What a context is made from: the program, and the settings.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_int};
use std::num::NonZeroUsize;

/// What the generated file holds. Its lists end with null.
#[repr(C)]
pub struct Built {
    /// Of this structure, and of the functions in this crate. It comes first in every version.
    pub version: u32,
    /// Of the interface that the file was written from.
    pub fingerprint: u32,
    /// Whether a result that is a tuple has an out-parameter for each component.
    pub splits_tuples: c_int,
    /// The plan's JSON, in pieces.
    plan: *const *const c_char,
    tuning: *const *const c_char,
}

/// # Safety
/// The list and its strings are static, and it ends with null.
unsafe fn strings(list: *const *const c_char) -> impl Iterator<Item = &'static [u8]> {
    // SAFETY: the caller's promise.
    let pointers = (0..).map(move |position| unsafe { *list.add(position) });
    // SAFETY: the caller's promise.
    let read = |pointer| unsafe { CStr::from_ptr(pointer) }.to_bytes();
    pointers.take_while(|pointer| !pointer.is_null()).map(read)
}

impl Built {
    pub const VERSION: u32 = 1;

    pub fn plan(&self) -> String {
        // SAFETY: only the generated file makes one of these.
        let pieces: Vec<&[u8]> = unsafe { strings(self.plan) }.collect();
        String::from_utf8_lossy(&pieces.concat()).into_owned()
    }
}

pub struct Config {
    pub built: &'static Built,
    pub logs: bool,
    pub profiles: bool,
    pub threads: Option<NonZeroUsize>,
    pub device: Option<String>,
    pub tuning: BTreeMap<String, i64>,
}

/// # Safety
/// It is null, or a C string.
unsafe fn text(pointer: *const c_char) -> Option<String> {
    // SAFETY: the caller's promise.
    (!pointer.is_null()).then(|| {
        unsafe { CStr::from_ptr(pointer) }
            .to_string_lossy()
            .into_owned()
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn arrc_config_new(built: &'static Built) -> Box<Config> {
    Box::new(Config {
        built,
        logs: false,
        profiles: false,
        threads: None,
        device: None,
        tuning: BTreeMap::new(),
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn arrc_config_free(_: Option<Box<Config>>) {}

#[unsafe(no_mangle)]
pub extern "C" fn arrc_config_logging(config: &mut Config, flag: c_int) {
    config.logs = flag != 0;
}

#[unsafe(no_mangle)]
pub extern "C" fn arrc_config_profiling(config: &mut Config, flag: c_int) {
    config.profiles = flag != 0;
}

#[unsafe(no_mangle)]
pub extern "C" fn arrc_config_threads(config: &mut Config, count: c_int) {
    config.threads = usize::try_from(count).ok().and_then(NonZeroUsize::new);
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn arrc_config_device(config: &mut Config, name: *const c_char) {
    // SAFETY: the crate's rule.
    config.device = unsafe { text(name) }.filter(|name| !name.is_empty());
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn arrc_config_tune(
    config: &mut Config,
    name: *const c_char,
    value: usize,
) -> c_int {
    // SAFETY: the crate's rule, and only the generated file makes a `Built`.
    let (name, mut known) = unsafe { (text(name), strings(config.built.tuning)) };
    let name = name.filter(|name| known.any(|known| known == name.as_bytes()));
    let Some((name, value)) = name.zip(i64::try_from(value).ok()) else {
        return 1;
    };
    config.tuning.insert(name, value);
    0
}
