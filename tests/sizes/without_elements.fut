-- An array with no elements still has every size of its type.
-- ==
-- entry: mapped
-- input { empty([0]i32) 3i64 } output { empty([0][7]i32) }

-- ==
-- entry: filtered
-- input { [[1, 2]] } output { empty([0][2]i32) }

-- ==
-- entry: units
-- input { 2i64 3i64 } output { 6i64 }

-- ==
-- entry: absent
-- input { [1, 2, 3] } output { [0, 0, 0] }

-- ==
-- entry: abstract
-- input { 4i64 } output { empty([0][5]bool) }

def row 't (n: i64) (x: t) = replicate (2 * n) x ++ [x]
entry mapped (xs: []i32) n = map (row n) xs

entry filtered (xss: [][]i32) = filter (\xs -> xs[0] > 1) xss

entry units n m = length (flatten (replicate n (replicate m ())))

type option 'a = #some a | #none

#[noinline]
def nothing_like 'a (_: a) : option a = #none

entry absent [n] (xs: [n]i32) = match nothing_like xs case #some ys -> ys case #none -> replicate n 0

#[noinline]
def none 't (_: ()) : [0]t = []

entry abstract n : [0][n + 1]bool = none ()
