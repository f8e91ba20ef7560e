-- Elements computed where they are read, through every kind of view.
-- ==
-- entry: flattened
-- input { [[1, 2, 3], [4, 5, 6]] } output { [1, 5, 14, 30, 55, 91] }
-- input { empty([2][0]i32) } output { empty([0]i32) }
-- entry: joined
-- input { [1, 2] [3] } output { [4, 7, 4, 2, 3] }
-- input { empty([0]i32) [3] } output { [4] }
-- entry: turned
-- input { [[1, 2, 3], [4, 5, 6]] } output { [[10, 37], [5, 26], [2, 17]] }

entry flattened (xss: [][]i32) = scan (+) 0 (flatten (map (map (** 2)) xss))
entry joined (xs: []i32) ys = map (+ 1) (map (* 3) xs ++ ys ++ xs)
entry turned (xss: [][]i32) = map (map (+ 1)) (reverse (transpose (map (map (** 2)) xss)))
