type~ found = #some ([]i64) | #none

def find (n: i64) : found = if n > 0 then #some (iota n) else #none

def main n = match find n case #some xs -> xs case #none -> [0]
