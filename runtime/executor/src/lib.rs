//! Runs programs built by the arrc compiler on wgpu.
