-- ==
-- entry: hole
-- input { true } output { [2] }
-- input { false } error: typed hole

-- ==
-- entry: guarded_function
-- input { 1 } output { 3 }
-- input { 0 } error: Assertion is false

-- ==
-- entry: attributes
-- input { [1, 2] } output { [0, 0] 3 8i64 }

entry hole c : []i32 = if c then [2] else map ??? [1i32]

def adder (n: i32) = assert (n > 0) (+ n)
entry guarded_function n = adder n 2

entry attributes (xs: []i32) = (#[blank] copy xs, #[sequential] #[opaque] i32.sum xs, #[param(width)] 8i64)
