-- Precedence, sections, and the rounding of division.
-- ==
-- entry: precedence
-- input { 2 } output { 9 true 64 4 3 7 }

-- ==
-- entry: sections
-- input { 7 } output { 3 -6 14 7 2 [7, 7] }

-- ==
-- entry: division
-- input { -7 2 } output { -4 1 -3 -1 }
-- input { 1 0 } error: division by zero

-- ==
-- entry: lazy
-- input { empty([0]i32) } output { false true }

def (a: i32) +^ (b: i32) = a + 2 * b

entry precedence (x: i32) = (x + 1 |> (** 2), x & 1 == 0, x ** 3 ** 2, -x ** 2, 1 `i32.max` x + 1, 1 +^ x + 2)

entry sections (x: i32) =
  ((/ 2) x, (1 -) x, (i32.* 2) x, (.a.1) {a = (0, x)}, (.[1, 0]) [[1], [2]], tabulate 2 \_ -> x)

entry division (x: i32) y = (x / y, x % y, x // y, x %% y)

entry lazy (xs: []i32) = (length xs > 0 && xs[0] > 0, null xs || xs[0] > 0)
