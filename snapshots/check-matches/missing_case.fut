type reading = #absent | #present bool

def main (reading: reading) =
  match reading
  case #absent -> 0
  case #present true -> 1
