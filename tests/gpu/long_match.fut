-- A match with more cases than WGSL has levels of nesting. Only the case taken may fail.
-- ==
-- input { [0, 70, 139, 500] [1, 0, 2, 0] } output { [0, 140, 208, -1] }
-- input { [131] [0] } error: zero

def choose (x: i32) (y: i32) =
  match x
  case 0 -> x / (y + 1) + 0 case 1 -> x / y + 1 case 2 -> x / (y + 1) + 2 case 3 -> x / y + 3
  case 4 -> x / (y + 1) + 4 case 5 -> x / y + 5 case 6 -> x / (y + 1) + 6 case 7 -> x / y + 7
  case 8 -> x / (y + 1) + 8 case 9 -> x / y + 9 case 10 -> x / (y + 1) + 10 case 11 -> x / y + 11
  case 12 -> x / (y + 1) + 12 case 13 -> x / y + 13 case 14 -> x / (y + 1) + 14 case 15 -> x / y + 15
  case 16 -> x / (y + 1) + 16 case 17 -> x / y + 17 case 18 -> x / (y + 1) + 18 case 19 -> x / y + 19
  case 20 -> x / (y + 1) + 20 case 21 -> x / y + 21 case 22 -> x / (y + 1) + 22 case 23 -> x / y + 23
  case 24 -> x / (y + 1) + 24 case 25 -> x / y + 25 case 26 -> x / (y + 1) + 26 case 27 -> x / y + 27
  case 28 -> x / (y + 1) + 28 case 29 -> x / y + 29 case 30 -> x / (y + 1) + 30 case 31 -> x / y + 31
  case 32 -> x / (y + 1) + 32 case 33 -> x / y + 33 case 34 -> x / (y + 1) + 34 case 35 -> x / y + 35
  case 36 -> x / (y + 1) + 36 case 37 -> x / y + 37 case 38 -> x / (y + 1) + 38 case 39 -> x / y + 39
  case 40 -> x / (y + 1) + 40 case 41 -> x / y + 41 case 42 -> x / (y + 1) + 42 case 43 -> x / y + 43
  case 44 -> x / (y + 1) + 44 case 45 -> x / y + 45 case 46 -> x / (y + 1) + 46 case 47 -> x / y + 47
  case 48 -> x / (y + 1) + 48 case 49 -> x / y + 49 case 50 -> x / (y + 1) + 50 case 51 -> x / y + 51
  case 52 -> x / (y + 1) + 52 case 53 -> x / y + 53 case 54 -> x / (y + 1) + 54 case 55 -> x / y + 55
  case 56 -> x / (y + 1) + 56 case 57 -> x / y + 57 case 58 -> x / (y + 1) + 58 case 59 -> x / y + 59
  case 60 -> x / (y + 1) + 60 case 61 -> x / y + 61 case 62 -> x / (y + 1) + 62 case 63 -> x / y + 63
  case 64 -> x / (y + 1) + 64 case 65 -> x / y + 65 case 66 -> x / (y + 1) + 66 case 67 -> x / y + 67
  case 68 -> x / (y + 1) + 68 case 69 -> x / y + 69 case 70 -> x / (y + 1) + 70 case 71 -> x / y + 71
  case 72 -> x / (y + 1) + 72 case 73 -> x / y + 73 case 74 -> x / (y + 1) + 74 case 75 -> x / y + 75
  case 76 -> x / (y + 1) + 76 case 77 -> x / y + 77 case 78 -> x / (y + 1) + 78 case 79 -> x / y + 79
  case 80 -> x / (y + 1) + 80 case 81 -> x / y + 81 case 82 -> x / (y + 1) + 82 case 83 -> x / y + 83
  case 84 -> x / (y + 1) + 84 case 85 -> x / y + 85 case 86 -> x / (y + 1) + 86 case 87 -> x / y + 87
  case 88 -> x / (y + 1) + 88 case 89 -> x / y + 89 case 90 -> x / (y + 1) + 90 case 91 -> x / y + 91
  case 92 -> x / (y + 1) + 92 case 93 -> x / y + 93 case 94 -> x / (y + 1) + 94 case 95 -> x / y + 95
  case 96 -> x / (y + 1) + 96 case 97 -> x / y + 97 case 98 -> x / (y + 1) + 98 case 99 -> x / y + 99
  case 100 -> x / (y + 1) + 100 case 101 -> x / y + 101 case 102 -> x / (y + 1) + 102 case 103 -> x / y + 103
  case 104 -> x / (y + 1) + 104 case 105 -> x / y + 105 case 106 -> x / (y + 1) + 106 case 107 -> x / y + 107
  case 108 -> x / (y + 1) + 108 case 109 -> x / y + 109 case 110 -> x / (y + 1) + 110 case 111 -> x / y + 111
  case 112 -> x / (y + 1) + 112 case 113 -> x / y + 113 case 114 -> x / (y + 1) + 114 case 115 -> x / y + 115
  case 116 -> x / (y + 1) + 116 case 117 -> x / y + 117 case 118 -> x / (y + 1) + 118 case 119 -> x / y + 119
  case 120 -> x / (y + 1) + 120 case 121 -> x / y + 121 case 122 -> x / (y + 1) + 122 case 123 -> x / y + 123
  case 124 -> x / (y + 1) + 124 case 125 -> x / y + 125 case 126 -> x / (y + 1) + 126 case 127 -> x / y + 127
  case 128 -> x / (y + 1) + 128 case 129 -> x / y + 129 case 130 -> x / (y + 1) + 130 case 131 -> x / y + 131
  case 132 -> x / (y + 1) + 132 case 133 -> x / y + 133 case 134 -> x / (y + 1) + 134 case 135 -> x / y + 135
  case 136 -> x / (y + 1) + 136 case 137 -> x / y + 137 case 138 -> x / (y + 1) + 138 case 139 -> x / y + 139
  case _ -> -1

def main xs ys = map2 choose xs ys
