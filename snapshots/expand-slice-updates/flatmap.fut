def main (ns: []i64) = (flatmap' iota ns).3
