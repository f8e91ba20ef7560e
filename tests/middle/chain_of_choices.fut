-- A read through a long chain of choices is not copied into every arm.
-- ==
-- input { 100 [1, 2] [3, 4] } output { 7 }
-- input { 0 [1, 2] [3, 4] } output { 7 }

def main [n] (k: i32) (x0: [n]i32) (x1: [n]i32) =
  let x2 = if k > 0 then x1 else x0
  let x3 = if k > 1 then x2 else x1
  let x4 = if k > 2 then x3 else x2
  let x5 = if k > 3 then x4 else reverse x3
  let x6 = if k > 4 then x5 else x4
  let x7 = if k > 5 then x6 else x5
  let x8 = if k > 6 then x7 else x6
  let x9 = if k > 7 then x8 else x7
  let x10 = if k > 8 then x9 else reverse x8
  let x11 = if k > 9 then x10 else x9
  let x12 = if k > 10 then x11 else x10
  let x13 = if k > 11 then x12 else x11
  let x14 = if k > 12 then x13 else x12
  let x15 = if k > 13 then x14 else reverse x13
  let x16 = if k > 14 then x15 else x14
  let x17 = if k > 15 then x16 else x15
  let x18 = if k > 16 then x17 else x16
  let x19 = if k > 17 then x18 else x17
  let x20 = if k > 18 then x19 else reverse x18
  let x21 = if k > 19 then x20 else x19
  let x22 = if k > 20 then x21 else x20
  let x23 = if k > 21 then x22 else x21
  let x24 = if k > 22 then x23 else x22
  let x25 = if k > 23 then x24 else reverse x23
  let x26 = if k > 24 then x25 else x24
  let x27 = if k > 25 then x26 else x25
  let x28 = if k > 26 then x27 else x26
  let x29 = if k > 27 then x28 else x27
  let x30 = if k > 28 then x29 else reverse x28
  let x31 = if k > 29 then x30 else x29
  let x32 = if k > 30 then x31 else x30
  let x33 = if k > 31 then x32 else x31
  let x34 = if k > 32 then x33 else x32
  let x35 = if k > 33 then x34 else reverse x33
  let x36 = if k > 34 then x35 else x34
  let x37 = if k > 35 then x36 else x35
  let x38 = if k > 36 then x37 else x36
  let x39 = if k > 37 then x38 else x37
  let x40 = if k > 38 then x39 else reverse x38
  let x41 = if k > 39 then x40 else x39
  in i32.sum x41
