def apply (f: i32 -> i32) (n: i32) : i32 = if n == 0 then f 0 else apply (f >-> f) (n - 1)
