//! Tables of numbers, as spreadsheets, NumPy, pandas and people save them.
//!
//! The start of a table shows its [`outline`]: the delimiter, the header, and which columns hold numbers. The
//! rest streams past, a [cell](cells) at a time, straight into the arrays. Where a table could be read two ways,
//! it is refused.

mod cells;
mod numbers;
mod outline;
mod read;
mod write;

pub use read::read;
pub use write::write;
