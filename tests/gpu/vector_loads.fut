-- Threads that walk along an array, from aligned and unaligned starts, and with every length of tail.
-- ==
-- entry: pieces shifted in_step
-- random input { [700]i32 0i64 } auto output
-- random input { [700]i32 3i64 } auto output
-- random input { [700]i32 4i64 } auto output
-- random input { [700]i32 6i64 } auto output
-- random input { [700]i32 9i64 } auto output

entry pieces (xs: []i32) (m: i64) = tabulate 70 (\i -> loop total = 0 for j < m do total * 31 + xs[i * m + j])

entry shifted (xs: []i32) (m: i64) = pieces xs[1:] m

-- More arrays are walked than a portable kernel has bindings to spare for.
entry in_step (xs: []i32) (m: i64) =
  let scaled by = opaque (map (* by) xs)
  let (a, b, c, d) = (scaled 3, scaled 5, scaled 7, scaled 9)
  let at k total = #[unsafe] total * a[k] + (b[k] ^ c[k]) * d[k]
  in tabulate 70 (\i -> loop total = 0 for j < m do at (i * m + j) total)

-- ==
-- entry: short_rows
-- input { [[1f32, 2, 3, 4], [5, 6, 7, 8]] } output { [1234f32, 5678] }

entry short_rows (xss: [][4]f32) = map (\xs -> loop total = 0 for x in xs do total * 10 + x) xss

-- The positions rise by one until they wrap, and elements are fetched before their bounds are checked.
-- ==
-- entry: wrapping
-- input { [1, 2, 3, 4, 5, 6] 6i64 8i64 } output { [12345612, 34561234] }
-- input { [1, 2, 3, 4, 5, 6] 7i64 8i64 } error: out of bounds

entry wrapping (xs: []i32) (period: i64) (steps: i64) =
  tabulate 2 (\i -> loop total = 0 for j < steps do total * 10 + xs[(8 * i + j) % period])
