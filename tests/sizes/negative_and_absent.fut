-- A size that would be negative belongs to an array that does not exist, and is taken as 0.
-- ==
-- entry: absent_tail absent_through_a_call
-- input { empty([0]i32) } output { -1i64 }
-- input { [1, 2, 3] } output { 2i64 }

-- ==
-- entry: absent_rows
-- input { empty([2][0]i32) } output { [-1i64, -1i64] }

type option 'a = #some a | #none

def size [n] (x: option ([n]i32)) = match x case #some _ -> n case #none -> -1

def rest [n] (xs: [n]i32) : option ([n - 1]i32) = if n > 0 then #some (tail xs) else #none
entry absent_tail xs = size (opaque (rest xs))

#[noinline]
def none 'a (_: ()) : option a = #none

entry absent_through_a_call [n] (xs: [n]i32) =
  size (opaque (if n == 0 then none () : option ([n - 1]i32) else #some (tail xs)))

entry absent_rows xss = map size (opaque (map rest xss))

-- A negative size is an error even if only another array's shape depends on it.
-- ==
-- entry: shared_size
-- input { -1i64 } error: cannot have the
-- input { 1i64 } output { [7, 1, 2] }
entry shared_size (n: i64) = map (const 7i32) (replicate n false) ++ [1, 2]
