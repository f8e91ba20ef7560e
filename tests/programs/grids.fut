-- Programs that work through a grid in sweeps: a Fourier transform, an alignment, and an implicit solver.

type complex = (f32, f32)

def times ((a, b): complex) ((c, d): complex) : complex = (a * c - b * d, a * d + b * c)

def fourier [n] (sign: f32) (xs: [n]complex) : [n]complex =
  let (result, _) =
    loop (input, output) = (copy xs, copy xs) for level < 63 - i64.clz n do
      let span = 1 << i64.i32 level
      let butterfly j =
        let angle = sign * f32.pi * f32.i64 (j % span) / f32.i64 span
        let ((a, b), (c, d)) = (input[j], times input[j + n / 2] (f32.cos angle, f32.sin angle))
        let place = j / span * span * 2 + j % span
        in (place, (a + c, b + d), place + span, (a - c, b - d))
      let (is, us, js, vs) = unzip4 (tabulate (n / 2) butterfly)
      in (scatter output (is ++ js) (us ++ vs), input)
  in result

def fourier_2d sign = map (fourier sign) >-> transpose >-> map (fourier sign) >-> transpose

-- ==
-- entry: round_trip
-- random input { [8][64]f32 } output { true }
entry round_trip [n] [m] (xss: [n][m]f32) =
  let back = xss |> map (map (\x -> (x, 0))) |> fourier_2d (-1) |> fourier_2d 1
  in and (map2 (\x (y, _) -> f32.abs (x - y / f32.i64 (n * m)) < 1e-4) (flatten xss) (flatten back))

-- ==
-- entry: edit_distance
-- input { "kitten" "sitting" } output { 3 }
entry edit_distance [n] [m] (a: [n]u8) (b: [m]u8) : i32 =
  let table = tabulate_2d (n + 1) (m + 1) (\i j -> i32.i64 (i + j))
  let table =
    loop table for diagonal in 2...n + m do
      let cells = map (\i -> (i, diagonal - i)) (i64.max 1 (diagonal - m)...i64.min n (diagonal - 1))
      let cost (i, j) = i32.minimum [table[i - 1, j] + 1, table[i, j - 1] + 1, table[i - 1, j - 1] + i32.bool (a[i - 1] != b[j - 1])]
      in scatter_2d table cells (map cost cells)
  in table[n, m]

def tridiagonal [n] (side: f32) (middle: f32) (right: [n]f32) : *[n]f32 =
  let (factors, ys) =
    loop (factors, ys) = (replicate n middle, copy right) for i in 1..<n do
      let ratio = side / factors[i - 1]
      in (factors with [i] = middle - ratio * side, ys with [i] = ys[i] - ratio * ys[i - 1])
  let ys[n - 1] = ys[n - 1] / factors[n - 1]
  in loop ys for i in n - 2..n - 3...0 do ys with [i] = (ys[i] - side * ys[i + 1]) / factors[i]

-- ==
-- entry: diffuse
-- random input { [3][9][40]f32 } auto output
entry diffuse (grids: [][][]f32) =
  let sweep grid = transpose (map (tridiagonal (-0.5) 2) grid)
  in map (iterate 3 (sweep >-> sweep)) grids
