def table = scan (+) 0 (iota 100)
def main (c: bool) = if c then table[3] else 0
