def table = scan (+) 0 (iota 100)

#[noinline]
def look_up (i: i64) = #[unsafe] table[i]

def main (is: []i64) = map look_up is
