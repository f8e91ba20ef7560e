//! Stands in for Vulkan's loader, passes every call on to the real one at `LOADER`, and commits the fault in `FAULT`.
//! The tests build it with `rustc` alone.
//!
//! | Fault | What happens |
//! | --- | --- |
//! | `drop N` | Submission N runs none of its commands, and is reported as done |
//! | `lose N` | Submission N reports that the device is lost |
//! | `wait N` | Wait N reports that the device is lost |
//! | `memory N` | An allocation fails if it would make more than N MiB in all |

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_void};
use std::mem::transmute;
use std::sync::Mutex;

type Pointer = *const c_void;
type Lookup = unsafe extern "C" fn(Pointer, *const c_char) -> Pointer;

const OUT_OF_DEVICE_MEMORY: i32 = -2;
const DEVICE_LOST: i32 = -4;

#[repr(C)]
#[derive(Clone, Copy)]
struct SubmitInfo {
    head: [usize; 5],
    command_buffer_count: u32,
    tail: [usize; 3],
}

#[repr(C)]
struct AllocateInfo {
    head: [usize; 2],
    size: u64,
}

unsafe extern "C" {
    fn dlopen(path: *const c_char, flags: i32) -> Pointer;
    fn dlsym(library: Pointer, name: *const c_char) -> Pointer;
}

static REAL: Mutex<BTreeMap<String, usize>> = Mutex::new(BTreeMap::new());
static COUNTS: Mutex<BTreeMap<&str, u64>> = Mutex::new(BTreeMap::new());
static ALLOCATED: Mutex<BTreeMap<u64, u64>> = Mutex::new(BTreeMap::new());

fn fault(kind: &str) -> Option<u64> {
    std::env::var("FAULT").ok()?.strip_prefix(kind)?.trim().parse().ok()
}

/// Counts a chance for the fault, and tells whether this is the one.
fn strikes(kind: &'static str) -> bool {
    let mut counts = COUNTS.lock().unwrap();
    let count = counts.entry(kind).or_default();
    *count += 1;
    let strikes = fault(kind) == Some(*count);
    if strikes {
        eprintln!("(the fault struck)");
    }
    strikes
}

fn real(name: &str) -> usize {
    REAL.lock().unwrap()[name]
}

// SAFETY, for all that follows: each function has the signature that Vulkan gives the one that it stands in for,
// and its caller keeps that function's rules.

unsafe fn intercept(name: *const c_char, real: Pointer) -> Pointer {
    let name = unsafe { CStr::from_ptr(name) }.to_str().unwrap();
    let own = match name {
        _ if real.is_null() => return real,
        "vkGetDeviceProcAddr" => device_function as Pointer,
        "vkQueueSubmit" => submit as Pointer,
        "vkWaitSemaphores" => wait as Pointer,
        "vkAllocateMemory" => allocate as Pointer,
        "vkFreeMemory" => free as Pointer,
        _ => return real,
    };
    REAL.lock().unwrap().insert(name.into(), real as usize);
    own
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkGetInstanceProcAddr(instance: Pointer, name: *const c_char) -> Pointer {
    let path = CString::new(std::env::var("LOADER").unwrap()).unwrap();
    unsafe {
        let lookup: Lookup = transmute(dlsym(dlopen(path.as_ptr(), 1), c"vkGetInstanceProcAddr".as_ptr()));
        intercept(name, lookup(instance, name))
    }
}

unsafe extern "C" fn device_function(device: Pointer, name: *const c_char) -> Pointer {
    unsafe { intercept(name, transmute::<usize, Lookup>(real("vkGetDeviceProcAddr"))(device, name)) }
}

unsafe extern "C" fn submit(queue: Pointer, count: u32, infos: *const SubmitInfo, fence: u64) -> i32 {
    let mut infos = unsafe { std::slice::from_raw_parts(infos, count as usize) }.to_vec();
    if strikes("lose") {
        return DEVICE_LOST;
    }
    if strikes("drop") {
        infos.iter_mut().for_each(|info| info.command_buffer_count = 0);
    }
    type Submit = unsafe extern "C" fn(Pointer, u32, *const SubmitInfo, u64) -> i32;
    unsafe { transmute::<usize, Submit>(real("vkQueueSubmit"))(queue, count, infos.as_ptr(), fence) }
}

unsafe extern "C" fn wait(device: Pointer, info: Pointer, timeout: u64) -> i32 {
    type Wait = unsafe extern "C" fn(Pointer, Pointer, u64) -> i32;
    let result = unsafe { transmute::<usize, Wait>(real("vkWaitSemaphores"))(device, info, timeout) };
    if strikes("wait") { DEVICE_LOST } else { result }
}

unsafe extern "C" fn allocate(device: Pointer, info: &AllocateInfo, callbacks: Pointer, memory: &mut u64) -> i32 {
    let mut allocated = ALLOCATED.lock().unwrap();
    if fault("memory").is_some_and(|most| allocated.values().sum::<u64>() + info.size > most << 20) {
        eprintln!("(the fault struck)");
        return OUT_OF_DEVICE_MEMORY;
    }
    type Allocate = unsafe extern "C" fn(Pointer, &AllocateInfo, Pointer, &mut u64) -> i32;
    let result = unsafe { transmute::<usize, Allocate>(real("vkAllocateMemory"))(device, info, callbacks, memory) };
    allocated.insert(*memory, info.size);
    result
}

unsafe extern "C" fn free(device: Pointer, memory: u64, callbacks: Pointer) {
    ALLOCATED.lock().unwrap().remove(&memory);
    type Free = unsafe extern "C" fn(Pointer, u64, Pointer);
    unsafe { transmute::<usize, Free>(real("vkFreeMemory"))(device, memory, callbacks) }
}
