def factorial (n: i32) : i32 = if n == 0 then 1 else n * factorial (n - 1)
def main (ns: []i32) = map factorial ns
