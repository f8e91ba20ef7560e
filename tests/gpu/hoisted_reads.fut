-- A read that is safe in a map's body is moved out of it, to where the array may be empty.
-- ==
-- input { empty([0]i32) } output { empty([0]i32) }
-- input { [1, -2, 3] } output { [5, 2, 7] }

def main (xs: []i32) = map (\x -> loop sum = x for y in filter (> 0) xs do sum + y) xs
